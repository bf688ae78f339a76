"""The bank: each module's transitions P_m and policy f_m, and the order in which they are replaced."""

import numpy as np

from marcopolo.compiled import Array, kernel
from marcopolo.encodings import Stored
from marcopolo.modular.core import NONE, rule_address
from marcopolo.modular.policy_observer import policy_entry


@kernel
def open_module(core: np.void, transitions: Array, policies: Array) -> None:
    """Select an emptied slot: a free one, or else the least recently selected."""
    module = core["recency"][core["modules"] - 1]
    if core["used"] == core["modules"]:
        core["stored"] = Stored.REPLACED.value
    else:
        core["stored"] = Stored.ADDED.value
        core["used"] += 1
    transitions[module, :] = 0
    policies[module, :] = 0
    core["selected"] = module


@kernel
def mark_recent(core: np.void) -> None:
    """Move the selected module to the front. Free slots thus stay at the back, the lowest last."""
    if core["selected"] != NONE:
        recency, carried = core["recency"], core["selected"]
        for place in range(core["modules"]):
            recency[place], carried = carried, recency[place]
            if carried == core["selected"]:
                break


@kernel
def read_word(core: np.void, transitions: Array, policies: Array, module: int, state: int, action: int) -> int:
    chosen = policies[module, state] == policy_entry(action)
    return transitions[module, rule_address(core, state, action)] * 2 + chosen


@kernel
def write_word(core: np.void, transitions: Array, policies: Array, state: int, action: int, word: int) -> None:
    transitions[core["selected"], rule_address(core, state, action)] = word >> 1
    if word & 1:
        policies[core["selected"], state] = policy_entry(action)
