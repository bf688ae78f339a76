"""A table that remembers which keys are set, so that emptying or copying it costs only what it holds."""

from amaranth import Module, Mux, Signal
from amaranth.lib.wiring import Component, In, Out, Signature

from marcopolo_hw.core.bits import gated
from marcopolo_hw.core.ram import Ram

# Hold `run` until `finish`. With `erase`, the table is empty after `finish`, even without a run.
# With `sweep`, the walk visits every key, set or not: that is how RAMs are cleared after reset.
Walk = Signature({"run": Out(1), "erase": Out(1), "sweep": Out(1), "finish": Out(1)})


class Table(Component):
    """Values by key, zero for none, and a second RAM that lists the keys in use.

    `value` follows `read` by one clock and holds. Set `fresh` with `write` if the key had no value.

    A walk over n entries takes n + 2 clocks, or 1 if there are none; `done` marks the last. Each key
    shows first on `next_key`, in time to address other RAMs, and then on `item_key` with its `value`.
    """

    def __init__(self, depth: int, width: int) -> None:
        self._depth, self._width = depth, width
        key = range(depth)
        super().__init__(
            {
                "read": In(1),
                "read_key": In(key),
                "value": Out(width),
                "write": In(1),
                "write_key": In(key),
                "write_value": In(width),
                "fresh": In(1),
                "occupied": Out(1),
                "walk": In(Walk),
                "next_valid": Out(1),
                "next_key": Out(key),
                "item_valid": Out(1),
                "item_key": Out(key),
                "done": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.values = values = Ram(self._depth, self._width)
        m.submodules.keys = keys = Ram(self._depth, len(self.read_key))
        walk = self.walk
        count = Signal(range(self._depth + 1))
        fetched = Signal.like(count)
        fetch = Signal()
        reading = Signal()
        value_is_current = Signal()
        erasing = Signal()

        m.d.comb += [
            fetch.eq(walk.run & Mux(walk.sweep, fetched != self._depth, fetched != count)),
            keys.read.eq(fetch & ~walk.sweep),
            keys.read_address.eq(fetched),
            # The counter is already one ahead here, so a sweep starts at key 1 and ends at key 0.
            self.next_key.eq(Mux(walk.sweep, gated(fetched, fetched != self._depth), keys.read_data)),
            self.done.eq(Mux(self.occupied | walk.sweep, self.item_valid & ~self.next_valid, 1)),
        ]
        m.d.sync += [self.next_valid.eq(fetch), self.item_valid.eq(self.next_valid)]
        with m.If(self.next_valid):
            m.d.sync += self.item_key.eq(self.next_key)
        with m.If(fetch):
            m.d.sync += fetched.eq(fetched + 1)

        # An empty table is never read, which saves the energy and hides what the RAM held at power-up.
        m.d.comb += [
            reading.eq(self.read | self.next_valid),
            values.read.eq(reading & self.occupied),
            values.read_address.eq(Mux(self.next_valid, self.next_key, self.read_key)),
            self.value.eq(gated(values.read_data, value_is_current)),
        ]
        with m.If(reading):
            m.d.sync += value_is_current.eq(self.occupied)

        m.d.comb += [
            erasing.eq(self.item_valid & walk.erase),
            values.write.eq(self.write | erasing),
            values.write_address.eq(Mux(erasing, self.item_key, self.write_key)),
            values.write_data.eq(gated(self.write_value, ~erasing)),
            keys.write.eq(self.write & self.fresh),
            keys.write_address.eq(count),
            keys.write_data.eq(self.write_key),
        ]
        with m.If(keys.write):
            m.d.sync += [count.eq(count + 1), self.occupied.eq(1)]

        with m.If(walk.finish):
            m.d.sync += fetched.eq(0)
        # Nested in the condition above, this would hide the count's enable from clock gating.
        with m.If(walk.finish & walk.erase):
            m.d.sync += [count.eq(0), self.occupied.eq(0), value_is_current.eq(0)]
        return m
