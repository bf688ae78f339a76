"""Numba, with a disk cache that is safe across edits and across parallel processes."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from marcopolo.dispatcher import Kernel, copy_function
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
    copy = copy_function(template, {**template.__globals__, **callees}, template.__name__)
    if not all(map(numba.extending.is_jitted, callees.values())):
        return copy
    sources = [inspect.unwrap(callee) for callee in callees.values()]
    names = " ".join(f"{source.__module__}.{source.__qualname__}" for source in sources)
    copy.__qualname__ = f"{template.__name__}_{hashlib.sha256(names.encode()).hexdigest()[:12]}"
    bound: Any = _compile(copy, *sources, _nrt=False)
    bound.recipe = partial(bind, template, **callees), ()
    return cast(Callable[..., Any], bound)


def prepared(function: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
    """A call to repeat. Numba finds the types of its arguments once, which is most of what a call costs."""
    if isinstance(function, Kernel):
        function = function.compile(tuple(map(numba.typeof, arguments)))
    return partial(function, *arguments)


def registers(**fields: Any) -> np.dtype[np.void]:
    """A record type for a kernel's scalars. One record crosses into compiled code faster than many values."""
    return np.dtype(list(fields.items()), align=True)


def _compile(function: Function, *callees: Callable[..., Any], **options: bool) -> Function:
    if numba.config.DISABLE_JIT:
        return function
    # Numba misses an edit to a callee in another file, so the folder is named after every source.
    files = [Path(inspect.getfile(function)), *(Path(inspect.getfile(callee)) for callee in callees)]
    folders = sorted({file.parent for file in files if not file.is_relative_to(_MODEL)})
    key = "-".join([source_digest(_MODEL, "**/*.py"), *(source_digest(folder, "*.py") for folder in folders)])
    return cast(Function, Kernel(function, cache_folder() / "numba" / key, plain=not folders, **options))


@cache
def source_digest(folder: Path, pattern: str) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob(pattern)))
    return hashlib.sha256(sources).hexdigest()[:12]
