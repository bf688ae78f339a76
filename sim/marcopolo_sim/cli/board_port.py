"""From the options of a command to the board on its `--port`."""

from typing import Any

from marcopolo.config import Config
from marcopolo.errors import InputError
from marcopolo.ports import SETTINGS
from marcopolo_sim.buses.serial_learner import SerialLearner
from marcopolo_sim.cli.learners import build_learner


def open_board(
    port: str,
    baud: int,
    world: Any,
    learner: str,
    states: int | None,
    actions: int | None,
    modules: int | None,
    seed: int,
    settings: dict[str, Any],
) -> SerialLearner:
    """The board, cleared and seeded. What the options leave out of its size is the board's own."""
    known = SETTINGS[Config(learner=learner).learner]
    for name in settings.keys() - known.keys():
        raise InputError(f"a board has no setting {name!r}; its settings are: {', '.join(known)}")
    # The model refuses a bad value or a stochastic world before the board loses what it has learned.
    build_learner(learner, world.states, world.actions, 1, seed, settings).check_world(world)
    size: dict[str, Any] = {"states": states, "actions": actions, "modules": modules}
    return SerialLearner(port, baud=baud, seed=seed, learner=learner, world=world, **size, **settings)
