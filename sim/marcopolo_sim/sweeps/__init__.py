"""Many runs over learners, settings, worlds, periods and seeds, to CSV files and plots."""

from marcopolo_sim.sweeps.plan import Sweep
from marcopolo_sim.sweeps.runner import SweepResult, run_sweep

__all__ = ["Sweep", "SweepResult", "run_sweep"]
