"""One design's energy and area, from its netlist and its activity."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from marcopolo.compiled import Array
from marcopolo_sim.flows.power.activity import READS, WRITES, Activity
from marcopolo_sim.flows.power.cell_ram import BANK_DEPTH, cell_ram
from marcopolo_sim.flows.power.memories import RamPrice, Srams, cell_ram_price, usage
from marcopolo_sim.flows.power.netlist import Modules, Netlist, Shape, link
from marcopolo_sim.flows.power.pricing import Assumptions, Prices
from marcopolo_sim.flows.power.technology import ReadPath, Technology
from marcopolo_sim.flows.power.workload import Recording

TOP_BLOCK = "control"


@dataclass(frozen=True)
class Method:
    """How a netlist is built and priced. With `flat`, RAMs are simulated as gates too."""

    technology: Technology
    assumptions: Assumptions = field(default_factory=Assumptions)
    read_path: ReadPath = "mux-tree"
    srams: Srams | None = None
    flat: bool = False

    def link(self, modules: Modules) -> Netlist:
        def expand(shape: Shape) -> Modules | None:
            as_gates = self.flat or shape.depth > BANK_DEPTH
            return cell_ram(shape, self.technology, self.read_path) if as_gates and not self.srams else None

        return link(modules, expand)

    def ram_price(self, shape: Shape) -> RamPrice:
        if self.srams:
            return self.srams.price(shape)
        return cell_ram_price(shape, self.technology, self.read_path, self.assumptions)


class Block(NamedTuple):
    pj_per_step: float
    area_um2: float


@dataclass(frozen=True)
class Estimate:
    """Energies are dynamic, and for one step. `memory_pj` includes the clock gates and the wires of the RAMs."""

    clock_pj: float
    logic_pj: float
    memory_pj: float
    idle_pj_per_clock: float
    leakage_nw: float
    area_um2: float
    memory_area_um2: float
    clocks_per_step: float
    reads_per_step: float | None  # not counted in a flat netlist
    writes_per_step: float | None
    blocks: dict[str, Block]

    @property
    def pj_per_step(self) -> float:
        return self.clock_pj + self.logic_pj + self.memory_pj

    def leakage_pj(self, step_rate: float) -> float:
        return self.leakage_nw * 1e3 / step_rate

    def total_pj(self, step_rate: float, clock_mhz: float | None = None) -> float:
        """A step with its leakage and its wait for the next. With no `clock_mhz`, the clock stops meanwhile."""
        waiting = 0.0 if clock_mhz is None else max(0.0, clock_mhz * 1e6 / step_rate - self.clocks_per_step)
        return self.pj_per_step + waiting * self.idle_pj_per_clock + self.leakage_pj(step_rate)

    def milliwatts(self, step_rate: float, clock_mhz: float | None = None) -> float:
        return self.total_pj(step_rate, clock_mhz) * step_rate * 1e-9


def estimate(netlist: Netlist, recording: Recording, steps: int, method: Method) -> Estimate:
    prices = Prices(netlist, method.technology, method.assumptions)
    ram_prices = [method.ram_price(ram.shape) for ram in netlist.rams]

    def with_rams(figures: Array, of_rams: list[Any]) -> Array:
        return figures + np.concatenate([np.zeros(len(netlist.instances)), of_rams])

    def energies(activity: Activity) -> tuple[Array, Array]:
        toggles = activity.with_glitches if method.assumptions.glitches else activity.toggles
        clock, signals = prices.energy(toggles)
        rams = zip(netlist.rams, activity.ram_counts, ram_prices, strict=True)
        return clock, with_rams(signals, [usage(ram, counts, toggles) @ price.per_use for ram, counts, price in rams])

    clock, signals = (energy / steps for energy in energies(recording.working))
    area = with_rams(prices.area, [price.area for price in ram_prices])
    in_memory = np.array([*(instance.in_memory for instance in netlist.instances), *(True for _ in netlist.rams)])
    paths = [*(instance.path for instance in netlist.instances), *(ram.path for ram in netlist.rams)]
    blocks = np.array([path[0] if len(path) > 1 else TOP_BLOCK for path in paths])
    accesses = recording.working.ram_counts.sum(axis=0) / steps
    return Estimate(
        clock_pj=float(clock[~in_memory].sum()),
        logic_pj=float(signals[~in_memory].sum()),
        memory_pj=float((clock + signals)[in_memory].sum()),
        idle_pj_per_clock=float(np.sum(energies(recording.idle)) / recording.idle.clocks),
        leakage_nw=float(prices.leakage.sum() + sum(price.leakage for price in ram_prices)),
        area_um2=float(area.sum()),
        memory_area_um2=float(area[in_memory].sum()),
        clocks_per_step=recording.working.clocks / steps,
        reads_per_step=None if method.flat else float(accesses[READS]),
        writes_per_step=None if method.flat else float(accesses[WRITES]),
        blocks={
            str(name): Block(float((clock + signals)[blocks == name].sum()), float(area[blocks == name].sum()))
            for name in np.unique(blocks)
        },
    )


def ram_shapes(netlist: Netlist) -> Counter[Shape]:
    return Counter(ram.shape for ram in netlist.rams)
