"""What the estimator knows of a cell library. Its units are pJ, pF, ns, nW and the library's own for area."""

import json
from dataclasses import asdict, dataclass
from functools import cache
from importlib import resources
from typing import Literal

from marcopolo.errors import InputError

FORMAT = 1
MAX_INPUTS = 6  # so that a truth table fits in a machine word
INVERTER, BUFFER, AND = (1, 0b01), (1, 0b10), (2, 0b1000)

Role = Literal["gate", "flip_flop", "latch", "clock_gate", "tree_buffer"]
# How a RAM made of cells picks a word: as synthesis infers it, or by a decoder and AND-OR gates.
ReadPath = Literal["mux-tree", "one-hot"]


@dataclass(frozen=True)
class Pin:
    """An input. Its energies are inside the cell, and are the mean of a rise and a fall."""

    name: str
    capacitance: float
    energy: list[float]  # for each toggle of this pin, by its slew
    output_energy: list[list[float]]  # for each output toggle that it causes, by its slew and the load; or empty


@dataclass(frozen=True)
class Cell:
    """A cell with state has the clock as its first input, and data or the enable as its second."""

    name: str
    role: Role
    area: float
    leakage: float
    inputs: list[Pin]
    output: str
    function: int  # the truth table of a gate
    slew: list[float]  # of the output, by the load

    @property
    def logic(self) -> tuple[int, int]:
        return len(self.inputs), self.function


@dataclass(frozen=True, eq=False)
class Technology:
    """The smallest cell for each job. Every table is sampled at `slews` and `loads`."""

    name: str
    volts: float
    slews: list[float]
    loads: list[float]
    cells: list[Cell]
    credit: str = ""

    def find(self, role: Role, logic: tuple[int, int] | None = None) -> Cell | None:
        return next((cell for cell in self.cells if cell.role == role and logic in (None, cell.logic)), None)

    def cell(self, role: Role, logic: tuple[int, int] | None = None) -> Cell:
        found = self.find(role, logic)
        if found is None:
            name = {INVERTER: "inverter", BUFFER: "buffer", AND: "AND gate", None: f"plain {role}"}[logic]
            raise InputError(f"the library {self.name} has no {name.replace('_', ' ')}")
        return found

    def to_json(self) -> str:
        """One cell a line."""
        fields = {"format": FORMAT, **asdict(self)}
        cells = ",\n".join(map(json.dumps, fields.pop("cells")))
        return f'{json.dumps(fields)[:-1]}, "cells": [\n{cells}\n]}}\n'


@cache
def built_in_technology() -> Technology:
    """Figures that `cell_library.read_technology` derived from SkyWater's sky130_fd_sc_hd."""
    fields = json.loads(resources.files(__package__).joinpath("sky130.json").read_bytes())
    del fields["format"]
    cells = [Cell(**{**cell, "inputs": [Pin(**pin) for pin in cell["inputs"]]}) for cell in fields.pop("cells")]
    return Technology(**fields, cells=cells)
