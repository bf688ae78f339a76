"""Watches a core from cocotb, and compares it with the model on every clock."""

import struct
from collections.abc import Callable
from functools import partial, reduce
from operator import call
from typing import Any

import cocotb
import numpy as np
from cocotb.triggers import RisingEdge

from marcopolo.compiled import Array
from marcopolo.modular import port_model as port
from marcopolo.modular.interface import ModularModel
from marcopolo.ports import output_ports
from marcopolo_sim.cosim.mismatch import Mismatch, MismatchError

#: Gives a number, or the bits as text if any is unknown.
Reader = Callable[[], int | str]


def _reader(signal: Any) -> Reader:
    # `signal.value` builds a LogicArray, which takes many times as long as the read itself.
    handle = signal._handle
    if cocotb.SIM_NAME != "Verilator":
        return lambda: int(bits, 2) if (bits := handle.get_signal_val_binstr()).isdigit() else bits
    # Verilator has no unknown bits, which this would hide. It gives a signed 32-bit number.
    read: Callable[[], int] = handle.get_signal_val_long
    return read if len(signal) < 32 else lambda: read() & 0xFFFF_FFFF


class Scoreboard:
    """Passive: it reads the core's inputs too, so the core may sit anywhere in a design, driven by anything.

    `core` is the core's instance, and `model` a learner of its size that nothing else uses. Checking starts
    after the first edge with `rst` high. With `memories`, every RAM is also compared after each commit.
    """

    def __init__(self, core: Any, model: ModularModel, *, memories: bool = True) -> None:
        self._core, self._model, self._with_memories = core, model, memories
        self._ports = port.PortModel(model)
        self._names = list(output_ports(model.config))
        self._inputs = [_reader(core[name]) for name in port.input_names(model.config)]
        self._outputs = [_reader(core[name]) for name in self._names]
        self._words: dict[str, list[Reader]] = {}
        self._row = np.zeros(len(self._inputs), np.int64)
        self._fill_row = partial(struct.Struct(f"{len(self._row)}q").pack_into, self._row.data, 0)
        self._expected = np.zeros(len(self._outputs), np.int64)
        self._clock_model = self._ports.wired_to(self._row, self._expected)
        self._was_reset = self._memories_due = False
        self.clocks = self.memory_checks = 0

    async def watch(self) -> None:
        """Check each rising edge, for ever. Start this with `cocotb.start_soon`."""
        edge = RisingEdge(self._core.clk)
        while True:
            await edge
            self.check()

    def check(self) -> None:
        """Call on each rising edge. Raises MismatchError."""
        try:
            self._fill_row(*map(call, self._inputs))
        except struct.error:
            # An undriven input counts as 0. If the core depends on it, an output will show it.
            self._fill_row(*(0 if isinstance(value, str) else value for value in map(call, self._inputs)))
        if not self._was_reset:
            if self._row[port.RESET]:
                self._clock_model()
                self._was_reset = self._memories_due = True
            return
        self.clocks += 1
        if self._memories_due and not self._ports.busy:
            self._memories_due = False
            if self._with_memories:
                self._check_memories()
        self._clock_model()
        seen, expected = list(map(call, self._outputs)), self._expected.tolist()
        if seen != expected:
            self._report(self._names.__getitem__, expected, seen)
        self._memories_due = self._memories_due or (self._ports.busy and self._model.just_committed)

    def _check_memories(self) -> None:
        self.memory_checks += 1
        for path, contents in self._model.memories().items():
            self._check_memory(path, contents)

    def _check_memory(self, path: str, contents: Array) -> None:
        if path not in self._words:
            words = reduce(getattr, path.split("."), self._core).words
            self._words[path] = [_reader(words[address]) for address in range(len(contents))]
        seen, expected = list(map(call, self._words[path])), contents.tolist()
        if seen != expected:
            self._report(lambda address: f"{path}[{address}]", expected, seen)

    def _report(self, name: Callable[[int], str], expected: list[int], seen: list[int | str]) -> None:
        place = next(place for place, value in enumerate(seen) if value != expected[place])
        raise MismatchError(Mismatch(self.clocks, name(place), expected[place], seen[place]))
