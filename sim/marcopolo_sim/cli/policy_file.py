"""`--policy FILE`"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from marcopolo.errors import InputError
from marcopolo.files import atomic_path
from marcopolo.learner import Learner


@contextmanager
def saving_policy(learner: Learner, path: Path | None) -> Iterator[None]:
    """Write the policy after the block. Whatever could prevent that is reported before it."""
    if path is None:
        yield
        return
    policy = getattr(learner, "policy", None)
    if not callable(policy):
        raise InputError(f"{type(learner).__name__} keeps no single policy for --policy to write")
    with atomic_path(path) as scratch:
        yield
        np.savetxt(scratch, list(enumerate(policy())), "%d", ",", header="state,action", comments="")
