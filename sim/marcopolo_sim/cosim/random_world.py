"""A world of any size that drives a core into its corners."""

import numpy as np

from marcopolo.config import Config
from marcopolo.encodings import Kind
from marcopolo.worlds.mdp import Mdp
from marcopolo.worlds.world import World

_KINDS = [Kind.MOVE, Kind.GOAL, Kind.FAILURE]
_KIND_SHARES = [0.86, 0.11, 0.03]
_SMALL_REGION = 12


def random_world(config: Config, period: int, seed: int) -> World:
    """More random graphs than the bank has slots, some alike, in random order, with holes and truncation.

    Most moves lead into a small scattered region, so that rules repeat within a period at any size.
    """
    random = np.random.default_rng(seed)
    shape = config.states, config.actions
    state, action = np.indices(shape)
    region = random.choice(config.states, min(config.states, _SMALL_REGION), replace=False)

    def draw() -> tuple[np.ndarray, np.ndarray]:
        anywhere = random.integers(config.states, size=shape)
        reached = np.where(random.random(shape) < 0.9, random.choice(region, shape), anywhere)
        return np.where(random.random(shape) < 0.2, state, reached), random.choice(_KINDS, shape, p=_KIND_SHARES)

    phases = []
    reached, kind = draw()
    for _ in range(config.modules + 3):
        altered = random.random(shape) < random.choice([0.1, 0.3, 1.0])
        reached, kind = (np.where(altered, new, old) for new, old in zip(draw(), (reached, kind), strict=True))
        start = np.bincount(region[:2], minlength=config.states) / 2
        phases.append(Mdp.from_branches(*shape, state=state, action=action, next_state=reached, kind=kind, start=start))
    return World(phases, period=period, order=random.integers(len(phases), size=1024).tolist(), trial_limit=40)
