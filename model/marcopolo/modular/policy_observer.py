"""The policy observer, f_obs (section 2.2): the last action by which a successful trial left each state.

`trial` holds only where the trial under way departs from `policy`, so it stays empty on a familiar route.
"""

from marcopolo.compiled import Array, kernel
from marcopolo.modular.table import KEYS, VALUES, empty, put, size


@kernel
def policy_entry(action: int) -> int:
    return action << 1 | 1


@kernel
def note_exit(policy: Array, trial: Array, state: int, action: int) -> None:
    if trial[VALUES, state] != 0 or policy[VALUES, state] != policy_entry(action):
        put(trial, state, policy_entry(action))


@kernel
def end_trial(policy: Array, trial: Array, succeeded: bool) -> None:
    if succeeded:
        for at in range(size(trial)):
            state = trial[KEYS, at]
            put(policy, state, trial[VALUES, state])
    empty(trial)
