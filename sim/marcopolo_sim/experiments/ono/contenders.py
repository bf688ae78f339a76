"""The learners that the experiments compare, and how each is scored."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from marcopolo.baselines.mmrl import Mmrl, tuned_settings
from marcopolo.baselines.oracle import oracle_goals
from marcopolo.compiled import Array
from marcopolo.config import MAX_MODULES
from marcopolo.learner import Learner
from marcopolo.modular.observer import Observer
from marcopolo.simulation import run
from marcopolo.worlds.maze import Maze, switching_mazes
from marcopolo.worlds.world import World

STEPS = 100_000
GOAL_REWARD = 10

OURS, PAPER_MMRL, TUNED_MMRL = "our readings", "MMRL, the paper's settings", "MMRL, tuned"
# "A move to the same state as one step before" can mean either.
LITERAL_BUMP, LITERAL_STEP_BACK = "literal text, bump", "literal text, step back"
LITERAL = LITERAL_BUMP, LITERAL_STEP_BACK

#: Each takes back one of our readings.
UNDONE: dict[str, dict[str, Any]] = {
    "a bump spoils a trial": {"spoiler": "bump"},
    "a step back spoils a trial": {"spoiler": "step-back"},
    "f_obs never acts": {"follow_observer": False},
    "a module needs no policy": {"add_needs_policy": False},
    "32 modules": {"modules": MAX_MODULES},
}
_ALL_UNDONE = {"follow_observer": False, "add_needs_policy": False, "modules": MAX_MODULES}
_OBSERVERS: dict[str, dict[str, Any]] = {
    OURS: {},
    **UNDONE,
    LITERAL_BUMP: {**_ALL_UNDONE, "spoiler": "bump"},
    LITERAL_STEP_BACK: {**_ALL_UNDONE, "spoiler": "step-back"},
}


def contender(name: str, world: World, seed: int) -> Learner:
    if name in _OBSERVERS:
        return Observer(world.states, world.actions, seed=seed, **_OBSERVERS[name])
    settings = {PAPER_MMRL: {}, TUNED_MMRL: tuned_settings(world.period)}[name]
    return Mmrl(world.states, world.actions, seed=seed, **settings)


def goals(mazes: Sequence[Maze], names: Sequence[str], periods: Sequence[int], seed: int) -> Array:
    """Goals in `STEPS` steps, by contender and period. One more row, the last, is the oracle's."""
    worlds = [switching_mazes(mazes, period) for period in periods]
    reached = [[run(contender(name, world, seed), world, STEPS).goals for world in worlds] for name in names]
    return np.array([*reached, [oracle_goals(world, STEPS) for world in worlds]])


def shares(by_seed: Sequence[Array]) -> Array:
    """From each seed's `goals`, shares of the oracle's by contender, seed and period."""
    counts = np.array(by_seed)
    return (counts[:, :-1] / counts[:, -1:]).swapaxes(0, 1)
