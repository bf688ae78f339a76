"""Any Gymnasium environment with discrete spaces, as a world for our learners. It is stepped for real."""

from collections.abc import Callable
from math import isfinite, prod
from operator import index
from typing import Any, NamedTuple, Self

import gymnasium
import numpy as np
from gymnasium import spaces, wrappers

from marcopolo.config import MAX_STEPS, require_size
from marcopolo.encodings import Kind
from marcopolo.errors import InputError
from marcopolo.worlds.arrays import ending_kinds
from marcopolo.worlds.gym_env import WorldEnv
from marcopolo.worlds.mdp import Mdp
from marcopolo.worlds.world import World

_MOVE, _GOAL, _FAILURE, _TRUNCATION = map(int, (Kind.MOVE, Kind.GOAL, Kind.FAILURE, Kind.TRUNCATION))
# These change no observation, action or reward, so a table of transitions under them still holds.
_TRANSPARENT = (
    wrappers.TimeLimit,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
)


class Numbering(NamedTuple):
    """The points of a space, numbered from 0."""

    size: int
    number: Callable[[Any], int]
    point: Callable[[int], Any]


class GymWorld:
    """`env` is an environment, or an id with the `options` for `gymnasium.make`. It serves one run at a time.

    Termination is a goal if `info["is_success"]` says so, or else if it pays, or else if no ending in the
    environment's table pays more. Any other termination is a failure.
    """

    def __init__(self, env: str | gymnasium.Env[Any, Any], **options: Any) -> None:
        self.env = _make(env, options) if isinstance(env, str) else env
        self.observations = numbering("observation", self.env.observation_space)
        actions = numbering("action", self.env.action_space)
        self.states, self.actions = self.observations.size, actions.size
        require_size(self.states, self.actions)
        #: The environment's own action for each of ours.
        self.env_actions = [actions.point(action) for action in range(self.actions)]
        self.trial_limit = self.env.spec.max_episode_steps if self.env.spec else None
        #: The same world as a table, if the environment publishes one as the toy-text ones do. No learner sees it.
        self.table = self._published_world()
        self.mdp = self.table.phases[0] if self.table and len(self.table.phases) == 1 else None
        self._goal_reward = np.inf
        if self.mdp:
            self._goal_reward = self.mdp.branches["reward"][self.mdp.branches["kind"] == _GOAL].min(initial=np.inf)
        self._seed: int | None = None

    @property
    def stochastic(self) -> bool:
        """Whether it is known to be."""
        return bool(self.table and self.table.stochastic) or bool(self.env.spec and self.env.spec.nondeterministic)

    def begin(self, seed: int = 0) -> Self:
        self._seed = index(seed)
        return self

    def start_trial(self) -> int:
        observation, _ = self.env.reset(seed=self._seed)
        self._seed = None
        return self.observations.number(observation)

    def advance(self, action: int) -> tuple[int, int, float]:
        observation, given, terminated, truncated, info = self.env.step(self.env_actions[action])
        kind, reward = _TRUNCATION if truncated else _MOVE, float(given)
        if not isfinite(reward):
            raise InputError(f"the environment gave the reward {reward}")
        if terminated:
            kind = _GOAL if info.get("is_success", reward > 0 or reward >= self._goal_reward) else _FAILURE
        return kind, self.observations.number(observation), reward

    def _published_world(self) -> World | None:
        inner: Any = self.env
        while isinstance(inner, _TRANSPARENT):
            inner = inner.env
        if isinstance(inner, WorldEnv):
            own = inner.world
            limit = min(own.trial_limit or MAX_STEPS, self.trial_limit or MAX_STEPS)
            return World(own.phases, period=own.period, order=own.order.tolist(), trial_limit=limit)
        if not (isinstance(getattr(inner, "P", None), dict) and hasattr(inner, "initial_state_distrib")):
            return None
        if getattr(inner, "fickle_passenger", False):  # Taxi's table leaves this out
            return None
        number = self.observations.number
        rows = [
            (number(state), action, number(reached), chance, reward, ends)
            for state, rules in inner.P.items()
            for action, own in enumerate(self.env_actions)
            for chance, reached, reward, ends in rules[own]
        ]
        state, action, reached, chance, reward, ends = np.array(rows, float).T
        kind = np.full(len(rows), _MOVE)
        # A table also lists steps from the final states, which are never taken.
        taken = (ends > 0) & ~np.isin(state, reached[ends > 0])
        kind[ends > 0] = _FAILURE
        kind[taken] = ending_kinds(reward[taken])
        mdp = Mdp.from_branches(
            self.states,
            self.actions,
            state=state,
            action=action,
            next_state=reached,
            probability=chance,
            reward=reward,
            kind=kind,
            start=inner.initial_state_distrib,
        )
        return World(mdp, trial_limit=self.trial_limit)


def numbering(role: str, space: gymnasium.Space[Any]) -> Numbering:
    """Number a Discrete space, or any product of such spaces, with the last part changing fastest."""
    if isinstance(space, spaces.Discrete):
        return _range(role, int(space.start), int(space.n))
    if isinstance(space, spaces.MultiDiscrete):
        ranges = zip(space.start.ravel().tolist(), space.nvec.ravel().tolist(), strict=True)
        parts = [_range(role, start, size) for start, size in ranges]
        return _product(parts, np.ravel, lambda points: np.array(points, space.dtype).reshape(space.shape))
    if isinstance(space, spaces.MultiBinary):
        return numbering(role, spaces.MultiDiscrete(np.full(space.shape, 2), np.int8))
    if isinstance(space, spaces.Tuple):
        return _product([numbering(f"{role}[{at}]", part) for at, part in enumerate(space)], tuple, tuple)
    if isinstance(space, spaces.Dict):
        keys = list(space.keys())
        return _product(
            [numbering(f"{role}[{key!r}]", space[key]) for key in keys],
            lambda point: [point[key] for key in keys],
            lambda points: dict(zip(keys, points, strict=True)),
        )
    raise InputError(f"the {role} space is a {type(space).__name__}, and only discrete spaces can be learned")


def _range(role: str, start: int, size: int) -> Numbering:
    def number(point: Any) -> int:
        found = int(point) - start
        if not 0 <= found < size:
            raise InputError(f"the environment's {role} {point} is outside its space, {start} to {start + size - 1}")
        return found

    return Numbering(size, number, lambda found: found + start)


def _product(parts: list[Numbering], split: Callable[[Any], Any], join: Callable[[list[Any]], Any]) -> Numbering:
    def number(point: Any) -> int:
        found = 0
        for part, value in zip(parts, split(point), strict=True):
            found = found * part.size + part.number(value)
        return found

    def point(found: int) -> Any:
        digits = np.unravel_index(found, [part.size for part in parts])
        return join([part.point(int(digit)) for part, digit in zip(parts, digits, strict=True)])

    return Numbering(prod(part.size for part in parts), number, point)


def _make(name: str, options: dict[str, Any]) -> gymnasium.Env[Any, Any]:
    try:
        return gymnasium.make(name, **options)
    except (gymnasium.error.Error, ImportError, TypeError, KeyError) as error:
        raise InputError(f"Gymnasium cannot make {name!r}: {error}") from None
