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
_interruptible = threading.Event()
_task = threading.local()


class Halt(BaseException):
    """The run is to stop. The argument says why."""


def check(heed_warning: bool = False) -> None:
    """Raise Halt in a task that is cancelled, or on the main thread once a signal has come.

    The warning of a time limit is left to the caller that knows whether there is anything to save.
    """
    if cancelled := getattr(_task, "cancelled", None):
        if cancelled.is_set():
            raise Halt("cancelled")
        return
    for name in received:
        if name != WARNING or heed_warning:
            raise Halt(name)


def watch(cancelled: threading.Event) -> None:
    """For a working thread. It leaves signals to the main thread, which decides when to cancel."""
    _task.cancelled = cancelled
    check()


def _note(number: int, _: Any) -> None:
    received.append(name := signal.Signals(number).name)
    if _interruptible.is_set() and name != WARNING:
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


def pass_on(names: list[str]) -> None:
    """Let signals do what they would have done. The warning, which would kill, goes only to a program's own handler."""
    for name in dict.fromkeys(names):
        if name != WARNING or callable(signal.getsignal(signal.Signals[name])):
            signal.raise_signal(signal.Signals[name])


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
