"""Activity in an iCE40 netlist. It gives counts and no watts: those need the vendor's own coefficients."""

import re
from collections.abc import Callable
from itertools import count
from typing import NamedTuple

import numpy as np

from marcopolo.errors import InputError
from marcopolo_sim.flows.power.activity import READS, WRITES, Activity, GateSimulator, Node
from marcopolo_sim.flows.power.liberty import truth_table
from marcopolo_sim.flows.power.netlist import LOW, Instance, Netlist, Ram, Shape, link
from marcopolo_sim.flows.power.technology import AND
from marcopolo_sim.flows.synthesis.families import Synthesis

_CARRY = truth_table("I0 I1 + CI (I0 + I1)", ["I0", "I1", "CI"])
# The data pins that a block RAM uses in each mode: 256×16, 512×8, 1024×4 and 2048×2.
_DATA_PINS = (slice(0, 16), slice(0, 16, 2), slice(1, 16, 4), slice(3, 16, 8))


class FpgaActivity(NamedTuple):
    """For one step. Toggles leave out the clock."""

    block_ram_reads: float
    block_ram_writes: float
    net_toggles: float


class Ice40Circuit:
    def __init__(self, synthesis: Synthesis) -> None:
        self.netlist: Netlist = link({synthesis.top: synthesis.module()})
        hidden_nets = count(self.netlist.nets)
        nodes: list[Node] = []

        def add_gate(table: int, *inputs: int) -> int:
            nodes.append(Node(table, inputs, next(hidden_nets)))
            return nodes[-1].output

        for instance in self.netlist.instances:
            if instance.kind == "SB_RAM40_4K":
                self.netlist.rams.append(_block_ram(instance, add_gate))
            else:
                nodes.append(_logic(instance))
        self.simulator = GateSimulator(self.netlist, nodes)

    def per_step(self, activity: Activity, steps: int) -> FpgaActivity:
        toggles = np.delete(activity.toggles[: self.netlist.nets], self.netlist.inputs["clk"])
        reads, writes = activity.ram_counts[:, [READS, WRITES]].sum(axis=0)
        return FpgaActivity(float(reads / steps), float(writes / steps), float(toggles.sum() / steps))


def _logic(instance: Instance) -> Node:
    pins = {name: nets[0] for name, nets in instance.pins.items()}
    if instance.kind == "SB_LUT4":
        return Node(int(instance.parameters["LUT_INIT"], 2), [pins.get(f"I{k}", LOW) for k in range(4)], pins["O"])
    if instance.kind == "SB_CARRY":
        return Node(_CARRY, [pins["I0"], pins["I1"], pins["CI"]], pins["CO"])
    if not re.fullmatch("SB_DFFE?(SR|SS)?", instance.kind):
        raise InputError(f"cannot simulate the iCE40 cell {instance.kind}")
    function = "D !R" if "R" in pins else "D + S" if "S" in pins else "D"
    if "E" in pins:
        function = f"E ({function}) + !E Q"
    order = [name for name in "CDERSQ" if name in pins]
    return Node(truth_table(function, order), [pins[name] for name in order], pins["Q"], clocked=True)


def _block_ram(instance: Instance, add_gate: Callable[..., int]) -> Ram:
    """The mask is left out: the core writes whole words, and the check against the model would show otherwise."""
    pins = instance.pins
    mode, write_mode = (int(instance.parameters[name], 2) for name in ("READ_MODE", "WRITE_MODE"))
    if mode != write_mode:
        raise InputError("cannot simulate a block RAM whose ports have different widths")
    write, read = (add_gate(AND[1], *pins[f"{port}CLKE"], *pins[f"{port}E"]) for port in "WR")
    addresses = [pins[name][: 8 + mode] for name in ("WADDR", "RADDR")]
    data = [pins[name][_DATA_PINS[mode]] for name in ("WDATA", "RDATA")]
    return Ram(instance.path, Shape(256 << mode, 16 >> mode), pins["RCLK"][0], write, read, *addresses, *data)
