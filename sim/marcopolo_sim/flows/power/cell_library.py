"""Derives a `Technology` from a Liberty library."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.interpolate import make_interp_spline

from marcopolo.compiled import Array
from marcopolo.errors import InputError
from marcopolo_sim.flows.power.liberty import Group, read_liberty, truth_table
from marcopolo_sim.flows.power.technology import BUFFER, INVERTER, MAX_INPUTS, Cell, Pin, Role, Technology

# Tables are sampled at these multiples of the smallest inverter's input, and at the slews that it gives there.
_FANOUTS = (1, 4, 16, 64)
_PREFIXES = {"f": 1e-15, "p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "": 1.0}
_SPECIAL = ("dont_use", "is_isolation_cell", "is_level_shifter", "always_on", "pad_cell", "is_macro_cell")
_IDENTIFIER = re.compile(r"[A-Za-z_]\w*", re.ASCII)


@dataclass(frozen=True)
class _Candidate:
    """A cell that the mapper could use."""

    group: Group
    role: Role
    inputs: list[Group]
    output: Group
    function: int = 0

    @property
    def job(self) -> tuple[Role, tuple[int, int]]:
        return self.role, (len(self.inputs), self.function)


def read_technology(path: Path) -> Technology:
    try:
        return derive_technology(read_liberty(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def derive_technology(library: Group) -> Technology:
    candidates = [candidate for cell in library.groups("cell") if (candidate := _recognise(cell))]
    if not any(any(candidate.output.groups("internal_power")) for candidate in candidates):
        raise InputError(f"the library {library.name} has no logic cells with internal_power tables")
    candidates.sort(key=lambda each: (each.group.number("area"), each.group.name))
    smallest = {candidate.job: candidate for candidate in reversed(candidates)}
    for logic, name in (INVERTER, "inverter"), (BUFFER, "buffer"):
        if ("gate", logic) not in smallest:
            raise InputError(f"the library {library.name} has no {name}")

    sampler = _Sampler(library, smallest["gate", INVERTER])
    cells = sorted(map(sampler.cell, smallest.values()), key=lambda cell: cell.name)
    buffers = [sampler.cell(candidate) for candidate in candidates if candidate.job == ("gate", BUFFER)]
    tree_buffer = replace(min(buffers, key=lambda cell: cell.area * cell.slew[-2]), role="tree_buffer")
    volts = library.number("nom_voltage") * sampler.volt
    technology = Technology(library.name, volts, sampler.slews, sampler.loads, [*cells, tree_buffer])
    technology.cell("flip_flop")
    technology.cell("latch")
    return technology


def _recognise(cell: Group) -> _Candidate | None:
    """Gates with one output, and rising-edge flip-flops, latches and clock gates with no further inputs."""
    pins = [replace(pin, name=name) for pin in cell.groups("pin") for name in re.split(r"[,\s]+", pin.name)]
    inputs = {pin.name: pin for pin in pins if pin.attributes.get("direction") == "input"}
    outputs = [pin for pin in pins if pin.attributes.get("direction") in ("output", "inout")]
    if (
        any(cell.attributes.get(mark) == "true" for mark in _SPECIAL)
        or not all(_IDENTIFIER.fullmatch(each.name) for each in [cell, *pins])
        or any(cell.groups("bus", "bundle"))
        or not (outputs and 1 <= len(inputs) <= MAX_INPUTS)
        or any("three_state" in pin.attributes for pin in outputs)
    ):
        return None

    def plain(group: Group, attribute: str) -> str:
        return group.attributes.get(attribute, "").strip("() ")

    if kind := cell.attributes.get("clock_gating_integrated_cell"):
        marks = "clock_gate_clock_pin", "clock_gate_enable_pin"
        ordered = [pin for mark in marks for pin in inputs.values() if pin.attributes.get(mark) == "true"]
        fits = kind == "latch_posedge" and len(ordered) == len(inputs) == 2
        return _Candidate(cell, "clock_gate", ordered, outputs[0]) if fits else None
    for state in cell.groups("ff", "latch"):
        controls = ("clocked_on", "next_state") if state.kind == "ff" else ("enable", "data_in")
        names = [plain(state, control) for control in controls]
        true_outputs = [pin for pin in outputs if plain(pin, "function") == state.name.split(",")[0].strip()]
        if sorted(names) != sorted(inputs) or not true_outputs:
            return None
        role: Role = "flip_flop" if state.kind == "ff" else "latch"
        return _Candidate(cell, role, [inputs[name] for name in names], true_outputs[0])
    if len(outputs) > 1 or "function" not in outputs[0].attributes or any(cell.groups("statetable")):
        return None
    function = truth_table(outputs[0].text("function"), list(inputs))
    # Of the wider gates only a four-way multiplexer, true in half its rows, earns its place.
    useful = len(inputs) <= 4 or (len(inputs), function.bit_count()) == (6, 32)
    return _Candidate(cell, "gate", list(inputs.values()), outputs[0], function) if useful else None


class _Sampler:
    """Reads a library's tables at a few slews and loads, and converts its units."""

    def __init__(self, library: Group, inverter: _Candidate) -> None:
        self.library = library
        self.templates = {each.name: each for each in library.groups("lu_table_template", "power_lut_template")}
        self.volt = _unit(library.attributes.get("voltage_unit", "1V"), "v")
        self.ns = _unit(library.attributes.get("time_unit", "1ns"), "s") / 1e-9
        self.pf = _unit(library.text("capacitive_load_unit"), "f") / 1e-12
        self.nw = _unit(library.text("leakage_power_unit"), "w") / 1e-9
        self.pj = self.pf * self.volt**2
        self.loads = _rounded(np.array(_FANOUTS) * self._capacitance(inverter.inputs[0]))
        # The inverter's slews depend a little on the slew that drives it, so they are found in two rounds.
        self.slews = [0.0] * len(_FANOUTS)
        for _ in range(2):
            self.slews = self._slew(inverter)
        if min(np.diff([0, *self.loads])) <= 0 or min(np.diff(self.slews)) <= 0:
            raise InputError(f"the inverter {inverter.group.name} needs a capacitance, and a slew that grows with load")

    def cell(self, candidate: _Candidate) -> Cell:
        group = candidate.group
        try:
            pins = [self._pin(pin, candidate.output) for pin in candidate.inputs]
            causes = pins if candidate.role == "gate" else pins[:1]
            for pin in causes:
                if not pin.output_energy:
                    raise InputError(f"it has no internal_power table from {pin.name} to {candidate.output.name}")
            area, leakage, slew = group.number("area"), self._leakage(group), self._slew(candidate)
        except InputError as error:
            raise InputError(f"cannot price the cell {group.name}: {error}") from None
        return Cell(group.name, candidate.role, area, leakage, pins, candidate.output.name, candidate.function, slew)

    def _pin(self, pin: Group, output: Group) -> Pin:
        own = list(pin.groups("internal_power"))
        arcs = [
            arc
            for arc in output.groups("internal_power")
            if pin.name in arc.attributes.get("related_pin", pin.name).split()
        ]
        energy = _rounded(self._energy(own)[:, 0]) if own else [0.0] * len(self.slews)
        return Pin(pin.name, self._capacitance(pin), energy, list(map(_rounded, self._energy(arcs))) if arcs else [])

    def _energy(self, groups: list[Group]) -> Array:
        """Supplies add up. The states that `when` tells apart are taken as equally likely."""
        by_supply: dict[str, list[Array]] = {}
        for group in groups:
            edges = [self._table(table) / 2 for table in group.groups("rise_power", "fall_power")]
            tables = edges or [self._table(table) for table in group.groups("power")]
            if not tables:
                raise InputError("an internal_power group holds no table")
            by_supply.setdefault(group.attributes.get("related_pg_pin", ""), []).append(np.sum(tables, axis=0))
        return np.sum([np.mean(states, axis=0) for states in by_supply.values()], axis=0) * self.pj

    def _slew(self, candidate: _Candidate) -> list[float]:
        arcs = candidate.output.groups("timing")
        tables = [self._table(table) for arc in arcs for table in arc.groups("rise_transition", "fall_transition")]
        if not tables:
            raise InputError(f"{candidate.group.name} has no transition tables")
        return _rounded(np.mean(tables, axis=0)[1] * self.ns)

    def _capacitance(self, pin: Group) -> float:
        return _rounded([pin.number("capacitance") * self.pf])[0]

    def _leakage(self, cell: Group) -> float:
        if "cell_leakage_power" in cell.attributes:
            return _rounded([cell.number("cell_leakage_power") * self.nw])[0]
        by_supply: dict[str, list[float]] = {}
        for state in cell.groups("leakage_power"):
            by_supply.setdefault(state.attributes.get("related_pg_pin", ""), []).append(state.number("value"))
        if by_supply:
            return _rounded([sum(map(fmean, by_supply.values())) * self.nw])[0]
        default = "default_cell_leakage_power"
        if default not in self.library.attributes or not self.library.number(default):
            raise InputError("it has no leakage figure")
        return _rounded([self.library.number(default) * self.nw])[0]

    def _table(self, table: Group) -> Array:
        """By slew and load. Values are interpolated linearly, and extrapolated past the table's ends."""
        if table.name != "scalar" and table.name not in self.templates:
            raise InputError(f"there is no table template {table.name}")
        given = {**self.templates.get(table.name, table).attributes, **table.attributes}
        table = replace(table, attributes=given)
        variables = [given[key] for key in ("variable_1", "variable_2", "variable_3") if key in given]
        indices = [table.numbers(f"index_{axis + 1}") for axis in range(len(variables))]
        values = np.array(table.numbers("values"))
        if values.size != np.prod([len(index) for index in indices]) or any(np.any(np.diff(i) <= 0) for i in indices):
            raise InputError(f"the values of a {table.kind} table do not match its rising indices")
        values = values.reshape([len(index) for index in indices])
        slews, loads = np.array(self.slews) / self.ns, np.array(self.loads) / self.pf
        positions = []
        for axis, (variable, index) in enumerate(zip(variables, indices, strict=True)):
            is_slew = "transition" in variable
            # A third variable is the load on another output, which stays unconnected.
            at = slews if is_slew else loads * (variable == "total_output_net_capacitance")
            if len(index) > 1:
                values = make_interp_spline(index, values, k=1, axis=axis)(at)
            steps = np.arange(len(at)) * (len(index) > 1)
            positions.append(steps[:, None] if is_slew else steps[None, :])
        return np.broadcast_to(values[tuple(positions)], (len(slews), len(loads)))


def _unit(text: str, symbol: str) -> float:
    found = re.fullmatch(rf"(\d+\.?\d*)[\s,]*([fpnum]?){symbol}", text.lower())
    if not found:
        raise InputError(f"{text!r} is not a unit that ends in {symbol.upper()}")
    return float(found[1]) * _PREFIXES[found[2]]


def _rounded(values: Array | list[float]) -> list[float]:
    return [float(f"{value:.4g}") for value in values]
