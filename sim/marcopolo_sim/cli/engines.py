"""From `--engine`, `--bus` and `--port` to what takes the model's place."""

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from marcopolo.errors import InputError

if TYPE_CHECKING:
    from marcopolo.learner import Learner


def require_one_engine() -> None:
    context = click.get_current_context()
    chosen = context.params
    given = {name for name in chosen if context.get_parameter_source(name) != ParameterSource.DEFAULT}
    if "port" in given:
        if "engine" in given or ("bus" in given and chosen["bus"] != "uart"):
            raise InputError("--port drives a board over its UART, so it goes with no --engine and no other --bus")
    elif "baud" in given:
        raise InputError("--baud needs --port")
    elif chosen["bus"] != "stream" and chosen["engine"] != "rtl":
        raise InputError("--bus needs --engine rtl")


def on_engine(model: "Learner", engine: str, bus: str) -> "AbstractContextManager[Learner]":
    if engine == "model":
        return nullcontext(model)
    if bus == "stream":
        from marcopolo_sim.cosim.engine import RtlLearner

        return nullcontext(RtlLearner(model))
    from marcopolo_sim.buses.engine import bus_learner

    return bus_learner(model, bus)


def on_board(
    twin: "Learner", port: str, baud: int, world: Any, **size: int | None
) -> "AbstractContextManager[Learner]":
    """The board, cleared, with the seed and settings of `twin`. What `size` leaves out is the board's own."""
    from marcopolo_sim.buses.script import settings_of
    from marcopolo_sim.buses.serial_learner import SerialLearner
    from marcopolo_sim.cosim.engine import require_model

    model = require_model(twin)
    options: dict[str, Any] = size | settings_of(model)
    return SerialLearner(port, baud=baud, seed=model.seed, learner=model.config.learner, world=world, **options)
