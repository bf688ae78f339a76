"""Choosing an action from the weights of one state's rules. Ties are broken at random."""

from typing import Any

import numpy as np

from marcopolo.compiled import Array, kernel
from marcopolo.errors import require_choice, require_number
from marcopolo.randomness import GENERATOR, below, seeded, uniform

SELECTIONS = ("epsilon-greedy", "greedy", "roulette")
#: The fields that a learner's registers need for `select`.
SELECTOR: dict[str, Any] = {"generator": GENERATOR, "roulette": np.bool_, "epsilon": np.float64}


def set_selector(now: Array, selection: str, epsilon: float, seed: int) -> None:
    require_choice("selection", selection, SELECTIONS)
    require_number("epsilon", epsilon, 0, 1)
    now["generator"] = seeded(seed, "selection")
    now["roulette"] = selection == "roulette"
    now["epsilon"] = epsilon if selection == "epsilon-greedy" else 0


@kernel
def select(now: Any, weights: Array) -> int:
    if now["roulette"]:
        return roulette(now["generator"], weights)
    if now["epsilon"] > 0 and uniform(now["generator"]) < now["epsilon"]:
        return below(now["generator"], len(weights))
    return greedy(now["generator"], weights)


@kernel
def largest(weights: Array) -> float:
    best = weights[0]
    for at in range(1, len(weights)):
        best = max(best, weights[at])
    return best


@kernel
def greedy(generator: Array, weights: Array) -> int:
    best, ties = largest(weights), 0
    for at in range(len(weights)):
        ties += int(weights[at] == best)
    skip = below(generator, ties) if ties > 1 else 0
    for at in range(len(weights)):
        if weights[at] == best:
            if skip == 0:
                return at
            skip -= 1
    return 0


@kernel
def roulette(generator: Array, weights: Array) -> int:
    """In proportion to the positive weights. With none, any action."""
    total = 0.0
    for at in range(len(weights)):
        total += max(weights[at], 0.0)
    if total == 0:
        return below(generator, len(weights))
    draw = uniform(generator) * total
    for at in range(len(weights) - 1):
        draw -= max(weights[at], 0.0)
        if draw < 0:
            return at
    return len(weights) - 1
