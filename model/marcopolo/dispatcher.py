"""Numba's dispatcher, changed so that kernels compile, load and run sooner, and so that Ctrl-C stops a compilation.

This is the only file that depends on how Numba works inside, and the reason that its version is pinned.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys
from numba.core.types.misc import unliteral

_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_INLINED = {"no_cpython_wrapper": True, "forceinline": True}


class Kernel(CPUDispatcher):
    """What Python calls. Compiled code calls a twin, which needs no wrapper for Python and is always inlined.

    A real call passes each array as seven words or more, and costs more than most kernels do.
    `plain` promises that the code needs no support library of Numba's, such as those for hashing or linear algebra.
    """

    def __init__(self, function: Callable[..., Any], folder: Path, plain: bool, **options: bool) -> None:
        super().__init__(function, targetoptions={**_OPTIONS, **options})
        self._folder = folder
        self._cache = _Cache(function, folder, plain)
        #: What `__reduce__` gives. A kernel is pickled by name, as a function is.
        self.recipe: Any = function.__qualname__

    @cached_property
    def _callee(self) -> CPUDispatcher:
        twin = copy_function(self.py_func, self.py_func.__globals__, f"{self.py_func.__qualname__}_inlined")
        callee = _Callee(twin, targetoptions={**self.targetoptions, **_INLINED})
        callee._cache = _Cache(twin, self._folder, plain=False)
        return callee

    @property
    def _numba_type_(self) -> Any:
        return self._callee._numba_type_

    def compile(self, sig: Any) -> Any:
        with _interrupts_between_passes():
            return super().compile(sig)

    def __reduce__(self) -> Any:
        return self.recipe


def copy_function(function: Callable[..., Any], names: dict[str, Any], qualname: str) -> FunctionType:
    """`names` are the copy's globals. The cache files it under `qualname`."""
    copy = FunctionType(function.__code__, names, function.__name__, function.__defaults__, function.__closure__)
    copy.__qualname__ = qualname
    return copy


class _Callee(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Numba would compile the function again for each constant that is passed to it.
        return super().get_call_template([unliteral(each) for each in args], kws)


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any], folder: Path, plain: bool) -> None:
        self._plain = plain
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            super().__init__(function)
        finally:
            numba.config.CACHE_DIR = users_folder

    def load_overload(self, signature: Any, context: Any) -> Any:
        if not self._plain:
            return super().load_overload(signature, context)
        # Numba would first import everything that it can compile, and SciPy, which doubles a short run.
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, data: Any) -> None:
        from filelock import FileLock

        # Unlocked, two processes can file different signatures under one name.
        with FileLock(Path(self.cache_path) / "lock"):
            super().save_overload(signature, data)


class _HeldInterrupt(event.Listener):
    pressed = False

    def on_signal(self, *details: object) -> None:
        self.pressed = True

    def on_start(self, compiler_pass: object) -> None:
        if self.pressed and threading.current_thread() is threading.main_thread():
            raise KeyboardInterrupt

    def on_end(self, compiler_pass: object) -> None:
        pass


@contextmanager
def _interrupts_between_passes() -> Iterator[None]:
    """Raised in one of LLVM's callbacks, a KeyboardInterrupt would be printed and lost, and the compiled code too."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    held = _HeldInterrupt()
    signal.signal(signal.SIGINT, held.on_signal)
    try:
        with event.install_listener("numba:run_pass", held):
            yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    held.on_start(None)
