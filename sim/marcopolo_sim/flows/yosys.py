"""Runs Yosys scripts in the build cache."""

from collections.abc import Mapping
from pathlib import Path

from marcopolo_sim.toolchain import cached_build, find_tool


def run_yosys(name: str, sources: Mapping[str, str], script: str, *, tool: str = "yosys") -> Path:
    """The folder in which `script` ran beside `sources`. It holds what the script wrote, and `yosys.log`."""
    yosys = find_tool(tool)
    return cached_build(
        name,
        {**sources, "script.ys": script},
        lambda folder: yosys.run("-q", "-l", "yosys.log", "-s", "script.ys", cwd=folder),
        key=[yosys.version],
    )
