"""The lockstep without cocotb: every port on every clock, at the speed of Verilator."""

from collections.abc import Callable

from marcopolo.compiled import Array
from marcopolo_sim.cosim.mismatch import Mismatch, first_mismatch
from marcopolo_sim.cosim.stimulus import Stimulus
from marcopolo_sim.verilated import Simulator


def native_lockstep(
    simulator: Simulator, stimulus: Stimulus, clocks: int, on_rows: Callable[[Array, Array], object] | None = None
) -> Mismatch | None:
    """Run a fresh `stimulus` from power-up. `on_rows` gets the inputs and outputs of each chunk that matched."""
    simulator.clock(stimulus.power_up)
    done = 0
    for inputs, expected in stimulus.chunks(clocks):
        if mismatch := first_mismatch(expected, simulator.clock(inputs), simulator.design.outputs, done + 1):
            return mismatch
        done += len(inputs)
        if on_rows:
            on_rows(inputs, expected)
    return None
