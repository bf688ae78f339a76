"""`--trace FILE`: a CSV row for each action, streamed so that memory does not grow with the run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from marcopolo.compiled import Array
from marcopolo.files import atomic_path

COLUMNS = ["step", "state", "action", "next_state", "reward"]


@contextmanager
def trace_writer(path: Path | None) -> Iterator[Callable[[Array], object] | None]:
    if path is None:
        yield None
        return
    with atomic_path(path) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
        file.write(",".join(COLUMNS) + "\n")
        yield lambda rows: file.write(_lines(rows))


def _lines(rows: Array) -> str:
    # The cells are all numbers, and one format for the lot is more than twice as fast as the csv module.
    cells = np.stack([rows[column] for column in COLUMNS], axis=1, dtype=object)
    return "%d,%d,%d,%d,%r\n" * len(rows) % tuple(cells.ravel().tolist())
