"""A flat netlist of cells and RAMs, linked from modules in Yosys's JSON format."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Modules = Mapping[str, Any]
Path = tuple[str, ...]

LOW, HIGH = 0, 1
MEMORY_CELL = "$mem_v2"


class Shape(NamedTuple):
    depth: int
    width: int

    @property
    def address_bits(self) -> int:
        return max(1, (self.depth - 1).bit_length())

    def __str__(self) -> str:
        return f"{self.depth}×{self.width}"


class Instance(NamedTuple):
    path: Path
    kind: str
    pins: Mapping[str, list[int]]
    parameters: Mapping[str, str]
    in_memory: bool


class Ram(NamedTuple):
    """One write port and one read port. The read port keeps its data while it is disabled."""

    path: Path
    shape: Shape
    clock: int
    write_enable: int
    read_enable: int
    write_address: list[int]
    read_address: list[int]
    write_data: list[int]
    read_data: list[int]

    @property
    def inputs(self) -> list[int]:
        controls = [self.clock, self.write_enable, self.read_enable]
        return [*controls, *self.write_address, *self.read_address, *self.write_data]


@dataclass
class Netlist:
    """Nets are numbers below `nets`. `wires` gives them their names, by path."""

    nets: int = HIGH + 1
    inputs: dict[str, list[int]] = field(default_factory=dict)
    outputs: dict[str, list[int]] = field(default_factory=dict)
    instances: list[Instance] = field(default_factory=list)
    rams: list[Ram] = field(default_factory=list)
    wires: dict[Path, list[int]] = field(default_factory=dict)


def link(modules: Modules, expand: Callable[[Shape], Modules | None] = lambda shape: None) -> Netlist:
    """Flatten the top module. `expand` may give a circuit to take a RAM's place, with ports named as in `Ram`."""
    netlist = Netlist()
    joined: dict[int, int] = {}

    def root(net: int) -> int:
        while net in joined:
            net = joined[net]
        return net

    def place(modules: Modules, module: Any, path: Path, outside: Mapping[str, list[int]], in_memory: bool) -> None:
        local: dict[int | str, int] = {"0": LOW, "1": HIGH, "x": LOW, "z": LOW}

        def nets(bits: Sequence[int | str]) -> list[int]:
            for bit in bits:
                if bit not in local:
                    local[bit], netlist.nets = netlist.nets, netlist.nets + 1
            return [local[bit] for bit in bits]

        for name, port in module["ports"].items():
            if not path:
                (netlist.inputs if port["direction"] == "input" else netlist.outputs)[name] = nets(port["bits"])
            for bit, outer in zip(port["bits"], outside.get(name, ()), strict=False):
                low, high = sorted((root(local.setdefault(bit, outer)), root(outer)))
                if low != high:
                    joined[high] = low
        for name, cell in module["cells"].items():
            pins = {pin: nets(bits) for pin, bits in cell["connections"].items()}
            kind, inner = cell["type"], (*path, *name.split("."))
            if kind == MEMORY_CELL:
                shape = Shape(int(cell["parameters"]["SIZE"], 2), int(cell["parameters"]["WIDTH"], 2))
                pins = _ram_pins(pins, cell["parameters"], inner)
                if circuit := expand(shape):
                    place(circuit, top_module(circuit), inner, pins, True)
                    continue
            if kind in modules and "blackbox" not in modules[kind]["attributes"]:
                place(modules, modules[kind], inner, pins, in_memory)
            else:
                netlist.instances.append(Instance(inner, kind, pins, cell["parameters"], in_memory))
        if not in_memory:
            named = {name: wire["bits"] for name, wire in module["netnames"].items() if not wire["hide_name"]}
            netlist.wires.update({(*path, name): nets(bits) for name, bits in named.items()})

    place(modules, top_module(modules), (), {}, False)
    named: list[Mapping[Any, list[int]]] = [netlist.inputs, netlist.outputs, netlist.wires]
    for groups in named + [instance.pins for instance in netlist.instances]:
        for group in groups.values():
            group[:] = map(root, group)
    netlist.rams = [_ram(instance) for instance in netlist.instances if instance.kind == MEMORY_CELL]
    netlist.instances = [instance for instance in netlist.instances if instance.kind != MEMORY_CELL]
    return netlist


def top_module(modules: Modules) -> Any:
    return next(module for module in modules.values() if "top" in module["attributes"])


def _ram_pins(pins: Mapping[str, list[int]], parameters: Mapping[str, str], path: Path) -> dict[str, list[int]]:
    plain = all(int(parameters[name], 2) == 1 for name in ("RD_PORTS", "WR_PORTS", "RD_CLK_ENABLE"))
    if not plain or len({*pins["WR_EN"]}) != 1:
        raise ValueError(f"{'.'.join(path)} is not a synchronous RAM with one read port and one whole-word write port")
    return {
        "clk": pins["WR_CLK"],
        "write_enable": pins["WR_EN"][:1],
        "read_enable": pins["RD_EN"],
        "write_address": pins["WR_ADDR"],
        "read_address": pins["RD_ADDR"],
        "write_data": pins["WR_DATA"],
        "read_data": pins["RD_DATA"],
    }


def _ram(instance: Instance) -> Ram:
    (clock,), (write,), (read,), write_address, read_address, write_data, read_data = instance.pins.values()
    shape = Shape(int(instance.parameters["SIZE"], 2), len(read_data))
    return Ram(instance.path, shape, clock, write, read, write_address, read_address, write_data, read_data)
