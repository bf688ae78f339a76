"""The bank: each module's memories, and the order in which modules are replaced."""

from amaranth import Cat, Module, Signal
from amaranth.lib.wiring import Component, In, Out

from marcopolo.config import Config
from marcopolo_hw.core.bits import decode, gated
from marcopolo_hw.core.ram import Ram


class ModuleMemories(Component):
    """One RAM for each module, with shared addresses and an enable each. `words` follows `read` by a clock."""

    def __init__(self, modules: int, depth: int, width: int) -> None:
        self._depth, self._width = depth, width
        super().__init__(
            {
                "read": In(modules),
                "read_address": In(range(depth)),
                "words": Out(width).array(modules),
                "write": In(modules),
                "write_address": In(range(depth)),
                "write_data": In(width),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        for module, word in enumerate(self.words):
            m.submodules[f"module_{module}"] = ram = Ram(self._depth, self._width)
            m.d.comb += [
                ram.read.eq(self.read[module]),
                ram.read_address.eq(self.read_address),
                word.eq(ram.read_data),
                ram.write.eq(self.write[module]),
                ram.write_address.eq(self.write_address),
                ram.write_data.eq(self.write_data),
            ]
        return m


class Slots(Component):
    """Which slots are in use, and `spare`: the next free one, or else the least recently selected.

    `open` takes the spare slot. `mark` moves the module `recent` to the front of a queue whose tail is
    the spare. Free slots start at the back, the lowest last, so they need no logic of their own.
    """

    def __init__(self, config: Config) -> None:
        self._modules = config.modules
        super().__init__(
            {
                "open": In(1),
                "mark": In(1),
                "recent": In(config.module_bits),
                "used": Out(range(config.modules + 1)),
                "in_use": Out(config.modules),
                "full": Out(1),
                "spare": Out(config.modules),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        count = self._modules
        queue = [Signal.like(self.recent, init=count - 1 - place, name=f"queue_{place}") for place in range(count)]
        m.d.comb += [
            self.in_use.eq(Cat(self.used > module for module in range(count))),
            self.full.eq(self.in_use[-1]),
            self.spare.eq(decode(queue[-1], count)),
        ]
        with m.If(self.open & ~self.full):
            m.d.sync += self.used.eq(self.used + 1)

        found = gated(Cat(entry == self.recent for entry in queue), self.mark)
        for place, (entry, ahead) in enumerate(zip(queue, [self.recent, *queue], strict=False)):
            with m.If(found[place:].any()):
                m.d.sync += entry.eq(ahead)
        return m
