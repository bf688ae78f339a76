"""Whether a design behaves the same for two values of a select input, from the same power-up state.

Two whole copies are too much for induction. So the copies share every register, and the proof must also show that
they agree on its next value. A register on which they do not is given to each copy apart, and the search starts again.
"""

from pathlib import Path

from marcopolo_sim.flows.formal import aiger, checker
from marcopolo_sim.flows.formal.checker import Answer

_ROUNDS = 12
# Cheap ways to find many diverging registers at once: those just after power-up, and those of ordinary running.
_SIFTS = "scleanup; bmc3 -a -x -F 3", "scleanup; sim3 -a -F 100 -W 8 -R 25"


def can_differ(folder: Path, select: str, value: int, seconds: int) -> Answer:
    """Compare the graph in `folder` with `select` at `value` and at zero. Each induction may take `seconds`."""
    graph = aiger.parse((folder / checker.READABLE_GRAPH).read_text(encoding="utf-8"))
    apart: list[int] = []
    for _ in range(_ROUNDS):
        miter, watched = _miter(graph, select, value, apart)
        if not watched:
            return Answer.NEVER
        for engine in *_SIFTS, checker.induction(seconds):
            if (found := checker.search(miter, engine)).answer != Answer.UNKNOWN:
                break
        diverging = [latch for output in found.outputs if (latch := watched[output]) is not None]
        if not diverging:
            return found.answer
        apart += diverging
    return Answer.UNKNOWN


def _miter(graph: aiger.Graph, select: str, value: int, apart: list[int]) -> tuple[bytes, list[int | None]]:
    """A graph whose outputs are differences, and for each the shared latch that it is about, or None for a port."""
    count = len(graph.next_states)
    builder = aiger.Builder(len(graph.input_names), count + len(apart))
    own = dict(zip(apart, builder.latches[count:], strict=True))

    def inputs(selected: int) -> list[int]:
        tied = {f"{select}[{bit}]": selected >> bit & 1 for bit in range(len(graph.input_names))}
        return [tied.get(name, free) for name, free in zip(graph.input_names, builder.inputs, strict=True)]

    shared = builder.latches[:count]
    next_states, outputs = builder.copy(graph, inputs(0), shared)
    other_states, other_outputs = builder.copy(graph, inputs(value), [own.get(*latch) for latch in enumerate(shared)])
    pairs: list[tuple[int | None, int, int]] = [
        *((latch, next_states[latch], other_states[latch]) for latch in range(count) if latch not in own),
        *((None, a, b) for a, b in zip(outputs, other_outputs, strict=True)),
    ]
    differences = [(latch, builder.differ(a, b)) for latch, a, b in pairs if a != b]
    encoded = builder.encode([*next_states, *(other_states[latch] for latch in apart)], [bit for _, bit in differences])
    return encoded, [latch for latch, _ in differences]
