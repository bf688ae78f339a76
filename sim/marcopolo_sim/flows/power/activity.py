"""Counts the toggles of every net, and the accesses of every RAM, while a netlist runs.

Changes spread in waves, one gate a wave. Flip-flops and RAMs act once the clock has reached them all, as with a
balanced clock tree. So one run gives both the settled toggles and those with unit-delay glitches.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from marcopolo.compiled import Array, kernel, registers
from marcopolo_sim.flows.power.netlist import HIGH, LOW, Netlist, Ram

# What is counted of each RAM. Toggles are from one access to the next.
READS, WRITES, READ_MOVES, WRITE_ADDRESS_TOGGLES, WRITE_DATA_TOGGLES, STORED_TOGGLES, READ_DATA_TOGGLES = range(7)
GROUP_TOGGLES = 7  # of the word that a read's low address bits pick from each group of 4 words
READ_ADDRESS_TOGGLES = 8  # one count for each address bit, from here on
RAM_COUNTS = READ_ADDRESS_TOGGLES + 13

_GATE, _FLIP_FLOP, _RAM = range(3)
_GROUPED_WORDS = 128  # no deeper RAM is priced by its groups
_CLOCKS_BETWEEN_INTERRUPTS = 512
_NET = registers(
    value=np.int8,
    settled=np.int8,
    touched=np.int8,
    first_sink=np.int32,
    end_sink=np.int32,
    toggles=np.int64,
    with_glitches=np.int64,
    time_high=np.int64,
)
_NODE = registers(table=np.int64, output=np.int32, kind=np.int8, row=np.int8, queued=np.int8)
_SINK = registers(node=np.int32, mask=np.int32)
_RAM_STATE = registers(
    **dict.fromkeys(["first_pin", "first_word", "address_bits", "width"], np.int64),
    **dict.fromkeys(["read_address", "write_address", "write_data"], np.int64),
    counts=(np.int64, (RAM_COUNTS,)),
)
_LENGTHS = registers(**dict.fromkeys(["changed", "touched", "triggered"], np.int64))


class Node(NamedTuple):
    """A truth table. If `clocked`, it is looked up when the first input rises. A latch reads its own output."""

    table: int
    inputs: Sequence[int]
    output: int
    clocked: bool = False


@dataclass(frozen=True)
class Activity:
    """Arrays by net, and `ram_counts` by RAM. Time is in half clocks."""

    clocks: int
    toggles: Array
    with_glitches: Array
    time_high: Array
    ram_counts: Array

    def __add__(self, other: "Activity") -> "Activity":
        return Activity(**{name: count + getattr(other, name) for name, count in vars(self).items()})


class _Machine(NamedTuple):
    nets: Array
    nodes: Array
    sinks: Array
    rams: Array
    ram_pins: Array
    words: Array
    lengths: Array
    changed: Array  # nets that toggle in the next wave
    touched: Array  # nets that toggled since the last half clock
    queue: Array  # gates to look up in this wave
    triggered: Array  # flip-flops and RAMs whose clock has risen


class GateSimulator:
    """Runs `nodes` and the netlist's RAMs, which all start at zero. The input `clk` is the clock."""

    def __init__(self, netlist: Netlist, nodes: Sequence[Node], rams: Sequence[Ram] | None = None) -> None:
        self._netlist = netlist
        (self._clock,) = netlist.inputs["clk"]
        rams = netlist.rams if rams is None else rams
        # To the waves, a RAM is a node with only a clock. Its output is its own number.
        every = [*nodes, *(Node(0, [ram.clock], number) for number, ram in enumerate(rams))]
        packed = np.zeros(len(every), _NODE)
        packed["table"] = np.array([node.table for node in every], np.uint64).view(np.int64)
        packed["output"] = [node.output for node in every]
        packed["kind"] = [_FLIP_FLOP if node.clocked else _GATE for node in nodes] + [_RAM] * len(rams)
        pins = np.array([(net, at, 1 << k) for at, node in enumerate(every) for k, net in enumerate(node.inputs)])
        pins = pins[np.argsort(pins[:, 0], kind="stable")]
        sinks = np.zeros(len(pins), _SINK)
        sinks["node"], sinks["mask"] = pins[:, 1], pins[:, 2]
        nets = np.zeros(max(netlist.nets, 1 + max((node.output for node in nodes), default=0)), _NET)
        nets["first_sink"] = np.searchsorted(pins[:, 0], np.arange(len(nets)))
        nets["end_sink"] = np.searchsorted(pins[:, 0], np.arange(len(nets)), side="right")

        states = np.zeros(len(rams), _RAM_STATE)
        states["address_bits"] = [len(ram.read_address) for ram in rams]
        states["width"] = [ram.shape.width for ram in rams]
        ram_pins = [[*ram.inputs[1:], *ram.read_data] for ram in rams]
        states["first_pin"] = np.cumsum([0, *map(len, ram_pins)])[:-1]
        word_bounds = np.cumsum([0, *np.maximum(4, 1 << states["address_bits"])])
        states["first_word"] = word_bounds[:-1]
        self._machine = _Machine(
            nets,
            packed,
            sinks,
            states,
            np.array([net for group in ram_pins for net in group], np.int32),
            np.zeros(word_bounds[-1], np.int64),
            np.zeros(1, _LENGTHS),
            *(np.zeros(len(nets) + len(every), np.int32) for _ in range(4)),
        )
        raised = [HIGH, self._clock, *(node.output for node in nodes if node.table & 1 and not node.clocked)]
        self._machine.changed[: len(raised)] = raised
        self._machine.lengths["changed"] = len(raised)
        self.run({}, np.zeros((0, 0), np.int64), [])

    def run(self, inputs: Mapping[str, int], rows: Array, outputs: Sequence[str]) -> tuple[Array, Activity]:
        """Clock once for each row, whose columns `inputs` names. Outputs are as they were before each rising edge."""
        machine, netlist = self._machine, self._netlist
        driven = _port_bits({column: netlist.inputs[name] for name, column in inputs.items()})
        watched = _port_bits({column: netlist.outputs[name] for column, name in enumerate(outputs)})
        rows, seen = np.ascontiguousarray(rows, np.int64), np.zeros((len(rows), len(outputs)), np.int64)
        nets = machine.nets
        nets["toggles"] = nets["with_glitches"] = nets["time_high"] = machine.rams["counts"] = 0
        for first in range(0, max(1, len(rows)), _CLOCKS_BETWEEN_INTERRUPTS):
            last = min(len(rows), first + _CLOCKS_BETWEEN_INTERRUPTS)
            _run(machine, self._clock, driven, rows, watched, seen, first, last)
        time_high = nets["time_high"] + nets["settled"].astype(np.int64) * 2 * len(rows)
        counts = (nets["toggles"].copy(), nets["with_glitches"].copy(), time_high, machine.rams["counts"].copy())
        return seen, Activity(len(rows), *counts)

    def driven_share(self) -> float:
        """The share of the nets that something reads whose toggles come from the simulation."""
        machine = self._machine
        read = {*np.flatnonzero(machine.nets["end_sink"] > machine.nets["first_sink"]), *machine.ram_pins}
        driven = {LOW, HIGH, *machine.nodes["output"][machine.nodes["kind"] != _RAM]}
        driven.update(*self._netlist.inputs.values(), *(ram.read_data for ram in self._netlist.rams))
        return len(read & driven) / len(read)


