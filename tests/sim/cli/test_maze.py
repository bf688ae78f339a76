from pathlib import Path

import pytest

from marcopolo.worlds.generator import generate_mazes
from marcopolo.worlds.maze_files import read_maze


@pytest.fixture(autouse=True)
def grid(cli):
    Path("my maze.txt").write_text("S#G\n...\n")


def test_draws_a_shortest_route(cli):
    assert cli("maze", "my maze.txt").stdout.splitlines() == [
        "o---o---o---o",
        "| S |###| G |",
        "o   o---o   o",
        "| >   >   ^ |",
        "o---o---o---o",
        "my maze.txt: 2×3 cells, shortest path 4 moves",
    ]


def test_json_and_conversion(cli_json):
    result = cli_json("maze", "my maze.txt", "--start", "1,0", "-o", "out.txt")
    assert (result["shortest_path"], result["route"]) == (3, [[1, 0], [1, 1], [1, 2]])
    assert cli_json("maze", "out.txt") == {**result, "name": "out.txt"}


def test_generates_the_seeds_mazes_in_the_order_of_their_names(cli_json):
    for _ in range(2):
        cli_json("maze", "--generate", "set", "--count", 10, "--size", "3x4", "--loops", 1, "--seed", 7)
    written = [read_maze(path).walls.tolist() for path in sorted(Path("set").iterdir())]
    assert written == [maze.walls.tolist() for maze in generate_mazes(10, 3, 4, loops=1, seed=7)]


@pytest.mark.parametrize("other", [("--seed", 1), ("--count", 2)])
def test_another_set_is_neither_overwritten_nor_mixed_in(cli_json, cli_error, other):
    cli_json("maze", "--generate", "set")
    before = {path: path.read_text() for path in Path("set").iterdir()}
    assert "is there already" in cli_error("maze", "--generate", "set", *other)
    assert {path: path.read_text() for path in Path("set").iterdir()} == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "give either"),
        (("my maze.txt", "--generate", "set"), "give either"),
        (("my maze.txt", "--loops", 2), "--loops is for --generate"),
        (("my maze.txt", "--goal", "0,1", "-o", "set/out.txt"), "unreachable"),
        (("--generate", "set", "--size", "five"), "such as 5x8"),
        (("--generate", "set", "--size", "2000"), "1,048,576"),
    ],
)
def test_bad_input_writes_nothing(cli_error, arguments, cause):
    assert cause in cli_error("maze", *arguments)
    assert not Path("set").exists()
