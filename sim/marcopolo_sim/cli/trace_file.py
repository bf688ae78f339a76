"""`--trace FILE`: a CSV row for each action, streamed so that memory does not grow with the run."""

import csv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from marcopolo.compiled import Array
from marcopolo.files import atomic_path

COLUMNS = ["step", "state", "action", "next_state", "reward"]


@contextmanager
def trace_writer(path: Path | None) -> Iterator[Callable[[Array], None] | None]:
    if path is None:
        yield None
        return
    with atomic_path(path) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS)
        yield lambda rows: writer.writerows(rows[COLUMNS].tolist())