def _port_bits(ports: Mapping[int, list[int]]) -> Array:
    bits = [(net, column, bit) for column, nets in ports.items() for bit, net in enumerate(nets)]
    return np.array(bits, np.int64).reshape(-1, 3)


@kernel
def _run(
    machine: _Machine, clock: int, driven: Array, rows: Array, watched: Array, seen: Array, first: int, last: int
) -> None:
    if first == 0:
        _drive(machine, driven, rows, 0)
        _settle(machine)
        _count(machine, 0)
        machine.lengths[0]["triggered"] = 0
    for at in range(first, last):
        _set(machine, clock, 0)
        _settle(machine)
        _count(machine, 2 * at + 1)
        for bit in range(len(watched)):
            seen[at, watched[bit, 1]] |= np.int64(machine.nets[watched[bit, 0]]["value"]) << watched[bit, 2]
        _set(machine, clock, 1)
        _settle(machine)
        _take_edge(machine)
        _drive(machine, driven, rows, at + 1)
        _settle(machine)
        _count(machine, 2 * at + 2)


@kernel
def _set(machine: _Machine, net: int, value: int) -> None:
    if machine.nets[net]["value"] != value:
        lengths = machine.lengths[0]
        machine.changed[lengths["changed"]] = net
        lengths["changed"] += 1


