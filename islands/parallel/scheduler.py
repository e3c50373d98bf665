"""Which rank of an archipelago runs which task. It knows no clock and sends nothing, so a replay can drive it too."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from islands.parallel.plans import Plan, Task

Deliver = Callable[[Any], None]


class Batch(NamedTuple):
    """Tasks that go to one rank in one message, and come back in one."""

    rank: int
    tasks: list[Task]
    deliveries: list[Deliver]


class Scheduler:
    """An island runs on its own rank, and any other task on the rank with the least to do.

    An epoch waits for every rank, so one rank that fits a model would hold up all searches. The ranks therefore take
    turns together: they run islands until none is left, and then the other tasks until none is left.
    """

    def __init__(self, threads: dict[int, int], request: Callable[[Any, Deliver], None]) -> None:
        """`threads` has each rank's count of them. `request` answers the steps that are neither tasks nor plans."""
        self._threads, self._ranks, self._request = threads, list(threads), request
        self._load = dict.fromkeys(reversed(threads), 0)  # the first rank also coordinates, so it loses ties
        self._resumable: deque[tuple[Plan[Any], Any, Deliver]] = deque()
        self._islands: list[Batch] = []
        self._others: deque[tuple[Task, Deliver]] = deque()
        self._running, self._is_islands_turn = 0, False

    def start(self, plan: Plan[Any], deliver: Deliver) -> None:
        self._resumable.append((plan, None, deliver))

    def finish(self, batch: Batch, values: list[Any]) -> None:
        self._load[batch.rank] -= len(batch.tasks)
        self._running -= 1
        for deliver, value in zip(batch.deliveries, values, strict=True):
            deliver(value)

    def due(self) -> Iterator[Batch]:
        """Advance the plans that have what they waited for, and give the batches that are to start now."""
        while self._resumable:
            self._advance(*self._resumable.popleft())
        if not self._running and not (self._islands if self._is_islands_turn else self._others):
            self._is_islands_turn = bool(self._islands)
        is_alone = len(self._ranks) == 1
        if self._is_islands_turn or is_alone:
            batches, self._islands = self._islands, []
            yield from map(self._started, batches)
        while self._others and (is_alone or not self._is_islands_turn):
            rank = min(self._load, key=lambda rank: self._load[rank] / self._threads[rank])
            # While there are tasks for all, a rank gets one in reserve, so that it does not wait for a message.
            if self._load[rank] >= self._threads[rank] + (len(self._others) > len(self._ranks)):
                return
            task, deliver = self._others.popleft()
            yield self._started(Batch(rank, [task], [deliver]))

    def _started(self, batch: Batch) -> Batch:
        self._load[batch.rank] += len(batch.tasks)
        self._running += 1
        return batch

    def _advance(self, plan: Plan[Any], sent: Any, deliver: Deliver) -> None:
        try:
            steps = plan.send(sent)
        except StopIteration as end:
            deliver(end.value)
            return
        values: dict[int, Any] = {}
        count = len(steps)

        def collect(place: int, value: Any) -> None:
            values[place] = value
            if len(values) == count:
                self._resumable.append((plan, [values[index] for index in range(count)], deliver))

        if not steps:
            self._resumable.append((plan, [], deliver))
        hosted: dict[int, Batch] = {}
        for place, step in enumerate(steps):
            own = partial(collect, place)
            if not isinstance(step, Task):
                (self._request if isinstance(step, tuple) else self.start)(step, own)  # type: ignore[arg-type]
            elif step.host is None:
                self._others.append((step, own))
            else:
                rank = self._ranks[step.host % len(self._ranks)]
                batch = hosted.setdefault(rank, Batch(rank, [], []))
                batch.tasks.append(step)
                batch.deliveries.append(own)
        self._islands += hosted.values()
