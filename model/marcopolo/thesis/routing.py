"""How an explorer gets from a state with no wanted rule to a state that has one.

Both ways search forward from the agent and stop early, so their cost follows the distance, not the world's size.
"""

import numpy as np

from marcopolo.compiled import kernel
from marcopolo.encodings import NO_ACTION
from marcopolo.randomness import below
from marcopolo.thesis.world_model import Model

ROUTINGS = ("shortest", "flags")

_IMPATIENCE = 0.98
_MAX_SWEEPS = 32
_SETTLED = 0.02


@kernel
def _add(model: Model, state: int, via: int) -> None:
    now, node = model.now[0], model.states[state]
    node["search"], node["via"], node["route"] = now["search"], via, NO_ACTION
    node["value"] = 1.0 if node["progress"] <= now["bar"] else 0.0
    model.states[now["found"]]["queue"] = state
    now["found"] += 1


@kernel
def _begin_search(model: Model) -> None:
    now = model.now[0]
    now["search"] += 1
    now["found"] = 0
    _add(model, now["state"], -1)


@kernel
def _add_successors(model: Model, rule: int) -> None:
    at = model.rules[rule]["head"]
    while at:
        branch = model.branches[at]
        if model.states[branch["target"]]["search"] != model.now[0]["search"]:
            _add(model, branch["target"] + 0, rule)
        at = branch["sibling"]


@kernel
def _nearest_wanted(model: Model, at: int, least: int) -> int:
    """Search breadth first from place `at` of the queue, at least to place `least`. -1 if none is found."""
    now, nearest = model.now[0], -1
    while at < now["found"] and (nearest < 0 or at < least):
        state = model.states[at]["queue"] + 0
        if model.states[state]["progress"] > now["bar"]:
            for action in range(now["actions"]):
                _add_successors(model, state * now["actions"] + action)
        elif nearest < 0:
            nearest = state
        at += 1
    return nearest


@kernel
def lowest_found(model: Model) -> float:
    """After a search that failed, the least progress of any rule that the model can reach."""
    lowest = np.inf
    for at in range(model.now[0]["found"]):
        lowest = min(lowest, model.states[model.states[at]["queue"]]["progress"])
    return lowest


@kernel
def route_by_flags(model: Model) -> int:
    """Figure 23: a random one of the rules that can lead to a wanted rule without coming back here."""
    now, tried = model.now[0], 0
    _begin_search(model)
    for left in range(now["actions"], 0, -1):
        action = -1
        for _ in range(1 + below(now["generator"], left)):
            action += 1
            while (tried >> action) & 1:
                action += 1
        # What an earlier rule's search found leads nowhere, so it stays marked.
        at = now["found"]
        _add_successors(model, now["state"] * now["actions"] + action)
        if _nearest_wanted(model, at, 0) >= 0:
            return action
        tried |= 1 << action
    return NO_ACTION


@kernel
def shortest_route(model: Model) -> int:
    """The first action of the shortest route to a wanted rule. The route is kept until it is left or spent."""
    now = model.now[0]
    here = model.states[now["state"]]
    if now["routed"]:
        if here["search"] == now["search"] and here["route"] != NO_ACTION:
            return here["route"] + 0
        if now["stochastic"]:
            # Chance carried the agent out of what was searched, so cover more this time.
            now["least_search"] = 2 * now["found"]
    _begin_search(model)
    state = _nearest_wanted(model, 0, now["least_search"])
    now["routed"] = state >= 0
    if state < 0:
        return NO_ACTION
    while state != now["state"]:
        rule = model.states[state]["via"]
        state = rule // now["actions"]
        model.states[state]["route"] = rule % now["actions"]
    for _ in range(_MAX_SWEEPS if now["stochastic"] else 0):
        if _sweep(model) <= _SETTLED * here["value"]:
            break
    return here["route"] + 0


@kernel
def _sweep(model: Model) -> float:
    """Raise each searched state's value, its discounted chance to reach a wanted rule. Return the largest rise.

    Values only rise toward the truth, so the routes make progress however few sweeps are made.
    """
    now, rise = model.now[0], 0.0
    for place in range(now["found"] - 1, -1, -1):
        state = model.states[place]["queue"]
        node = model.states[state]
        for action in range(now["actions"] if node["value"] < 1 else 0):
            rule, total = model.rules[state * now["actions"] + action], 0.0
            at = rule["head"]
            while at:
                branch = model.branches[at]
                if model.states[branch["target"]]["search"] == now["search"]:
                    total += branch["count"] * model.states[branch["target"]]["value"]
                at = branch["sibling"]
            value = _IMPATIENCE * total / max(rule["uses"], 1)
            if value > node["value"]:
                rise = max(rise, value - node["value"])
                node["value"], node["route"] = value, action
    return rise