@kernel
def _drive(machine: _Machine, driven: Array, rows: Array, at: int) -> None:
    if at < len(rows):
        for bit in range(len(driven)):
            _set(machine, driven[bit, 0], int(rows[at, driven[bit, 1]]) >> int(driven[bit, 2]) & 1)


@kernel
def _settle(machine: _Machine) -> None:
    nets, nodes, sinks, lengths = machine.nets, machine.nodes, machine.sinks, machine.lengths[0]
    changed, queue, touched, triggered = machine.changed, machine.queue, machine.touched, machine.triggered
    changes, touches, triggers = lengths["changed"], lengths["touched"], lengths["triggered"]
    while changes:
        queued = 0
        for at in range(changes):
            net = nets[changed[at]]
            net["value"] ^= 1
            net["with_glitches"] += 1
            touched[touches] = changed[at]
            touches += 1 - int(net["touched"])
            net["touched"] = 1
            for pin in range(net["first_sink"], net["end_sink"]):
                sink = sinks[pin]
                node = nodes[sink["node"]]
                node["row"] ^= sink["mask"]
                if node["kind"] == _GATE:
                    queue[queued] = sink["node"]
                    queued += 1 - int(node["queued"])
                    node["queued"] = 1
                elif sink["mask"] == 1 and net["value"]:
                    triggered[triggers] = sink["node"]
                    triggers += 1
        changes = 0
        for at in range(queued):
            node = nodes[queue[at]]
            node["queued"] = 0
            changed[changes] = node["output"]
            changes += (node["table"] >> node["row"] & 1) ^ nets[node["output"]]["value"]
    lengths["changed"], lengths["touched"], lengths["triggered"] = 0, touches, triggers


@kernel
def _count(machine: _Machine, time: int) -> None:
    for at in range(machine.lengths[0]["touched"]):
        net = machine.nets[machine.touched[at]]
        net["toggles"] += net["value"] ^ net["settled"]
        net["time_high"] += time * (int(net["settled"]) - int(net["value"]))
        net["settled"], net["touched"] = net["value"], 0
    machine.lengths[0]["touched"] = 0


@kernel
def _take_edge(machine: _Machine) -> None:
    for at in range(machine.lengths[0]["triggered"]):
        node = machine.nodes[machine.triggered[at]]
        if node["kind"] == _RAM:
            _access(machine, machine.rams[node["output"]])
        else:
            _set(machine, node["output"], node["table"] >> node["row"] & 1)
    machine.lengths[0]["triggered"] = 0


@kernel
def _access(machine: _Machine, ram: np.void) -> None:
    enables, bits, width, counts = ram["first_pin"], ram["address_bits"], ram["width"], ram["counts"]
    addresses, data = enables + 2, enables + 2 + 2 * bits
    words, base = machine.words, ram["first_word"]
    if _bus(machine, enables + 1, 1):
        address, earlier = _bus(machine, addresses + bits, bits), ram["read_address"]
        counts[READS] += 1
        counts[READ_MOVES] += address != earlier
        for bit in range(bits):
            counts[READ_ADDRESS_TOGGLES + bit] += (address ^ earlier) >> bit & 1
        if (address ^ earlier) & 3:
            for group in range(base, base + min(1 << bits, _GROUPED_WORDS), 4):
                counts[GROUP_TOGGLES] += _ones(words[group + (address & 3)] ^ words[group + (earlier & 3)])
        counts[READ_DATA_TOGGLES] += _ones(words[base + address] ^ _bus(machine, data + width, width))
        for bit in range(width):
            _set(machine, machine.ram_pins[data + width + bit], words[base + address] >> bit & 1)
        ram["read_address"] = address
    if _bus(machine, enables, 1):
        address, word = _bus(machine, addresses, bits), _bus(machine, data, width)
        counts[WRITES] += 1
        counts[WRITE_ADDRESS_TOGGLES] += _ones(address ^ ram["write_address"])
        counts[WRITE_DATA_TOGGLES] += _ones(word ^ ram["write_data"])
        counts[STORED_TOGGLES] += _ones(word ^ words[base + address])
        ram["write_address"], ram["write_data"], words[base + address] = address, word, word


@kernel
def _bus(machine: _Machine, first_pin: int, width: int) -> int:
    value = 0
    for bit in range(width):
        value |= int(machine.nets[machine.ram_pins[first_pin + bit]]["value"]) << bit
    return value


@kernel
def _ones(word: int) -> int:
    count = 0
    while word:
        word &= word - 1
        count += 1
    return count
