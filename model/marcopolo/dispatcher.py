"""Numba's dispatcher, changed so that kernels compile, load and run sooner, and so that Ctrl-C stops a compilation.

This is the only file that depends on how Numba works inside, and the reason that its version is pinned.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys
from numba.core.types.misc import unliteral

_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_INLINED = {"no_cpython_wrapper": True, "forceinline": True}


def entry(function: Callable[..., Any], folder: Path, *, plain: bool) -> CPUDispatcher:
    """What Python calls, cached in `folder`.

    `plain` promises that the code needs no support library of Numba's, such as those for hashing or linear algebra.
    """
    dispatcher = _Entry(function, targetoptions=dict(_OPTIONS))
    dispatcher._cache = _Cache(function, folder, plain)
    return dispatcher


def inlined(function: Callable[..., Any], folder: Path) -> CPUDispatcher:
    """What compiled code calls. A real call passes each array as seven words, and costs more than most kernels do."""
    dispatcher = _Callee(function, targetoptions={**_OPTIONS, **_INLINED})
    dispatcher._cache = _Cache(function, folder, plain=False)
    return dispatcher


class _Entry(CPUDispatcher):
    def compile(self, sig: Any) -> Any:
        with _interrupts_between_passes():
            return super().compile(sig)

    def compile_for(self, arguments: tuple[Any, ...]) -> Any:
        return self.compile(tuple(map(numba.typeof, arguments)))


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
