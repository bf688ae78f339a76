"""The R_m comparators (section 2.4)."""

import numpy as np

from marcopolo.compiled import Array, kernel
from marcopolo.encodings import Outcome
from marcopolo.modular.core import NONE


@kernel
def compare(core: np.void, transitions: Array, rule: int, transition: int) -> None:
    """Drop each module that knows the rule and disagrees. An unknown rule agrees with anything."""
    for module in range(core["used"]):
        known = transitions[module, rule]
        if known != Outcome.UNKNOWN and known != transition:
            core["agreeing"] &= ~(1 << module)
            if core["selected"] == module:
                core["selected"] = NONE


@kernel
def revive(core: np.void) -> None:
    """Set R_m for every module in use."""
    core["agreeing"] = (1 << core["used"]) - 1
