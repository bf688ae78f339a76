"""Clock gates above clock gates, so that an idle block costs one gate and not one for each register and RAM."""

from itertools import count
from typing import Any

from marcopolo_sim.flows.power.netlist import MEMORY_CELL

# A cell that a design may also ask for by name, with the ports `clock`, `data` and `out`.
CLOCK_GATE = "generic_clock_gate"
# A clock gate takes about as much energy as one flip-flop's clock, and as much area as two enable multiplexers.
MIN_GATED = 3
_MAX_UNDER_ONE_GATE = 6

_CLOCK_PINS = {CLOCK_GATE: ("clock",), MEMORY_CELL: ("WR_CLK", "RD_CLK")}
_ENABLE_PINS = {CLOCK_GATE: ("data",), MEMORY_CELL: ("WR_EN", "RD_EN")}


def add_shared_gates(module: dict[str, Any]) -> None:
    """Put the gates and RAMs on the `clk` of a Yosys JSON module under a tree of gates that open when any needs to."""
    cells, clock = module["cells"], module["ports"].get("clk", {}).get("bits")
    used = [bit for wire in module["netnames"].values() for bit in wire["bits"] if isinstance(bit, int)]
    new_nets = count(max(used, default=1) + 1)

    def share(group: list[Any]) -> Any:
        wanted, gated = next(new_nets), next(new_nets)
        enables = [cell["connections"][pin][0] for cell in group for pin in _ENABLE_PINS[cell["type"]]]
        for cell in group:
            cell["connections"].update(dict.fromkeys(_CLOCK_PINS[cell["type"]], (gated,)))
        widths = {"A_SIGNED": 0, "A_WIDTH": len(enables), "Y_WIDTH": 1}
        cells[f"$any{wanted}"] = {
            "type": "$reduce_or",
            "parameters": widths,
            "connections": {"A": enables, "Y": [wanted]},
        }
        cells[f"$gate{gated}"] = {"type": CLOCK_GATE, "connections": {"clock": clock, "data": [wanted], "out": [gated]}}
        return cells[f"$gate{gated}"]

    # Shorter names first keeps numbered modules in order, so that empty slots share their gates.
    level = [
        cell
        for _, cell in sorted(cells.items(), key=lambda item: (len(item[0]), item[0]))
        if cell["type"] in _CLOCK_PINS and cell["connections"][_CLOCK_PINS[cell["type"]][0]] == clock
    ]
    while len(level) > MIN_GATED:
        groups = -(-len(level) // _MAX_UNDER_ONE_GATE)
        level = [share(level[len(level) * at // groups : len(level) * (at + 1) // groups]) for at in range(groups)]
