"""Stopping early: signals raise a flag, and the work looks at it where stopping is safe."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

WARNING = "SIGUSR1"  # that a time limit is near
NAMES = ("SIGINT", "SIGTERM", WARNING)
SIGNALS = [number for number in signal.Signals if number.name in NAMES]

received: list[str] = []
deferred: list[str] = []
_interruptible = threading.Event()


class Halt(BaseException):
    """The run is to stop. The argument says why."""


def check() -> None:
    for name in received:
        if name not in deferred:
            raise Halt(name)


def _note(number: int, _: Any) -> None:
    received.append(name := signal.Signals(number).name)
    if _interruptible.is_set() and name not in deferred:
        _interruptible.clear()
        raise Halt(name)


@contextmanager
def on_signals() -> Iterator[None]:
    """A repeated signal changes nothing: SLURM sends several at a time limit, while the checkpoint is being written."""
    numbers = SIGNALS if threading.current_thread() is threading.main_thread() else []
    before = [signal.signal(number, _note) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler or signal.SIG_DFL)
        if before and _note not in before:
            received.clear()


@contextmanager
def deferring(*names: str) -> Iterator[None]:
    """These signals take effect only afterwards."""
    deferred.extend(names)
    try:
        yield
    finally:
        for name in names:
            deferred.remove(name)


@contextmanager
def at_once() -> Iterator[None]:
    """For long work that never looks at the flag, and leaves nothing half done: loading and compiling."""
    _interruptible.set()
    try:
        check()
        yield
    finally:
        _interruptible.clear()
        check()  # a library may have swallowed the Halt, or made another error of it
