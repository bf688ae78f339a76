"""A finite Markov decision process, stored sparsely."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from marcopolo.compiled import Array, registers
from marcopolo.config import require_size
from marcopolo.encodings import Kind
from marcopolo.errors import InputError

BRANCH = registers(next_state=np.int32, kind=np.int32, probability=np.float64, reward=np.float64)
TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Mdp:
    """Rule (s, a) has the branches `branches[first[r]:first[r + 1]]`, where `r = s * actions + a`.

    A branch's kind is MOVE, GOAL or FAILURE. `start` holds each state's chance to begin a trial.
    """

    states: int
    actions: int
    first: Array
    branches: Array
    start: Array

    @classmethod
    def from_branches(
        cls,
        states: int,
        actions: int,
        *,
        state: ArrayLike,
        action: ArrayLike,
        next_state: ArrayLike,
        probability: ArrayLike = 1.0,
        reward: ArrayLike = 0.0,
        kind: ArrayLike = Kind.MOVE,
        start: ArrayLike = 0,
    ) -> "Mdp":
        """Build from parallel lists with an entry for each branch. `start` is a state or a distribution."""
        require_size(states, actions)
        columns = np.broadcast_arrays(state, action, next_state, probability, reward, kind)
        source, taken, reached, chance, paid, ending = (column.ravel() for column in columns)
        for name, column, low, high in (
            ("state", source, 0, states - 1),
            ("action", taken, 0, actions - 1),
            ("next state", reached, 0, states - 1),
            ("kind", ending, Kind.MOVE, Kind.FAILURE),
        ):
            for at in np.flatnonzero(~((low <= column) & (column <= high) & (column % 1 == 0)))[:1]:
                raise InputError(f"branch {at} has {name} {column[at]}, which is not one of {low:d} to {high:d}")
        for name, column, good in (
            ("probability", chance, (chance >= 0) & (chance <= 1 + TOLERANCE)),
            ("reward", paid, np.isfinite(paid)),
        ):
            for at in np.flatnonzero(~good)[:1]:
                raise InputError(
                    f"the {name} of state {source[at]}, action {taken[at]}, next state {reached[at]} is {column[at]}"
                )
        rule = source.astype(np.int64) * actions + taken.astype(np.int64)
        totals = np.bincount(rule, chance, states * actions)
        for at in np.flatnonzero(abs(totals - 1) > TOLERANCE)[:1]:
            raise InputError(
                f"the probabilities of state {at // actions}, action {at % actions} sum to {totals[at]:.9g}, not 1"
            )
        kept = np.flatnonzero(chance > 0)
        kept = kept[np.argsort(rule[kept], kind="stable")]
        branches = np.zeros(len(kept), BRANCH)
        branches["next_state"], branches["kind"], branches["reward"] = reached[kept], ending[kept], paid[kept]
        branches["probability"] = chance[kept] / totals[rule[kept]]
        first = np.searchsorted(rule[kept], np.arange(states * actions + 1))
        return cls(int(states), int(actions), first, branches, _start_distribution(start, states))

    @cached_property
    def branch_rules(self) -> Array:
        """The rule that each branch belongs to."""
        return np.repeat(np.arange(self.states * self.actions), np.diff(self.first))

    @cached_property
    def stochastic(self) -> bool:
        """Whether some rule has more than one outcome. A random start or reward does not count."""
        outcomes = self.branches[["next_state", "kind"]]
        return bool((outcomes != outcomes[self.first[self.branch_rules]]).any())


def _start_distribution(start: ArrayLike, states: int) -> Array:
    given = np.asarray(start)
    if given.ndim == 0:
        if given.dtype.kind not in "iu" or not 0 <= given < states:
            raise InputError(f"the start state {given} is not one of 0 to {states - 1}")
        return (np.arange(states) == given).astype(float)
    if given.shape != (states,) or not (given >= 0).all() or not abs(given.sum() - 1) <= TOLERANCE:
        raise InputError(f"start must be one state, or {states} probabilities that sum to 1")
    return given / given.sum()
