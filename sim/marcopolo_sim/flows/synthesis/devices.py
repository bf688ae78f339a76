"""The FPGAs that `marcopolo synth` can place and route."""

from typing import NamedTuple


class Device(NamedTuple):
    """`options` name the part to nextpnr. The capacities are what nextpnr reports for it."""

    title: str
    family: str
    options: tuple[str, ...]
    luts: int
    block_rams: int


DEVICES = {
    "up5k": Device("iCE40 UP5K", "ice40", ("--up5k", "--package", "sg48"), 5280, 30),
    "hx8k": Device("iCE40 HX8K", "ice40", ("--hx8k", "--package", "ct256"), 7680, 32),
    "ecp5-25k": Device("ECP5-25F, grade 6", "ecp5", ("--25k", "--package", "CABGA381", "--speed", "6"), 24288, 56),
    "ecp5-85k": Device("ECP5-85F, grade 6", "ecp5", ("--85k", "--package", "CABGA381", "--speed", "6"), 83640, 208),
}
