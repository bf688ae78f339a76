"""What the thesis's experiments share: its learners with its settings, and ways to watch a run."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from marcopolo.compiled import Array
from marcopolo.registry import make_learner
from marcopolo.simulation import Simulation
from marcopolo.worlds.mdp import Mdp
from marcopolo.worlds.thesis import sutton_maze, without_trials
from marcopolo.worlds.world import World
from marcopolo_sim.experiments.estimates import Estimate
from marcopolo_sim.experiments.framework import Finding, Verdict

SUTTON = without_trials(sutton_maze())

_Q = {"learning_rate": 0.5, "discount": 0.9, "initial": 10.0}
_FLAGS = {"routing": "flags"}
LEARNERS: dict[str, tuple[str, Mapping[str, Any]]] = {
    "k-certainty": ("k-certainty", _FLAGS),
    "k-certainty, our default": ("k-certainty", {}),
    "l-certainty": ("l-certainty", {**_FLAGS, "slack": 0.0}),
    "l-certainty, our default": ("l-certainty", {}),
    "MarcoPolo": ("marcopolo", _FLAGS),
    "MarcoPolo, our default": ("marcopolo", {}),
    "Marco-PS": ("marcopolo", {**_FLAGS, "profit_sharing": False}),
    "profit sharing": ("profit-sharing", {}),
    "Q-learning, roulette": ("q-learning", {**_Q, "selection": "roulette"}),
    "Q-learning from 10": ("q-learning", _Q),
    "Q-learning from 0": ("q-learning", {**_Q, "initial": 0.0}),
    "least-selected": ("least-selected", {}),
    "random": ("random", {}),
}


def begin(mdp: Mdp, label: str, seed: int, **changes: Any) -> tuple[Any, Simulation]:
    name, settings = LEARNERS[label]
    learner = make_learner(name, mdp.states, mdp.actions, seed=seed, **{**settings, **changes})
    return learner, Simulation(learner, World(mdp), seed=seed)


def log_points(first: int, last: int, count: int) -> Array:
    return np.unique(np.geomspace(first, last, count).round().astype(int))


def stretches(simulation: Simulation, points: Array) -> Iterator[Array]:
    """Run to each of the step counts in turn, and yield the trace since the last."""
    for steps in np.diff(points, prepend=0):
        yield simulation.trace(steps)


def steps_until(simulation: Simulation, reached: Callable[[], object], limit: int) -> float:
    """To within 5 steps or 0.5%. Infinite if it has not happened by `limit`."""
    steps = 0
    while not reached():
        if steps >= limit:
            return np.inf
        steps = simulation.run(max(5, steps // 200)).steps
    return steps


def steps_to_certainty(simulation: Simulation, mdp: Mdp, k: int = 1) -> int:
    """Exactly how many actions it takes to use every rule k times."""
    rules = np.zeros(0, int)
    while np.bincount(rules, minlength=mdp.states * mdp.actions).min() < k:
        trace = simulation.trace(max(256, len(rules)))
        rules = np.append(rules, trace["state"] * mdp.actions + trace["action"])
    order = np.argsort(rules, kind="stable")
    return int(order[np.searchsorted(rules[order], np.arange(mdp.states * mdp.actions)) + k - 1].max()) + 1


def takes_shortest_path(policy: Array) -> bool:
    """In Sutton's maze."""
    state = SUTTON.start.argmax()
    for _ in range(14):
        branch = SUTTON.branches[state * SUTTON.actions + policy[state]]
        state = branch["next_state"]
    return bool(branch["reward"])


def stand_in(name: str, published: float | str, measured: Estimate | float | str, claim: str, holds: object) -> Finding:
    """A result on a stand-in environment, with whether the thesis's claim about it holds there."""
    return Finding(
        name,
        published,
        measured,
        Verdict.STAND_IN,
        f"Expected: {claim}. {'It holds' if holds else 'It does not hold'}.",
    )
