"""How many clocks the observer's circuit takes, from the work that the model counted."""

import numpy as np

from marcopolo.compiled import kernel
from marcopolo.config import Config
from marcopolo.modular import planner_timing
from marcopolo.modular.table import walk_clocks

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
def latency(core: np.void) -> int:
    """Clocks from the edge that accepts a request to the first edge that can take its reply."""
    clocks = 1 + core["accessed"] + 2 * core["compared"] + core["redrawn"]
    if core["trial_entries"]:
        clocks += walk_clocks(core["trial_entries"]) + 1
    if core["committed"]:
        clocks += walk_clocks(core["scanned_entries"]) + walk_clocks(core["stored_entries"]) + 2
    return clocks


def worst_latency(config: Config) -> int:
    """An upper bound, for either learner."""
    if config.learner == "planner":
        return planner_timing.worst_latency(config)
    # A change, on the goal step, that scans a whole policy and sweeps a whole module.
    return config.rule_depth + config.states + 14
