"""Watches a core from cocotb, and compares it with the model on every clock."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from cocotb.triggers import RisingEdge

from marcopolo.compiled import Array
from marcopolo.modular import port_model as port
from marcopolo.modular.interface import ModularModel
from marcopolo.ports import output_ports
from marcopolo_sim.cosim.mismatch import Mismatch, MismatchError


def _reader(signal: Any) -> Callable[[], str]:
    # `signal.value` builds a LogicArray, which takes several times as long as the read itself.
    read: Callable[[], str] = signal._handle.get_signal_val_binstr
    return read


def _number(bits: str) -> int | str:
    return int(bits, 2) if bits.isdigit() else bits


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
        self._words: dict[str, list[Callable[[], str]]] = {}
        self._row = np.zeros(len(self._inputs), np.int64)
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
            self._row[:] = [int(read(), 2) for read in self._inputs]
        except ValueError:
            # An undriven input counts as 0. If the core depends on it, an output will show it.
            self._row[:] = [int(bits, 2) if (bits := read()).isdigit() else 0 for read in self._inputs]
        if not self._was_reset:
            if self._row[port.RESET]:
                self._ports.clock(self._row)
                self._was_reset = self._memories_due = True
            return
        self.clocks += 1
        if self._memories_due and not self._ports.busy:
            self._memories_due = False
            if self._with_memories:
                self._check_memories()
        expected = self._ports.clock(self._row).tolist()
        seen = [_number(read()) for read in self._outputs]
        if seen != expected:
            self._report(self._names.__getitem__, expected, seen)
        self._memories_due |= self._ports.busy and self._model.just_committed

    def _check_memories(self) -> None:
        self.memory_checks += 1
        for path, contents in self._model.memories().items():
            self._check_memory(path, contents)

    def _check_memory(self, path: str, contents: Array) -> None:
        if path not in self._words:
            words = reduce(getattr, path.split("."), self._core).words
            self._words[path] = [_reader(words[address]) for address in range(len(contents))]
        seen, expected = [_number(read()) for read in self._words[path]], contents.tolist()
        if seen != expected:
            self._report(lambda address: f"{path}[{address}]", expected, seen)

    def _report(self, name: Callable[[int], str], expected: list[int], seen: list[int | str]) -> None:
        place = next(place for place, value in enumerate(seen) if value != expected[place])
        raise MismatchError(Mismatch(self.clocks, name(place), expected[place], seen[place]))
