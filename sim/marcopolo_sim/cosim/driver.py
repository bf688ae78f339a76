"""Drives a core's inputs from cocotb."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import call
from typing import Any

import numpy as np
from cocotb import handle
from cocotb.triggers import RisingEdge

from marcopolo.compiled import Array
from marcopolo.modular import port_model as port
from marcopolo.modular.interface import ModularModel, Reply


def _writer(signal: Any) -> Callable[[int], None]:
    # Where cocotb would pass a write straight on, its checks take five times as long as the write.
    if handle._trust_inertial:
        return partial(signal._handle.set_signal_val_int, handle._GPISetAction.DEPOSIT.value)
    return partial(setattr, signal, "value")


class Driver:
    """`scope` is the core, or a design in which its ports are signals with `prefix` before their names.

    `model` supplies the size, the seed and the settings. Start `scope`'s clock yourself.
    """

    def __init__(self, scope: Any, model: ModularModel, *, prefix: str = "") -> None:
        self._scope, self._prefix = scope, prefix
        self._edge = RisingEdge(scope.clk)
        names = port.input_names(model.config)
        self._inputs = [scope.rst, *(scope[prefix + name] for name in names[1:])]
        self._driven: Sequence[int] = [-1] * len(names)
        self._idle = [0] * port.SEED + [model.seed, *model.settings]

    def drive(self, row: Sequence[int]) -> None:
        """Set every input, in the order of `port_model.input_names`."""
        for signal, old, new in zip(self._inputs, self._driven, row, strict=True):
            if old != new:
                signal.value = new
        self._driven = row

    def replay(self, rows: Array) -> Iterator[None]:
        """Drive the next row at each iteration. The values must fit their ports, as those of a `Stimulus` do."""
        writers = [_writer(signal) for signal in self._inputs]
        changed = np.diff(rows, axis=0, prepend=[self._driven]) != 0
        writes = map(call, map(writers.__getitem__, changed.nonzero()[1].tolist()), rows[changed].tolist())
        self._driven = [-1] * len(writers)
        for count in changed.sum(axis=1).tolist():
            for _ in range(count):
                next(writes)
            yield

    async def reset(self) -> None:
        self.drive([1, *self._idle[1:]])
        await self._edge
        self.drive(self._idle)

    async def request(self, kind: int, state: int = 0, action: int = 0, module: int = 0, data: int = 0) -> Reply:
        """Offer one request, and wait for its reply."""
        self.drive([0, 1, int(kind), state, action, module, data, 1, *self._idle[port.SEED :]])
        await self._edge_with("obs_ready")
        self.drive([0, 0, *self._driven[port.KIND :]])
        await self._edge_with("act_valid")
        return Reply(*(self._read(f"act_{field}") for field in Reply._fields))

    async def _edge_with(self, output: str) -> None:
        await self._edge
        while not self._read(output):
            await self._edge

    def _read(self, output: str) -> int:
        return int(self._scope[self._prefix + output].value)
