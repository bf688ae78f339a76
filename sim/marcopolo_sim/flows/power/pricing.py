"""The energy of a toggle, and area and leakage, for each instance of a netlist.

A toggle of a net costs ½CV² for its pins and wires, plus the internal energy of each input that it reaches
and of the output that drives it. An input's share goes to the cell that it belongs to.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from marcopolo.compiled import Array
from marcopolo_sim.flows.power.mapping import cells_of
from marcopolo_sim.flows.power.netlist import HIGH, Netlist
from marcopolo_sim.flows.power.technology import INVERTER, Cell, Technology


@dataclass(frozen=True)
class Assumptions:
    """What only a layout could tell."""

    wire_load: float = 0.5  # wire capacitance for each input on a net, in inputs of the smallest inverter
    max_fanout: int = 16  # a net with more inputs than this gets a tree of buffers
    max_clock_fanout: int = 16
    glitches: bool = False  # also count the toggles of a unit-delay simulation


class Energy(NamedTuple):
    """In pJ, for each instance and then each RAM. A RAM's is only that of the wires and buffers that lead to it."""

    clock: Array
    signals: Array


class Prices:
    """`area` and `leakage` are for each instance and then each RAM, and include buffers.

    `is_clock` marks the nets that reach a clock pin.
    """

    def __init__(self, netlist: Netlist, technology: Technology, assumptions: Assumptions) -> None:
        self._technology = technology
        cells = cells_of(netlist, technology)
        self._owners = len(cells) + len(netlist.rams)
        kinds = list({cell.name: cell for cell in cells}.values())
        kind_of = {cell.name: number for number, cell in enumerate(kinds)}
        first_pin = np.cumsum([1, *(len(cell.inputs) for cell in kinds)])
        # Pin type 0 is a RAM's input, which is priced with the RAM.
        pins = [
            (instance.pins[pin.name][0], owner, first_pin[kind_of[cell.name]] + k, k == 0 and cell.role != "gate")
            for owner, (instance, cell) in enumerate(zip(netlist.instances, cells, strict=True))
            for k, pin in enumerate(cell.inputs)
        ]
        for owner, ram in enumerate(netlist.rams, len(cells)):
            pins += [(net, owner, 0, k == 0) for k, net in enumerate(ram.inputs)]
        net, self._owner, pin_type, is_clock_pin = np.array([pin for pin in pins if pin[0] > HIGH]).T
        self._net = net
        self.is_clock = np.bincount(net, is_clock_pin, netlist.nets) > 0
        outputs = [instance.pins[cell.output][0] for instance, cell in zip(netlist.instances, cells, strict=True)]
        self._output = np.array([*outputs, *[0] * len(netlist.rams)])

        wire = assumptions.wire_load * technology.cell("gate", INVERTER).inputs[0].capacitance
        capacitance, own_energy, output_energy, influence = (
            table[pin_type] for table in _pin_tables(kinds, technology)
        )
        sinks = np.bincount(net, minlength=netlist.nets)
        load = np.bincount(net, capacitance + wire, netlist.nets)
        limit = np.where(self.is_clock, assumptions.max_clock_fanout, assumptions.max_fanout)
        buffers, buffer_energy, driven_load, buffered_slew = self._buffer_trees(sinks, load, limit, wire)

        # Ports and RAMs drive their nets with the slew of a lightly loaded inverter.
        slew = np.full(netlist.nets, technology.slews[0])
        slew_tables = np.array([cell.slew for cell in cells]).reshape(len(cells), len(technology.loads))
        slew[outputs] = (slew_tables * _weights(technology.loads, driven_load[outputs])).sum(axis=1)
        by_slew = _weights(technology.slews, np.where(buffers > 0, buffered_slew, slew)[net])
        by_load = _weights(technology.loads, driven_load[self._output[self._owner]])

        self._pin_energy = (capacitance + wire) * technology.volts**2 / 2 + (own_energy * by_slew).sum(axis=1)
        self._pin_energy += buffer_energy[net] / sinks[net]
        self._arc_energy = np.einsum("ps,psl,pl->p", by_slew, output_energy, by_load)
        self._influence = influence

        buffer, shares = technology.cell("tree_buffer"), self._by_owner(buffers[net] / sinks[net])
        padding = [0.0] * len(netlist.rams)
        self.area = np.array([*(cell.area for cell in cells), *padding]) + shares * buffer.area
        self.leakage = np.array([*(cell.leakage for cell in cells), *padding]) + shares * buffer.leakage

    def energy(self, toggles: Array) -> Energy:
        at_pins = toggles[self._net]
        # An output's toggles are put down to its inputs by how often each toggles and how often that matters.
        blame = at_pins * self._influence
        total_blame = self._by_owner(blame)
        per_toggle = self._by_owner(blame * self._arc_energy) / np.where(total_blame > 0, total_blame, 1)
        outputs, inputs = toggles[self._output] * per_toggle, at_pins * self._pin_energy
        clock = self._by_owner(inputs * self.is_clock[self._net]) + outputs * self.is_clock[self._output]
        return Energy(clock, self._by_owner(inputs) + outputs - clock)

    def _by_owner(self, by_pin: Array) -> Array:
        return np.bincount(self._owner, by_pin, self._owners)

    def _buffer_trees(self, sinks: Array, load: Array, limit: Array, wire: float) -> tuple[Array, Array, Array, Array]:
        """For each net: its buffers, their energy for a toggle, the load left on the driver, and the leaves' slew."""
        technology = self._technology
        buffer = technology.cell("tree_buffer")
        (pin,) = buffer.inputs
        buffers, energy, slew = np.zeros(len(sinks)), np.zeros(len(sinks)), np.zeros(len(sinks))
        sinks, load = sinks.copy(), load.copy()
        while (over := sinks > limit).any():
            level = np.ceil(sinks[over] / limit[over])
            by_load = _weights(technology.loads, load[over] / level)
            slew[over] = np.where(buffers[over] > 0, slew[over], by_load @ buffer.slew)
            switching = (pin.capacitance + wire) * technology.volts**2 / 2
            energy[over] += level * (switching + pin.energy[1] + by_load @ pin.output_energy[1])
            buffers[over] += level
            sinks[over], load[over] = level, level * (pin.capacitance + wire)
        return buffers, energy, load, slew


def _pin_tables(kinds: list[Cell], technology: Technology) -> list[Array]:
    """By pin type: capacitance, own energy, the output's energy, and the share of states in which the pin matters."""
    nothing = np.zeros((len(technology.slews), len(technology.loads)))
    rows = [(0.0, nothing[:, 0], nothing, 0.0)]
    for cell in kinds:
        for k, pin in enumerate(cell.inputs):
            states = range(1 << len(cell.inputs))
            flips = np.mean([(cell.function >> state ^ cell.function >> (state ^ 1 << k)) & 1 for state in states])
            influence = float(flips) if cell.role == "gate" else float(k == 0)
            rows.append((pin.capacitance, np.array(pin.energy), np.array(pin.output_energy or nothing), influence))
    return [np.array(column) for column in zip(*rows, strict=True)]


def _weights(grid: list[float], points: Array) -> Array:
    """For each point, the weight of each grid value in a linear interpolation or extrapolation."""
    knots = np.array(grid)
    left = np.clip(np.searchsorted(knots, points) - 1, 0, len(knots) - 2)
    share = ((points - knots[left]) / (knots[left + 1] - knots[left]))[:, None]
    one_hot = np.eye(len(knots))
    return one_hot[left] * (1 - share) + one_hot[left + 1] * share
