"""MDPs that take turns, and the compiled code that steps them."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from marcopolo.compiled import Array, kernel, registers
from marcopolo.config import MAX_STEPS
from marcopolo.encodings import Kind
from marcopolo.errors import InputError, require_int
from marcopolo.randomness import GENERATOR, seeded, uniform
from marcopolo.worlds.mdp import Mdp

_PROGRESS = registers(
    generator=GENERATOR,
    states=np.int64,
    actions=np.int64,
    period=np.int64,
    trial_limit=np.int64,
    turn=np.int64,  # index into the order
    turn_left=np.int64,
    trial_steps=np.int64,
    state=np.int64,
)
_START = registers(state=np.int64, cumulative=np.float64)


class WorldMemory(NamedTuple):
    """One run's place in a world, and the tables of all the phases, end to end."""

    progress: Array
    first: Array
    branches: Array
    first_start: Array
    starts: Array
    order: Array


class World:
    """Action number t, from 0, happens in `phases[order[t // period % len(order)]]`.

    The agent stays where it is when the phase changes. A trial that ends is followed by a new one, at no
    cost in steps. One that reaches `trial_limit` steps is truncated.
    """

    def __init__(
        self,
        phases: Mdp | Sequence[Mdp],
        *,
        period: int = MAX_STEPS,
        order: Sequence[int] | None = None,
        trial_limit: int | None = None,
    ) -> None:
        self.phases = (phases,) if isinstance(phases, Mdp) else tuple(phases)
        sizes = {(phase.states, phase.actions) for phase in self.phases}
        if len(sizes) != 1:
            raise InputError(f"a world needs phases of one size in (states, actions), not {sorted(sizes)}")
        ((self.states, self.actions),) = sizes
        self.period = require_int("period", period, 1, MAX_STEPS)
        self.trial_limit = None if trial_limit is None else require_int("trial_limit", trial_limit, 1, MAX_STEPS)
        last = len(self.phases) - 1
        turns = range(last + 1) if order is None else order
        self.order = np.array([require_int("an entry of order", turn, 0, last) for turn in turns], np.int64)
        if not len(self.order):
            raise InputError("order is empty")

    @property
    def stochastic(self) -> bool:
        return any(phase.stochastic for phase in self.phases)

    def begin(self, seed: int = 0) -> WorldMemory:
        """The memory of a new run, for `start_trial` and `advance`."""
        progress = np.zeros(1, _PROGRESS)
        progress["generator"] = seeded(seed, "world")
        progress["states"], progress["actions"] = self.states, self.actions
        progress["period"] = progress["turn_left"] = self.period
        progress["trial_limit"] = self.trial_limit or MAX_STEPS
        return WorldMemory(progress, *self._tables, self.order)

    @cached_property
    def _tables(self) -> tuple[Array, Array, Array, Array]:
        possible = [np.flatnonzero(phase.start) for phase in self.phases]
        starts = np.zeros(sum(map(len, possible)), _START)
        starts["state"] = np.concatenate(possible)
        starts["cumulative"] = np.concatenate([np.cumsum(phase.start[phase.start > 0]) for phase in self.phases])
        return (
            np.cumsum(np.concatenate([[0], *(np.diff(phase.first) for phase in self.phases)])),
            np.concatenate([phase.branches for phase in self.phases], dtype=self.phases[0].branches.dtype),
            np.cumsum([0, *map(len, possible)]),
            starts,
        )


@kernel
def start_trial(world: WorldMemory) -> int:
    """Put the agent at a start state, and return it."""
    now = world.progress[0]
    phase = world.order[now["turn"]]
    low, high = world.first_start[phase], world.first_start[phase + 1] - 1
    if low < high:
        draw = uniform(now["generator"])
        while low < high:
            middle = (low + high) // 2
            if draw < world.starts[middle]["cumulative"]:
                high = middle
            else:
                low = middle + 1
    now["state"] = world.starts[low]["state"]
    now["trial_steps"] = 0
    return now["state"]


@kernel
def advance(world: WorldMemory, action: int) -> tuple[int, int, float]:
    """Take an action. Return the kind of the step, the state reached and the reward."""
    now = world.progress[0]
    rule = (world.order[now["turn"]] * now["states"] + now["state"]) * now["actions"] + action
    at, last = world.first[rule], world.first[rule + 1] - 1
    if at < last:
        draw = uniform(now["generator"])
        while at < last and draw >= world.branches[at]["probability"]:
            draw -= world.branches[at]["probability"]
            at += 1
    branch = world.branches[at]
    now["state"] = branch["next_state"]
    now["trial_steps"] += 1
    now["turn_left"] -= 1
    if now["turn_left"] == 0:
        now["turn_left"] = now["period"]
        now["turn"] = (now["turn"] + 1) % len(world.order)
    if branch["kind"] == Kind.MOVE and now["trial_steps"] >= now["trial_limit"]:
        return Kind.TRUNCATION.value, now["state"], branch["reward"]
    return branch["kind"] + 0, now["state"], branch["reward"]
