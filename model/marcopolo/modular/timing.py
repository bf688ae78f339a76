"""How many clocks the observer's circuit takes, from the work that the model counted."""

import numpy as np

from marcopolo.compiled import kernel
from marcopolo.config import Config

WORK_FIELDS = dict.fromkeys(
    [
        "accessed",  # 1 for READ and WRITE
        "compared",  # 1 if a new rule was compared with the modules
        "redrawn",  # 1 if a module had to be selected a second time
        "trial_entries",  # entries of a trial that ended
        "committed",  # 1 if the observers were stored and emptied
        "scanned_entries",  # entries of f_obs checked against the modules' policies
        "stored_entries",  # rules stored and emptied: those observed, or every address for a new module
    ],
    np.int64,
)


@kernel
def forget_work(core: np.void) -> None:
    core["accessed"] = core["compared"] = core["redrawn"] = core["trial_entries"] = 0
    core["committed"] = core["scanned_entries"] = core["stored_entries"] = 0


@kernel
def walk_clocks(entries: int) -> int:
    """A walk over a table is a pipeline of three stages."""
    return entries + 2 if entries else 1


@kernel
def latency(core: np.void) -> int:
    """Clocks from the edge that accepts a request to the first edge that can take its reply."""
    clocks = 1 + core["accessed"] + 2 * core["compared"] + core["redrawn"]
    if core["trial_entries"]:
        clocks += walk_clocks(core["trial_entries"]) + 1
    if core["committed"]:
        clocks += walk_clocks(core["scanned_entries"]) + walk_clocks(core["stored_entries"]) + 2
    return clocks


def worst_latency(config: Config) -> int:
    """An upper bound: a change, on the goal step, that scans a whole policy and sweeps a whole module."""
    return config.rule_depth + config.states + 14
