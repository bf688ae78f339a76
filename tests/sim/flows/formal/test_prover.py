"""The prover must tell a true claim from a false, an empty and a merely shallow one."""

import re

import pytest
from amaranth import Module, Signal
from amaranth.lib.wiring import Component, In, Out

from marcopolo import Config
from marcopolo_hw.core import selector
from marcopolo_hw.core.build import build_core
from marcopolo_sim.flows.formal.harness import Monitor
from marcopolo_sim.flows.formal.probe import Probe
from marcopolo_sim.flows.formal.properties import Property, core_properties
from marcopolo_sim.flows.formal.prover import prove


class Decade(Component):
    up: In(1)
    digit: Out(4)
    unreset: Out(1)

    def elaborate(self, platform):
        m = Module()
        kept = Signal(reset_less=True)
        m.d.sync += kept.eq(kept & self.up)
        m.d.comb += self.unreset.eq(kept)
        with m.If(self.up):
            m.d.sync += self.digit.eq((self.digit + 1) * (self.digit != 9))
        return m


@pytest.fixture(scope="module")
def proofs():
    monitor = Monitor(decade := Decade())
    digit = decade.digit
    properties = [
        Property("true", "", digit > 9, digit == 9),
        Property("false", "", digit == 7, digit == 1),
        Property("empty", "", digit == 12, digit == 11),
        Property("shallow", "", digit == 9, digit == 1, bounded=True),
        Property("power-up", "", decade.unreset, digit == 1),
    ]
    return {proof.property.name: proof for proof in prove(monitor, properties, depth=6)}


@pytest.mark.parametrize(
    ("name", "passed", "finding"),
    [
        ("true", True, "proved by induction; exercised"),
        ("false", False, "fails in clock"),
        ("empty", False, "proved by induction, but no trace"),
        ("shallow", True, "holds for 6 clocks"),
        ("power-up", False, "fails in clock 1"),
    ],
)
def test_the_verdict(proofs, name, passed, finding):
    assert proofs[name].passed == passed
    assert proofs[name].finding.startswith(finding)


@pytest.mark.parametrize(("name", "bits"), [("true", "1001"), ("false", "0111")])
def test_the_waveform_shows_the_value_that_was_sought(proofs, name, bits):
    code = re.search(r"\$var \w+ 4 (\S+) digit", proofs[name].waveform)[1]
    assert f"b{bits} {code}\n" in proofs[name].waveform


def test_a_selector_without_priority_is_refuted(monkeypatch):
    monkeypatch.setattr(selector, "lowest", lambda modules: modules)
    monitor = Monitor(build_core(Config(2, 2, 2)))
    (proof,) = prove(monitor, [each for each in core_properties(monitor) if each.name == "one-selected"], depth=0)
    assert proof.finding.startswith("fails in clock")


def test_a_signal_that_is_gone_is_named():
    with pytest.raises(KeyError, match="0 signals are called kep"):
        Probe(Decade())["kep"]
