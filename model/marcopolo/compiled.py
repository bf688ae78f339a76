"""Numba, with a disk cache that is safe across edits and across parallel processes."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numpy.typing import NDArray

from marcopolo.files import cache_folder

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

_MODEL = Path(__file__).parent


def kernel(function: Function) -> Function:
    """Compile a function that creates no array. Without reference counts, passing arrays is free."""
    return _compile(function, _nrt=False)


def allocating_kernel(function: Function) -> Function:
    """Compile a function that creates arrays. A `kernel` cannot call it."""
    return _compile(function)


@cache
def bind(template: Callable[..., Any], **callees: Callable[..., Any]) -> Callable[..., Any]:
    """Copy `template`, with the global functions named in `callees` replaced.

    Numba cannot cache a loop that takes functions as arguments, but it caches such a copy.
    If any callee is plain Python, so is the copy.
    """
    copy = FunctionType(template.__code__, {**template.__globals__, **callees}, template.__name__)
    if not all(map(numba.extending.is_jitted, callees.values())):
        return copy
    sources = [inspect.unwrap(callee) for callee in callees.values()]
    names = " ".join(f"{source.__module__}.{source.__qualname__}" for source in sources)
    copy.__qualname__ = f"{template.__name__}_{hashlib.sha256(names.encode()).hexdigest()[:12]}"
    return _compile(copy, *sources, _nrt=False)


def registers(**fields: Any) -> np.dtype[np.void]:
    """A record type for a kernel's scalars. One record crosses into compiled code faster than many values."""
    return np.dtype(list(fields.items()), align=True)


class _LockedCache(FunctionCache):
    def save_overload(self, signature: Any, data: Any) -> None:
        from filelock import FileLock

        # Unlocked, two processes can file different signatures under one name.
        with FileLock(Path(self.cache_path) / "lock"):
            super().save_overload(signature, data)


def _compile(function: Function, *callees: Callable[..., Any], **options: bool) -> Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    if numba.config.DISABLE_JIT:
        return function
    # Numba misses an edit to a callee in another file, so the folder is named after every source.
    files = [Path(inspect.getfile(function)), *(Path(inspect.getfile(callee)) for callee in callees)]
    folders = sorted({file.parent for file in files if not file.is_relative_to(_MODEL)})
    key = "-".join([source_digest(_MODEL, "**/*.py"), *(source_digest(folder, "*.py") for folder in folders)])
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder() / "numba" / key)
    try:
        dispatcher._cache = _LockedCache(function)
    finally:
        numba.config.CACHE_DIR = users_folder
    return cast(Function, dispatcher)


@cache
def source_digest(folder: Path, pattern: str) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob(pattern)))
    return hashlib.sha256(sources).hexdigest()[:12]
