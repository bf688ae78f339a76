import numpy as np
import pytest

from marcopolo_sim.flows.power.activity import READS, STORED_TOGGLES, WRITES, GateSimulator
from marcopolo_sim.flows.power.mapping import behaviour, map_design, read_modules
from marcopolo_sim.flows.power.netlist import link
from marcopolo_sim.flows.power.saif import saif_text
from marcopolo_sim.flows.power.technology import built_in_technology

DESIGN = """
module top (input clk, rst, input [3:0] enable, input [1:0] at, input [3:0] data, output reg [3:0] a, b, c, word);
    (* no_rw_check *) reg [3:0] words [0:3];
    always @(posedge clk) begin
        if (rst) a <= 5; else if (enable[0]) a <= a + 1;
        if (enable[1]) b <= a;
        if (enable[2]) c <= b ^ data;
        if (enable[3]) words[at] <= data;
        if (!enable[3] && enable[0]) word <= words[at];
    end
endmodule
"""


def run(netlist, technology, outputs, **columns):
    simulator = GateSimulator(netlist, behaviour(netlist, technology))
    return simulator.run({name: at for at, name in enumerate(columns)}, np.column_stack([*columns.values()]), outputs)


def test_a_glitch_is_counted_apart(netlist_of, toy):
    netlist = netlist_of("INV A=a Y=b", "AND A=a B=b Y=y")
    seen, activity = run(netlist, toy, ["b", "y"], a=[0, 1, 0, 1])
    assert seen.tolist() == [[1, 0], [0, 0], [1, 0], [0, 0]]
    (b,), (y,) = netlist.outputs["b"], netlist.outputs["y"]
    assert (activity.toggles[[b, y]].tolist(), activity.with_glitches[[b, y]].tolist()) == ([3, 0], [3, 4])


def test_saif_has_each_nets_times_and_toggles(netlist_of, toy):
    netlist = netlist_of("DFF CK=clk D=a Y=q")
    netlist.wires["block", "bus"] = [*netlist.outputs["q"], *netlist.outputs["a"]]
    _, activity = run(netlist, toy, [], a=[1, 1, 1, 0, 0])
    text = " ".join(saif_text(netlist, activity, "top", clock_mhz=1000).split())
    assert "(TIMESCALE 1 ps) (DURATION 5000) (INSTANCE top (NET (a " in text
    assert "(clk (T0 2500) (T1 2500) (TX 0) (TC 10) (IG 0))" in text
    assert r"(INSTANCE block (NET (bus\[0\] (T0 2000) (T1 3000) (TX 0) (TC 2) (IG 0))" in text
    assert text.count("(") == text.count(")")


def test_a_net_with_no_driver_lowers_the_annotated_share(netlist_of, toy):
    netlist = netlist_of("AND A=a B=b Y=y")
    assert GateSimulator(netlist, behaviour(netlist, toy)).driven_share() == 1
    del netlist.inputs["b"]
    assert GateSimulator(netlist, behaviour(netlist, toy)).driven_share() == 0.5


@pytest.mark.parametrize("has_clock_gate", [True, False])
def test_a_mapped_design_works_and_its_idle_clocks_stop(toy, has_clock_gate):
    technology = built_in_technology() if has_clock_gate else toy
    netlist = link(read_modules(map_design("design.v", DESIGN, "top", technology)))
    random = np.random.default_rng(0)
    enable = np.bitwise_and(*random.integers(16, size=(2, 1500)))
    rst, at, data = random.random(1500) < 0.02, random.integers(4, size=1500), random.integers(16, size=1500)
    seen, activity = run(netlist, technology, ["a", "b", "c", "word"], rst=rst, enable=enable, at=at, data=data)

    a = b = c = word = flips = 0
    words = [0] * 4
    for now, (reset, enabled, address, value) in enumerate(zip(rst, enable, at, data, strict=True)):
        assert seen[now].tolist() == [a, b, c, word]
        a, b, c = 5 if reset else (a + (enabled & 1)) % 16, a if enabled & 2 else b, b ^ value if enabled & 4 else c
        if enabled & 8:
            flips, words[address] = flips + (words[address] ^ value).bit_count(), value
        elif enabled & 1:
            word = words[address]

    reads, writes = (enable & 9 == 1).sum(), (enable >= 8).sum()
    assert activity.ram_counts[0, [READS, WRITES, STORED_TOGGLES]].tolist() == [reads, writes, flips]
    flip_flop = technology.cell("flip_flop")
    clocks = {each.pins[flip_flop.inputs[0].name][0] for each in netlist.instances if each.kind == flip_flop.name}
    needed = [(rst | (enable & 1)).sum(), (enable >> 1 & 1).sum(), (enable >> 2 & 1).sum()]
    assert sorted((activity.toggles[list(clocks)] + 1) // 2) == sorted(needed)
    assert (activity.toggles[netlist.rams[0].clock] + 1) // 2 == (rst | (enable > 0)).sum()
