"""From the options of a command to its world."""

from collections.abc import Sequence
from pathlib import Path

from marcopolo.errors import InputError
from marcopolo.worlds.generator import generate_mazes
from marcopolo.worlds.maze import Cell, Maze
from marcopolo.worlds.maze_files import read_maze


def load_mazes(
    files: Sequence[Path], start: Cell | None, goals: Sequence[Cell], seed: int, *, generated: int = 6
) -> list[Maze]:
    """The mazes in `files`. With none, `generated` 5×5 ones made from the seed."""
    if files:
        return [read_maze(file, start=start, goals=goals) for file in files]
    if start or goals:
        raise InputError("--start and --goal need a maze file")
    return generate_mazes(generated, seed=seed)
