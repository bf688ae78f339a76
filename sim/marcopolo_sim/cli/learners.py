"""From the options of a command to its learner."""

import sys
from pathlib import Path
from typing import Any

from marcopolo.errors import InputError
from marcopolo.learner import Learner
from marcopolo.registry import LEARNERS, make_learner


def import_from_current_folder() -> None:
    """As `python -m` would, so that a user's learner, rule or environment can sit beside their data."""
    sys.path.append(str(Path.cwd()))


def build_learner(
    name: str, states: int, actions: int, modules: int | None, seed: int, settings: dict[str, Any]
) -> Learner:
    if name not in LEARNERS or "supervisor" in settings:
        import_from_current_folder()
    if "seed" in settings:
        raise InputError("give the seed with --seed")
    if modules is not None:
        if settings.get("modules", modules) != modules:
            raise InputError("--modules and --set modules= disagree")
        settings = {**settings, "modules": modules}
    return make_learner(name, states, actions, seed=seed, **settings)
