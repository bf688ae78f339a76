"""A job is the smallest piece of verification that can be run, and so replayed, alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from marcopolo.config import Config


class Scope(NamedTuple):
    """`folder` takes the traces that a job writes."""

    quick: bool
    seed: int
    folder: Path


class Check(NamedTuple):
    name: str
    passed: bool
    finding: str


@dataclass(frozen=True)
class Findings:
    """`counts` are summed over jobs. `notes` are pairs of a subject and a remark, such as a waiver and its reason."""

    checks: Sequence[Check]
    counts: Mapping[str, int] = field(default_factory=dict)
    notes: Sequence[tuple[str, str]] = ()

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)


#: A part's jobs for one learner, by name.
Jobs = dict[str, Callable[[], Findings]]


def size_name(config: Config) -> str:
    return f"{config.states}x{config.actions}x{config.modules}"
