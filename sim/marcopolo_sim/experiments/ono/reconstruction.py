"""Six mazes with the similarities of table 1. The paper's own are lost with its figure 3.

A maze with one route is a tree, and its optimal policy points each cell to the next one towards the goal.
So the search anneals six policies, one cell at a time, and the walls follow from them.
"""

from functools import lru_cache
from itertools import combinations
from math import exp
from random import Random

import numpy as np

from marcopolo.worlds.generator import generate_mazes
from marcopolo.worlds.maze import MOVES, Maze
from marcopolo.worlds.routes import steps_to_goal

SIDE = 5
NAMES = ("A1", "A2", "A3", "B1", "B2", "B3")
#: Table 1, in percent.
PUBLISHED = {
    **{
        (f"{kind}{one}", f"{kind}{other}"): 56 if other - one == 2 else 64
        for kind in "AB"
        for one, other in combinations((1, 2, 3), 2)
    },
    **{("A1", "B1"): 25, ("A2", "B1"): 21, ("A3", "B1"): 17},
    **{("A1", "B2"): 21, ("A2", "B2"): 17, ("A3", "B2"): 13},
    **{("A1", "B3"): 17, ("A2", "B3"): 13, ("A3", "B3"): 8},
}
#: The cells that have an action: all but the goal.
CELLS = SIDE * SIDE - 1

_GOAL = SIDE - 1
_NEIGHBOURS = [
    {
        action: (row + down) * SIDE + column + right
        for action, (down, right) in enumerate(MOVES)
        if 0 <= row + down < SIDE and 0 <= column + right < SIDE
    }
    for row in range(SIDE)
    for column in range(SIDE)
]
_TEMPERATURE = 0.35


def similarity(one: Maze, other: Maze) -> int:
    """The cells in which two mazes have the same optimal action."""
    return int(np.delete(np.equal(_policy(one), _policy(other)), _GOAL).sum())


@lru_cache(maxsize=1024)
def reconstruct(seed: int) -> dict[str, Maze]:
    """Six mazes by name. For each pair, `similarity` is the count of cells nearest to table 1's percentage."""
    random = Random(seed)
    mazes = generate_mazes(len(NAMES), SIDE, SIDE, seed=seed)
    policies = [_policy(maze) for maze in mazes]
    excess = [[0] * len(NAMES) for _ in NAMES]
    for names, percent in PUBLISHED.items():
        one, other = map(NAMES.index, names)
        excess[one][other] = excess[other][one] = similarity(mazes[one], mazes[other]) - round(percent * CELLS / 100)
    while any(map(any, excess)):
        _try_a_turn(policies, excess, random)
    return {name: _maze(policy, mazes[0], name) for name, policy in zip(NAMES, policies, strict=True)}


def _try_a_turn(policies: list[list[int]], excess: list[list[int]], random: Random) -> None:
    """Point one cell of one maze another way, and keep that by Metropolis's rule on the squared excess."""
    # Of Random's methods, only random() is promised to stay the same between Python versions.
    which, cell, action = (int(random.random() * count) for count in (len(NAMES), SIDE * SIDE, len(MOVES)))
    policy = policies[which]
    if cell == _GOAL or action == policy[cell] or action not in _NEIGHBOURS[cell]:
        return
    ahead = _NEIGHBOURS[cell][action]
    while ahead not in (_GOAL, cell):
        ahead = _NEIGHBOURS[ahead][policy[ahead]]
    if ahead == cell:
        return
    gains = [(other[cell] == action) - (other[cell] == policy[cell]) for other in policies]
    gains[which] = 0
    cost = sum(gain * (2 * over + gain) for gain, over in zip(gains, excess[which], strict=True))
    if cost <= 0 or random.random() < exp(-cost / _TEMPERATURE):
        policy[cell] = action
        for other, gain in enumerate(gains):
            excess[which][other] = excess[other][which] = excess[which][other] + gain


def _policy(maze: Maze) -> list[int]:
    return list(steps_to_goal(maze.mdp()).argmin(axis=1).tolist())


def _maze(policy: list[int], like: Maze, name: str) -> Maze:
    walls = np.ones((SIDE * SIDE, len(MOVES)), bool)
    for cell, action in enumerate(policy):
        if cell != _GOAL:
            walls[cell, action] = walls[_NEIGHBOURS[cell][action], (action + 2) % len(MOVES)] = False
    return Maze(walls.reshape(SIDE, SIDE, -1), like.start, like.goals, name=name)
