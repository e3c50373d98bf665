"""How kernels are compiled: once, to a cache on disk, free of the GIL, and without fast-math, so results repeat."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

Decorator = Callable[[Callable[..., Any]], Any]

COMPILING = "Compiling, which takes up to a minute. Later runs need not"
announcers: list[Callable[[str], None]] = []  # each is told before any wait for the compiler
# numba sees no change to a file that a kernel calls into, so each installation or upgrade starts afresh.
_INSTALLED = int(Path(__file__).parent.with_name("__init__.py").stat().st_mtime)
_LONGEST_WAIT = 300  # seconds; then the other process is taken to be stuck
_thread = threading.local()


class _NotCompiled(BaseException):
    pass


@contextmanager
def loading_only() -> Iterator[None]:
    """End the block quietly at the first kernel that this thread would have to compile."""
    _thread.only_loads = True
    try:
        with suppress(_NotCompiled):
            yield
    finally:
        _thread.only_loads = False


def _announce(news: str) -> None:
    if getattr(_thread, "only_loads", False):
        raise _NotCompiled
    for announcer in announcers:
        announcer(news)


class _Cache(FunctionCache):
    """Of the processes that miss a kernel at once, one compiles it and the others wait to load it."""

    turn: ExitStack

    def load_overload(self, *key: Any) -> Any:
        try:
            if found := super().load_overload(*key):
                return found
        except AttributeError, ImportError:  # numba reads an old index, which may name types that have since moved
            self.flush()
        from filelock import FileLock

        _announce(COMPILING)
        with suppress(OSError):  # without locks the work is only done twice
            self.turn.enter_context(FileLock(Path(self.cache_path, f"{self._py_func.__name__}.lock"), _LONGEST_WAIT))
        return super().load_overload(*key)

    def save_overload(self, *entry: Any) -> None:
        with suppress(OSError):  # a full home folder need not end the run
            super().save_overload(*entry)

    def _index_key(self, *key: Any) -> Any:
        return *super()._index_key(*key), _INSTALLED


class _Kernel(CPUDispatcher):
    _cache: Any

    def compile(self, signature: Any) -> Any:
        if not isinstance(self._cache, _Cache):
            _announce("Compiling, as on every run, since no folder can keep the code. Set NUMBA_CACHE_DIR to one")
        with global_compiler_lock, ExitStack() as self._cache.turn:
            return super().compile(signature)


def kernel(function: Callable[..., Any]) -> Any:
    options = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = _Kernel(function, targetoptions=options)
    with suppress(RuntimeError):  # neither the installation nor the home folder can be written to
        compiled._cache = _Cache(function)
    return compiled


# For the pieces of a kernel: they are compiled into their callers, and Python cannot call them.
_NO_WRAPPERS: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
inline: Decorator = njit(forceinline=True, error_model="numpy", **_NO_WRAPPERS)
