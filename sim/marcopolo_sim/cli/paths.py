"""Keeps a command from writing one of its files over another."""

from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

from marcopolo.errors import InputError

_OUTPUTS = {"output", "trace", "policy", "save", "wave", "saif", "netlist", "report"}


def require_separate_files(options: Mapping[str, Any]) -> None:
    """Only `--load` and `--save` may name one file, because saving keeps what was loaded."""
    paths = [
        (name, Path(each))
        for name, value in options.items()
        for each in (value if isinstance(value, tuple | list) else [value])
        if isinstance(each, Path) or (name == "env" and str(each).endswith(".npz"))
    ]
    for (one, path), (other, second) in combinations(paths, 2):
        if {one, other} & _OUTPUTS and {one, other} != {"load", "save"} and path.resolve() == second.resolve():
            raise InputError(f"{path} is named twice, so --{other if other in _OUTPUTS else one} would overwrite it")
