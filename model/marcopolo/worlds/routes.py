"""Shortest routes to a goal in a known MDP."""

import numpy as np

from marcopolo.compiled import Array
from marcopolo.encodings import Kind
from marcopolo.worlds.mdp import Mdp

NO_ROUTE = np.iinfo(np.int32).max


def steps_to_goal(mdp: Mdp) -> Array:
    """For each state and action, the fewest steps to a goal if every rule has its likeliest outcome."""
    by_chance = np.lexsort((-mdp.branches["probability"], mdp.branch_rules))
    likeliest = mdp.branches[by_chance[mdp.first[:-1]]]
    moves = np.flatnonzero(likeliest["kind"] == Kind.MOVE)
    moves = moves[np.argsort(likeliest["next_state"][moves])]
    first_into = np.searchsorted(likeliest["next_state"][moves], np.arange(mdp.states + 1)).tolist()
    movers = (moves // mdp.actions).tolist()

    frontier = sorted(set((np.flatnonzero(likeliest["kind"] == Kind.GOAL) // mdp.actions).tolist()))
    distance = [NO_ROUTE] * mdp.states
    for state in frontier:
        distance[state] = 1
    for state in frontier:
        for earlier in movers[first_into[state] : first_into[state + 1]]:
            if distance[earlier] == NO_ROUTE:
                distance[earlier] = distance[state] + 1
                frontier.append(earlier)

    steps = np.where(likeliest["kind"] == Kind.GOAL, 1, NO_ROUTE)
    steps[moves] = np.minimum(np.array(distance)[likeliest["next_state"][moves]] + 1, NO_ROUTE)
    return steps.reshape(mdp.states, mdp.actions)
