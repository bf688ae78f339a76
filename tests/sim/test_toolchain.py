import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from marcopolo_sim import toolchain
from marcopolo_sim.toolchain import ToolError, cached_build


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MARCOPOLO_CACHE", str(tmp_path / "cache"))


def test_a_build_runs_once_for_each_source_and_key():
    built = []
    with ThreadPoolExecutor(4) as pool:
        folders = set(pool.map(lambda _: cached_build("job", {"a": "1"}, built.append), range(8)))
    folders |= {
        cached_build("job", {"a": "2"}, built.append),
        cached_build("job", {"a": "1"}, built.append, key=["-O2"]),
    }
    assert len(built) == len(folders) == 3


def test_an_interrupted_build_is_redone_from_nothing():
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached_build("job", {}, interrupted)
    folder = cached_build("job", {}, lambda folder: (folder / "whole").touch())
    assert (folder / "whole").exists() and not (folder / "half").exists()


def test_a_verilator_that_is_too_old_is_passed_over(tmp_path, monkeypatch):
    old = tmp_path / "verilator"
    old.write_text("#!/bin/sh\necho Verilator 5.006 2023-01-22\n")
    old.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert toolchain._verilator_on_path() is None


def test_a_tool_that_cannot_be_installed_is_one_message(tmp_path, monkeypatch):
    monkeypatch.setenv("MARCOPOLO_CONDA_CHANNEL", (tmp_path / "empty").as_uri())
    script = "from marcopolo_sim.toolchain import conda_prefix; conda_prefix('verilator')"
    failed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "ToolError: cannot install verilator 5.052 from file:" in failed.stderr.splitlines()[-1]
    assert not list(tmp_path.rglob(".finished"))


def test_a_missing_extra_is_named():
    with pytest.raises(ToolError, match=r'pip install "\.\[fpga\]"'):
        toolchain.require_extra("no-such-distribution", "fpga")
