"""Seeded mazes, alone and in families that resemble each other."""

from random import Random

import numpy as np

from marcopolo.config import MAX_SEED, MAX_STATES, require_size
from marcopolo.errors import require_int
from marcopolo.worlds.maze import EAST, MOVES, SOUTH, Maze

# A cell, its neighbour, and the action from the first to the second.
Passage = tuple[int, int, int]


def generate_mazes(
    count: int = 6, height: int = 5, width: int = 5, *, seed: int = 0, family: int = 3, loops: int = 0
) -> list[Maze]:
    """Mazes that start in the south-west corner and end in the north-east one.

    Each `family` mazes in a row descend from one random spanning tree, and each has about an eighth of
    that tree's passages moved. With no `loops` there is one route; each loop opens one more wall.
    """
    require_int("count", count, 1, 4096)
    require_int("family", family, 1, 4096)
    require_int("loops", loops, 0, MAX_STATES)
    require_size(require_int("height", height, 2, MAX_STATES) * require_int("width", width, 2, MAX_STATES), 4)
    random = Random(require_int("seed", seed, 0, MAX_SEED))
    cells = height * width
    possible = [(cell, cell + 1, EAST) for cell in range(cells) if (cell + 1) % width]
    possible += [(cell, cell + width, SOUTH) for cell in range(cells - width)]
    mazes = []
    for number in range(count):
        if number % family == 0:
            ancestor = _spanning_tree(cells, _shuffled(possible, random))
        inherited = _shuffled(ancestor, random)[max(1, cells // 8) :]
        passages = _spanning_tree(cells, inherited + _shuffled(sorted({*possible} - {*ancestor}), random) + ancestor)
        passages += _shuffled(sorted({*possible} - {*passages}), random)[:loops]
        walls = np.ones((cells, len(MOVES)), bool)
        for cell, neighbour, action in passages:
            walls[cell, action] = walls[neighbour, (action + 2) % len(MOVES)] = False
        name = f"maze {number + 1}"
        mazes.append(Maze(walls.reshape(height, width, -1), (height - 1, 0), ((0, width - 1),), name=name))
    return mazes


def _shuffled(passages: list[Passage], random: Random) -> list[Passage]:
    # Of Random's methods, only random() is promised to stay the same between Python versions.
    return sorted(passages, key=lambda _: random.random())


def _spanning_tree(cells: int, preferred: list[Passage]) -> list[Passage]:
    """Kruskal's algorithm: open each passage, in order, that joins two parts."""
    leader = list(range(cells))

    def part(cell: int) -> int:
        while leader[cell] != cell:
            leader[cell] = leader[leader[cell]]
            cell = leader[cell]
        return cell

    tree = []
    for passage in preferred:
        one, other = part(passage[0]), part(passage[1])
        if one != other:
            leader[one] = other
            tree.append(passage)
    return tree
