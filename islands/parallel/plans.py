"""Plans: work written as a generator, which says what can run side by side and leaves open where.

A plan yields a list of steps, and is sent the list of their values once all are done. A step is a `Task`, another
plan, or one of the requests below. The code between two yields runs on a coordinating rank, so it must be brief.
"""

from collections.abc import Callable, Generator, Iterator
from typing import Any, NamedTuple

import numpy as np

type Plan[T] = Generator[list[Any], list[Any], T]


class Shared:
    """The base of large objects that never change. As a task's argument, one is sent to each rank only once, and its
    arrays exist once on each node."""


class Task(NamedTuple):
    """A call that any thread or rank may make. One that can last a second calls `halting.check()` now and then."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    host: int | None = None  # for an island: which rank of the archipelago runs it, counted round its ranks
    into: np.ndarray | None = None  # part of an `allocate`d array; the function then returns (its content, a value)

    def perform(self) -> Any:
        return self.stored(self.function(*self.arguments))

    def stored(self, value: Any) -> Any:
        if self.into is None:
            return value
        self.into[...] = value[0]
        return value[1]


class Delegation(NamedTuple):
    """A plan, `function(*arguments)`, for another archipelago to run on its own ranks."""

    archipelago: int
    function: Callable[..., Plan[Any]]
    arguments: tuple[Any, ...]


class Allocation(NamedTuple):
    shape: tuple[int, ...]
    dtype: Any


class Progress(NamedTuple):
    """News for the master. A later value under the same key makes an earlier one needless."""

    key: Any
    value: Any


def call[T](function: Callable[..., T], *arguments: Any) -> Plan[T]:
    """The plan of one task."""
    return (yield [Task(function, arguments)])[0]


def allocate(shape: tuple[int, ...], dtype: Any) -> Plan[np.ndarray]:
    """An empty array that tasks fill, each through its `into`. It must be full before a task is given it to read."""
    return (yield [Allocation(shape, dtype)])[0]


def one_by_one(queue: Iterator[Any]) -> Plan[None]:
    """Several of these on one queue bound how many of its steps are under way at once."""
    for step in queue:
        yield [step]


def run_here(step: Any) -> Any:
    """A plan's value, computed on this thread alone."""
    if isinstance(step, Task):
        return step.perform()
    if isinstance(step, Allocation):
        return np.empty(*step)
    if isinstance(step, Progress):
        return None
    values: Any = None
    while True:
        try:
            steps = step.send(values)
        except StopIteration as end:
            return end.value
        values = [run_here(inner) for inner in steps]


def _run_whole[T](function: Callable[..., Plan[T]], *arguments: Any) -> T:
    return run_here(function(*arguments))


def split_if[T](is_large: bool, function: Callable[..., Plan[T]], *arguments: Any) -> Plan[T]:
    """The plan `function(*arguments)`, as a single task where its parts would be too small to be worth sending."""
    return function(*arguments) if is_large else call(_run_whole, function, *arguments)
