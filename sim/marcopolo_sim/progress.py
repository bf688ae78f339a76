"""Progress goes to stderr, so that stdout holds only results."""

import sys
from typing import Any


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def progress_bar(description: str, total: int, unit: str) -> Any:
    """A tqdm bar that appears only for work that takes a while. In a log it is redrawn rarely."""
    from tqdm import tqdm

    interval = 0.2 if sys.stderr.isatty() else 10
    return tqdm(
        desc=description,
        total=total,
        unit=f" {unit}",
        unit_scale=total > 9999,
        delay=1,
        mininterval=interval,
        leave=False,
    )
