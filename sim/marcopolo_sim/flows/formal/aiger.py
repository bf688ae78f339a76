"""And-inverter graphs in the AIGER format. A literal is twice a node's number, plus one if inverted; 0 is false."""

import re
from collections.abc import Sequence
from typing import NamedTuple


class Graph(NamedTuple):
    """Nodes count from 1: the inputs, then the latches, which start at zero, then the gates."""

    input_names: list[str]
    next_states: list[int]
    outputs: list[int]
    gates: list[tuple[int, int]]


def parse(text: str) -> Graph:
    """From the ASCII form, as Yosys writes it with symbols."""
    header, *lines = text.splitlines()
    inputs, latches, outputs, gates = map(int, header.split()[2:6])
    rows = [list(map(int, line.split())) for line in lines[inputs : inputs + latches + outputs + gates]]
    names = dict(re.findall(r"^i(\d+) (\S+)", text, re.MULTILINE))
    return Graph(
        [names.get(str(place), "") for place in range(inputs)],
        [row[1] for row in rows[:latches]],
        [row[0] for row in rows[latches : latches + outputs]],
        [(row[1], row[2]) for row in rows[latches + outputs :]],
    )


class Builder:
    """Makes a graph in which constants are folded and no gate appears twice."""

    def __init__(self, inputs: int, latches: int) -> None:
        self.inputs = [2 * node for node in range(1, inputs + 1)]
        self.latches = [2 * node for node in range(inputs + 1, inputs + latches + 1)]
        self._gates: dict[tuple[int, int], int] = {}

    def both(self, a: int, b: int) -> int:
        low, high = sorted((a, b))
        if low == 0 or low == high ^ 1:
            return 0
        if low in (1, high):
            return high
        return self._gates.setdefault((high, low), 2 * (self._nodes + 1))

    def differ(self, a: int, b: int) -> int:
        return self.both(self.both(a, b ^ 1) ^ 1, self.both(a ^ 1, b) ^ 1) ^ 1

    def copy(self, graph: Graph, inputs: Sequence[int], latches: Sequence[int]) -> tuple[list[int], list[int]]:
        """The next states and the outputs of `graph`, with these literals for its inputs and latches."""
        nodes = [0, *inputs, *latches]

        def literal(old: int) -> int:
            return nodes[old >> 1] ^ (old & 1)

        for a, b in graph.gates:
            nodes.append(self.both(literal(a), literal(b)))
        return list(map(literal, graph.next_states)), list(map(literal, graph.outputs))

    def encode(self, next_states: Sequence[int], outputs: Sequence[int]) -> bytes:
        """The binary form, which is the one that ABC reads."""
        header = f"aig {self._nodes} {len(self.inputs)} {len(self.latches)} {len(outputs)} {len(self._gates)}"
        encoded = bytearray("".join(f"{line}\n" for line in (header, *next_states, *outputs)).encode())
        for (high, low), gate in self._gates.items():
            for delta in gate - high, high - low:
                while delta > 0x7F:
                    encoded.append(delta & 0x7F | 0x80)
                    delta >>= 7
                encoded.append(delta)
        return bytes(encoded)

    @property
    def _nodes(self) -> int:
        return len(self.inputs) + len(self.latches) + len(self._gates)
