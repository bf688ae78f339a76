"""Switching activity in SAIF, which vendors' power tools read."""

import re
from collections.abc import Iterator
from itertools import groupby

from marcopolo_sim.flows.power.activity import Activity
from marcopolo_sim.flows.power.netlist import Netlist, Path


def saif_text(netlist: Netlist, activity: Activity, top: str, clock_mhz: float) -> str:
    """Settled toggles and times, for every named net under the instance `top`."""
    half_period = max(1, round(1e6 / clock_mhz / 2))
    duration = 2 * activity.clocks * half_period

    def instance(path: Path, wires: list[Path]) -> Iterator[str]:
        indent = "  " * len(path)
        yield f"{indent}(INSTANCE {_escaped(path[-1] if path else top)}"
        yield f"{indent}  (NET"
        for wire in (wire for wire in wires if len(wire) == len(path) + 1):
            nets = netlist.wires[wire]
            for bit, net in enumerate(nets):
                name = _escaped(f"{wire[-1]}[{bit}]" if len(nets) > 1 else wire[-1])
                high = activity.time_high[net] * half_period
                times = f"(T0 {duration - high}) (T1 {high}) (TX 0)"
                yield f"{indent}    ({name} {times} (TC {activity.toggles[net]}) (IG 0))"
        yield f"{indent}  )"
        deeper = (wire for wire in wires if len(wire) > len(path) + 1)
        for inner, group in groupby(deeper, key=lambda wire: wire[: len(path) + 1]):
            yield from instance(inner, list(group))
        yield f"{indent})"

    header = [
        "(SAIFILE",
        '(SAIFVERSION "2.0")',
        '(DIRECTION "backward")',
        f'(DESIGN "{top}")',
        '(PROGRAM_NAME "marcopolo")',
        "(DIVIDER / )",
        "(TIMESCALE 1 ps)",
        f"(DURATION {duration})",
    ]
    return "\n".join([*header, *instance((), sorted(netlist.wires)), ")\n"])


def _escaped(name: str) -> str:
    return re.sub(r"\W", r"\\\g<0>", name)
