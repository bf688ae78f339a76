"""The yardstick: an agent that knows the current maze and walks a shortest path."""

from typing import NamedTuple

import numpy as np

from marcopolo.compiled import Array, kernel
from marcopolo.encodings import NO_ACTION, Kind
from marcopolo.learner import CompiledLearner
from marcopolo.simulation import run
from marcopolo.worlds.routes import steps_to_goal
from marcopolo.worlds.world import World


class OracleMemory(NamedTuple):
    steps: Array
    period: int
    order: Array
    policies: Array


@kernel
def step(oracle: OracleMemory, kind: int, state: int, taken: int, reward: float) -> int:
    if Kind.MOVE <= kind <= Kind.TRUNCATION:
        oracle.steps[0] += 1
    if Kind.GOAL <= kind <= Kind.TRUNCATION:
        return NO_ACTION
    return oracle.policies[oracle.order[oracle.steps[0] // oracle.period % len(oracle.order)], state]


class Oracle(CompiledLearner):
    """Of several shortest paths, it takes the one with the lowest action."""

    step_kernel = staticmethod(step)

    def __init__(self, world: World) -> None:
        super().__init__(world.states, world.actions)
        policies = np.array([steps_to_goal(phase).argmin(axis=1) for phase in world.phases])
        self.memory = OracleMemory(np.zeros(1, np.int64), world.period, world.order, policies)


def is_yardstick(world: World) -> bool:
    """Whether shortest paths are the best way to goals: there are goals, and nothing is left to chance."""
    return not world.stochastic and any((phase.branches["kind"] == Kind.GOAL).any() for phase in world.phases)


def oracle_goals(world: World, steps: int, *, seed: int = 0) -> int:
    return run(Oracle(world), world, steps, seed=seed).goals
