"""The core behind the bus that was asked for."""

from amaranth.lib import wiring

from marcopolo.config import Config
from marcopolo.errors import require_choice
from marcopolo_hw.bus import BUSES
from marcopolo_hw.bus.axi_lite import AxiLite
from marcopolo_hw.bus.register_file import RegisterFile
from marcopolo_hw.bus.serial_line import MIN_CLOCKS_PER_BIT
from marcopolo_hw.bus.uart import Uart
from marcopolo_hw.bus.wishbone import Wishbone
from marcopolo_hw.core.build import build_core


def build_top(config: Config, bus: str, *, divisor: int = MIN_CLOCKS_PER_BIT) -> wiring.Component:
    """`divisor` is the UART's clocks per bit."""
    require_choice("bus", bus, BUSES)
    core = build_core(config)
    if bus == "stream":
        return core
    registers = RegisterFile(config, core)
    if bus == "uart":
        return Uart(registers, divisor)
    return Wishbone(registers) if bus == "wishbone" else AxiLite(registers)
