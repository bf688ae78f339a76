"""Where the cache is, and how outputs are written."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from marcopolo.errors import InputError


def cache_folder() -> Path:
    """Compiled code, simulators and downloaded tools. Safe to delete."""
    return Path(os.environ.get("MARCOPOLO_CACHE") or user_cache_path("marcopolo")).absolute()


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """Yield a scratch file that becomes `path` only if the block succeeds."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is not a regular file")
    scratch = target.with_name(f".{secrets.token_hex(4)}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch.touch()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")
