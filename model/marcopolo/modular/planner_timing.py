"""How many clocks the planner's circuit takes, from the work that the model counted."""

import numpy as np

from marcopolo.compiled import kernel
from marcopolo.config import Config
from marcopolo.modular.table import walk_clocks

WORK_FIELDS = dict.fromkeys(
    [
        "accessed",  # 1 for READ and WRITE
        "missed",  # 1 if a step changed P_obs
        "consulted",  # 1 if P_obs did not believe its rule, so that the modules were read
        "refilled",  # 1 if the shortlist was refilled and compared again
        "committed",  # 1 if P_obs was stored and emptied
        "scanned_entries",  # rules of P_obs checked for a module to repair
        "stored_entries",  # rules stored and emptied: those observed, or every address for a new module
        "stored_states",  # states emptied with them: those of the last search, or all if a policy was wiped
        "searched",  # 1 if a route was searched for
        "forgotten_states",  # states that the search before had reached
        "expanded_states",  # states whose rules were read
        "route_states",  # the length of the route found
    ],
    np.int64,
)

# After a state's last rule is read, the search's pipeline drains and the next state is fetched.
_CLOCKS_BETWEEN_STATES = 4


@kernel
def forget_work(core: np.void) -> None:
    core["accessed"] = core["missed"] = core["consulted"] = core["refilled"] = 0
    core["committed"] = core["scanned_entries"] = core["stored_entries"] = core["stored_states"] = 0
    core["searched"] = core["forgotten_states"] = core["expanded_states"] = core["route_states"] = 0


@kernel
def latency(core: np.void) -> int:
    """Clocks from the edge that accepts a request to the first edge that can take its reply."""
    clocks = 1 + core["accessed"] + 3 * core["missed"] + core["consulted"] + 2 * core["refilled"]
    if core["committed"]:
        clocks += walk_clocks(core["scanned_entries"]) + walk_clocks(core["stored_entries"])
        clocks += walk_clocks(core["stored_states"]) + 2
    if core["searched"]:
        clocks += walk_clocks(core["forgotten_states"]) + core["route_states"] + 4
        clocks += core["expanded_states"] * (core["actions"] + _CLOCKS_BETWEEN_STATES)
    return clocks


def worst_latency(config: Config) -> int:
    """An upper bound: a change that scans every rule and sweeps a module, and then a route through every state."""
    rules = config.states * config.actions
    return 2 * rules + config.rule_depth + (_CLOCKS_BETWEEN_STATES + 2) * config.states + 20
