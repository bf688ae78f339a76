"""Maps a design to a technology's cells, with clock gating, and gives each cell's behaviour."""

import json
from itertools import count
from pathlib import Path

from marcopolo.errors import InputError
from marcopolo_sim.flows.power.activity import Node
from marcopolo_sim.flows.power.clock_gating import CLOCK_GATE, MIN_GATED, add_shared_gates
from marcopolo_sim.flows.power.liberty import truth_table
from marcopolo_sim.flows.power.netlist import Modules, Netlist
from marcopolo_sim.flows.power.technology import AND, INVERTER, Cell, Technology
from marcopolo_sim.flows.yosys import run_yosys

# A cell that a design may ask for by name, with the ports `clock`, `data` and `out`.
LATCH = "generic_latch"

# A register with a reset and an enable is gated by either, so its reset first moves under its enable.
_GATE_CLOCKS = f"""
    hierarchy -top {{top}}
    proc
    flatten -noscopeinfo {{top}} %n
    hierarchy -top {{top}}
    setattr -unset init
    opt -nodffe -nosdff
    opt
    memory_dff
    memory_collect
    wreduce t:$mem* %n
    alumacc
    opt -fine
    techmap
    opt
    dfflegalize -cell $_DFF_P_ x -cell $_SDFFCE_PP?P_ x -cell $_DFFE_PP_ x t:$_SDFFE_* t:$_SDFFCE_*
    dfflegalize -cell $_DFF_P_ x -cell $_DFFE_PP_ x
    opt_merge
    opt_clean
    clockgate -pos {CLOCK_GATE} data:clock:out -min_net_size {MIN_GATED}
    dfflegalize -cell $_DFF_P_ x
    write_json netlist.json
"""
_MAP_FOR_AREA = """
    read_verilog -lib cells.v
    read_json gated.json
    techmap
    techmap -map generic.v
    abc -genlib cells.genlib -script +strash;&get,-n;&nf,-R,10000,-C,32;&put
    opt_clean
    rename -enumerate
    write_json netlist.json
    write_verilog -noattr -noexpr netlist.v
"""


def map_design(file: str, text: str, top: str, technology: Technology) -> Path:
    """Map Verilog, or RTLIL if `file` ends in `.il`. The folder returned holds `netlist.json` and `netlist.v`.

    RAMs stay whole. So do the top module's own submodules, to which energy is put down.
    """
    declarations = "".join(
        f"(* blackbox *) module {name} (input clock, data, output out); endmodule\n" for name in (CLOCK_GATE, LATCH)
    )
    script = f"read_verilog generic.v; read_{'rtlil' if file.endswith('.il') else 'verilog'} {file}"
    modules = read_modules(
        run_yosys("gated", {file: text, "generic.v": declarations}, script + _GATE_CLOCKS.format(top=top))
    )
    for module in modules.values():
        add_shared_gates(module)
    sources = {
        "gated.json": json.dumps({"modules": modules}),
        "cells.v": "".join({cell.name: _declaration(cell) for cell in technology.cells}.values()),
        "cells.genlib": _genlib(technology),
        "generic.v": _generic_cells(technology),
    }
    return run_yosys("cells", sources, _MAP_FOR_AREA)


def read_modules(folder: Path) -> Modules:
    modules: Modules = json.loads((folder / "netlist.json").read_bytes())["modules"]
    return modules


def cells_of(netlist: Netlist, technology: Technology) -> list[Cell]:
    """The cell of each instance."""
    by_name = {cell.name: cell for cell in reversed(technology.cells)}
    if unknown := sorted({instance.kind for instance in netlist.instances} - by_name.keys()):
        raise InputError(f"cannot price {', '.join(unknown)}: no such cell is known in {technology.name}")
    return [by_name[instance.kind] for instance in netlist.instances]


def behaviour(netlist: Netlist, technology: Technology) -> list[Node]:
    order = "clock", "data", "out"
    follow, open_high, open_low = (
        truth_table(function, order) for function in ("data", "clock data + !clock out", "!clock data + clock out")
    )
    nodes, hidden_nets = [], count(netlist.nets)
    for instance, cell in zip(netlist.instances, cells_of(netlist, technology), strict=True):
        inputs, (output,) = [instance.pins[pin.name][0] for pin in cell.inputs], instance.pins[cell.output]
        if cell.role == "flip_flop":
            nodes.append(Node(follow, inputs, output, clocked=True))
        elif cell.role == "latch":
            nodes.append(Node(open_high, [*inputs, output], output))
        elif cell.role == "clock_gate":
            enabled = next(hidden_nets)
            nodes += [Node(open_low, [*inputs, enabled], enabled), Node(AND[1], [inputs[0], enabled], output)]
        else:
            nodes.append(Node(cell.function, inputs, output))
    return nodes


def _declaration(cell: Cell) -> str:
    inputs = "".join(f"input \\{pin.name} , " for pin in cell.inputs)
    return f"module \\{cell.name} ({inputs}output \\{cell.output} ); endmodule\n"


def _genlib(technology: Technology) -> str:
    """The gates, in the format that ABC reads."""
    lines = ["GATE _const0_ 0 z=CONST0;", "GATE _const1_ 0 z=CONST1;"]
    for cell in technology.cells:
        if cell.role == "gate":
            rows = [row for row in range(1 << len(cell.inputs)) if cell.function >> row & 1]
            terms = ("*".join("!"[row >> k & 1 :] + pin.name for k, pin in enumerate(cell.inputs)) for row in rows)
            lines.append(f"GATE {cell.name} {cell.area} {cell.output}={'+'.join(terms)}; PIN * UNKNOWN 1 999 1 0 1 0")
    return "\n".join(lines) + "\n"


def _generic_cells(technology: Technology) -> str:
    """A library with no clock gate gets one made of an inverter, a latch and an AND gate."""

    def use(cell: Cell, *nets: str, name: str = "_TECHMAP_REPLACE_") -> str:
        pins = [*(pin.name for pin in cell.inputs), cell.output]
        connections = ", ".join(f".\\{pin} ({net})" for pin, net in zip(pins, nets, strict=True))
        return f"\\{cell.name} {name} ({connections});"

    ports = "clock", "data", "out"
    latch, flip_flop = technology.cell("latch"), technology.cell("flip_flop")
    if integrated := technology.find("clock_gate"):
        clock_gate = use(integrated, *ports)
    else:
        clock_gate = f"""wire low, enabled;
            {use(technology.cell("gate", INVERTER), "clock", "low", name="inverter")}
            {use(latch, "low", "data", "enabled", name="latch")}
            {use(technology.cell("gate", AND), "clock", "enabled", "out")}"""
    bodies = {CLOCK_GATE: clock_gate, LATCH: use(latch, *ports)}
    modules = [f"module {name} (input clock, data, output out); {body} endmodule" for name, body in bodies.items()]
    inferred = f"module inferred (input C, D, output Q); {use(flip_flop, 'C', 'D', 'Q')} endmodule"
    return "\n".join([*modules, f'(* techmap_celltype = "$_DFF_P_" *) {inferred}'])
