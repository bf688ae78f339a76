"""Module selection (section 2.4): a random rotation, then priority."""

import numpy as np

from marcopolo.compiled import kernel
from marcopolo.modular.core import NONE
from marcopolo.modular.generators import random_rotation


@kernel
def draw(core: np.void) -> None:
    """Select the first agreeing module at or after a random slot."""
    candidates = core["agreeing"]
    if candidates & (candidates - 1):
        slots = 2
        while slots < core["modules"]:
            slots *= 2
        rotation = random_rotation(core) % slots
        if candidates >> rotation:
            candidates = candidates >> rotation << rotation
    core["selected"] = lowest(candidates)


@kernel
def lowest(modules: int) -> int:
    if modules == 0:
        return NONE
    module = 0
    while not modules >> module & 1:
        module += 1
    return module
