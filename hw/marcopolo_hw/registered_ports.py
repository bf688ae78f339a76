"""A harness for timing a design alone on an FPGA that has fewer pins than the design has ports."""

from collections.abc import Mapping
from typing import Any

from amaranth import Cat, ClockSignal, Instance, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out


class RegisteredPorts(wiring.Component):
    """Gives each port of the Verilog module `design` a flip-flop, so that timing covers the paths through its ports.

    The inputs' flip-flops are a shift register. The outputs' are folded into another, so all of them reach a pin.
    """

    serial_in: In(1)  # type: ignore[valid-type]
    serial_out: Out(1)  # type: ignore[valid-type]

    def __init__(self, design: str, inputs: Mapping[str, int], outputs: Mapping[str, int]) -> None:
        super().__init__()
        self._design, self._inputs, self._outputs = design, inputs, outputs

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        inputs = {f"i_{name}": Signal(width, name=name, reset_less=True) for name, width in self._inputs.items()}
        outputs = {f"o_{name}": Signal(width, name=name) for name, width in self._outputs.items()}
        m.submodules.core = Instance(self._design, i_clk=ClockSignal(), **inputs, **outputs)

        driven, produced = Cat(inputs.values()), Cat(outputs.values())
        captured = Signal(len(produced), reset_less=True)
        folded = Signal(len(produced), reset_less=True)
        m.d.sync += [
            driven.eq(Cat(self.serial_in, driven)),
            captured.eq(produced),
            folded.eq(captured ^ (folded << 1)),
        ]
        m.d.comb += self.serial_out.eq(folded[-1])
        return m
