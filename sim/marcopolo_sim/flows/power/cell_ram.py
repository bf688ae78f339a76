"""RAMs made of standard cells, for estimates only.

One clock gate sits above all the others, and latches hold addresses and data still while a port is idle.
A deep RAM is made of banks.
"""

from collections.abc import Iterator
from functools import cache, reduce
from itertools import count
from operator import or_
from typing import Any

from amaranth import Array, ClockDomain, Instance, Module, Mux, Signal, Value
from amaranth.back import rtlil
from amaranth.lib.memory import Memory

from marcopolo_sim.flows.power.clock_gating import CLOCK_GATE
from marcopolo_sim.flows.power.mapping import LATCH, map_design, read_modules
from marcopolo_sim.flows.power.netlist import Modules, Shape
from marcopolo_sim.flows.power.technology import ReadPath, Technology

BANK_DEPTH = 128
_WORDS_IN_A_ROW = 8


@cache
def cell_ram(shape: Shape, technology: Technology, read_path: ReadPath) -> Modules:
    """The mapped circuit. If it is deeper than `BANK_DEPTH`, its banks are left as RAMs."""
    circuit = _Circuit(shape)
    if shape.depth > BANK_DEPTH:
        circuit.add_banks()
    else:
        circuit.add_words(read_path)
    text = rtlil.convert(circuit.m, name="ram", ports=circuit.ports, emit_src=False)
    return read_modules(map_design("ram.il", text, "ram", technology))


class _Circuit:
    def __init__(self, shape: Shape) -> None:
        self.shape, self.m, self._domains = shape, Module(), count()
        widths = {
            **dict.fromkeys(["clk", "write_enable", "read_enable"], 1),
            **dict.fromkeys(["write_address", "read_address"], shape.address_bits),
            **dict.fromkeys(["write_data", "read_data"], shape.width),
        }
        self.ports = [Signal(width, name=name) for name, width in widths.items()]
        clk, write_enable, read_enable, write_address, read_address, write_data, read_data = self.ports

        self.write_enable, self.read_enable, self.read_data = write_enable, read_enable, read_data
        self.clock = self._cells(CLOCK_GATE, clk, write_enable | read_enable)
        self.read_clock = self._cells(CLOCK_GATE, self.clock, read_enable)
        # The latches open late in the clock, when the enables have settled.
        writing, reading = write_enable & ~clk, read_enable & ~clk
        self.write_address = self._cells(LATCH, writing, write_address)
        self.write_data = self._cells(LATCH, writing, write_data)
        self.read_address = self._cells(LATCH, reading, read_address)

    def add_words(self, read_path: ReadPath) -> None:
        words = [self._register(clock, self.write_data) for clock in self._word_clocks()]
        if read_path == "one-hot":
            picked = [Mux(self.read_address == at, word, 0) for at, word in enumerate(words)]
            while len(picked) > 1:
                picked = [reduce(or_, picked[at : at + 2]) for at in range(0, len(picked), 2)]
            (word,) = picked
        else:
            for select in self.read_address:
                pairs = [words[at : at + 2] for at in range(0, len(words), 2)]
                words = [Mux(select, pair[1], pair[0]) if len(pair) == 2 else pair[0] for pair in pairs]
            (word,) = words
        self.m.d.comb += self.read_data.eq(self._register(self.read_clock, word))

    def add_banks(self) -> None:
        m, bits = self.m, Shape(BANK_DEPTH, 1).address_bits
        domain = self._domain(self.clock)
        words = []
        for number in range(-(-self.shape.depth // BANK_DEPTH)):
            m.submodules[f"bank_{number}"] = bank = Memory(shape=self.shape.width, depth=BANK_DEPTH, init=[])
            write, read = bank.write_port(domain=domain), bank.read_port(domain=domain)
            m.d.comb += [
                write.en.eq(self.write_enable & (self.write_address[bits:] == number)),
                write.addr.eq(self.write_address),
                write.data.eq(self.write_data),
                read.en.eq(self.read_enable & (self.read_address[bits:] == number)),
                read.addr.eq(self.read_address),
            ]
            words.append(read.data)
        last_read = self._register(self.read_clock, self.read_address[bits:])
        m.d.comb += self.read_data.eq(Array(words)[last_read])

    def _word_clocks(self) -> Iterator[Any]:
        """A write clocks the gates of the rows, and then those of one row's words."""
        write_clock = self._cells(CLOCK_GATE, self.clock, self.write_enable)
        bits = Shape(_WORDS_IN_A_ROW, 1).address_bits
        for at in range(self.shape.depth):
            if at % _WORDS_IN_A_ROW == 0:
                row_clock = self._cells(CLOCK_GATE, write_clock, self.write_address[bits:] == at >> bits)
            yield self._cells(CLOCK_GATE, row_clock, self.write_address == at)

    def _cells(self, kind: str, clock: Value, data: Value) -> Signal:
        out = Signal(len(data))
        for bit in range(len(data)):
            self.m.submodules += Instance(kind, i_clock=clock, i_data=data[bit], o_out=out[bit])
        return out

    def _register(self, clock: Value, data: Value) -> Signal:
        out = Signal(len(data))
        self.m.d[self._domain(clock)] += out.eq(data)
        return out

    def _domain(self, clock: Value) -> str:
        domain = ClockDomain(f"gated_{next(self._domains)}", reset_less=True)
        self.m.domains += domain
        self.m.d.comb += domain.clk.eq(clock)
        return str(domain.name)
