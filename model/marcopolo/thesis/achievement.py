"""A rule's progress: its uses in k-certainty, and in l-certainty its achievement rate (formula 26)."""

import numpy as np

from marcopolo.compiled import kernel
from marcopolo.thesis.rule_structure import average_need
from marcopolo.thesis.world_model import Model


@kernel
def rate_rule(model: Model, rule: int) -> None:
    now, rated = model.now[0], model.rules[rule]
    if now["levels"] == 0:
        rated["progress"] = rated["uses"]
        return
    branches = min(rated["branches"], now["table_branches"])
    if now["table_end"][branches] == 0:
        now["unrated"] = rule
        return
    at, counts = rated["head"], now["counts"][:branches]
    for branch in range(branches):
        counts[branch] = model.branches[at]["count"]
        at = model.branches[at]["sibling"]
    table = model.tables[now["table_start"][branches] : now["table_end"][branches]]
    rated["progress"] = rated["uses"] / average_need(table, counts, now["level"])


@kernel
def rate_state(model: Model, state: int) -> None:
    actions, lowest = model.now[0]["actions"], np.inf
    for rule in range(state * actions, (state + 1) * actions):
        lowest = min(lowest, model.rules[rule]["progress"])
    model.states[state]["progress"] = lowest


@kernel
def set_level(model: Model, level: int) -> None:
    """Rate every rule against another confidence."""
    now = model.now[0]
    now["level"], now["routed"] = level, False
    for state in range(len(model.states) - 1):
        for rule in range(state * now["actions"], (state + 1) * now["actions"]):
            if model.rules[rule]["uses"]:
                rate_rule(model, rule)
        if model.states[state]["progress"] < np.inf:
            rate_state(model, state)
