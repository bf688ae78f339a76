from pathlib import Path

import pytest

from marcopolo.config import Config
from marcopolo_sim.buses.design import bus_design
from marcopolo_sim.cosim.cocotb_runner import run_cocotb


@pytest.mark.parametrize(("bus", "learner"), [("wishbone", "observer"), ("axi-lite", "observer")])
def test_access_rules(bus, learner, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    run_cocotb(
        bus_design(Config(9, 4, 3, learner), bus), "access_bench", tmp_path, env={"BUS": bus, "LEARNER": learner}
    )
