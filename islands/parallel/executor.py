"""Running plans on the threads of one process. `ranks.MpiExecutor` extends this to other ranks."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
import scipy.linalg  # noqa: F401 (its BLAS can be limited only once it is loaded)
from threadpoolctl import threadpool_limits

from islands.parallel.cores import allocated, survey, usable_cores
from islands.parallel.plans import Allocation, Plan, Progress, Shared, Task
from islands.parallel.scheduler import Deliver, Scheduler
from islands.parallel.threads import Reply, Threads

_TICK = 0.05  # seconds; the longest that the main thread waits before it looks at the clock and the signals


class Executor:
    def __init__(self) -> None:
        self.rank = 0
        self.nodes = [0]  # for each rank, the first rank of its node
        self.cores = [survey(usable_cores(), [usable_cores()])]  # for each rank
        self._began, self._cpu_offset = time.monotonic(), -time.process_time()
        self._listen: Callable[[Progress], None] = lambda _: None
        self._configure(1, False, [range(1)])

    def __enter__(self) -> Self:
        """BLAS keeps to one thread meanwhile, or its sums, and so the result, would depend on the cores."""
        self._limits = threadpool_limits(1)
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()
        self._limits.restore_original_limits()

    @property
    def ranks(self) -> int:
        return len(self.nodes)

    @property
    def allocated(self) -> int:
        return allocated([self.cores[first] for first in set(self.nodes)])

    @property
    def cpu_seconds(self) -> float:
        """What this rank has used since it began, and what other ranks have told it of."""
        return time.process_time() + self._cpu_offset

    @property
    def core_seconds(self) -> float:
        """What all the threads could have used meanwhile."""
        return min(sum(self.threads), self.allocated) * (time.monotonic() - self._began)

    def configure(self, threads: int | str, has_gpu: bool, islands: int) -> None:
        """Divide the ranks into archipelagos, which have a rank for each island. The last takes those left over."""
        firsts = range(0, max(self.ranks // islands, 1) * islands, islands)
        ends = [*firsts[1:], self.ranks]
        self._configure(threads, has_gpu, [range(*bounds) for bounds in zip(firsts, ends, strict=True)])

    def _configure(self, threads: int | str, has_gpu: bool, archipelagos: list[range]) -> None:
        self.archipelagos = archipelagos
        self.threads = [threads if isinstance(threads, int) else cores.own for cores in self.cores]
        self._pool = Threads(self.threads[self.rank], has_gpu)
        self._own = next((ranks for ranks in archipelagos if self.rank in ranks), range(1))
        self._scheduler = Scheduler({rank: self.threads[rank] for rank in self._own}, self._request)

    def share[S: Shared](self, shared: S) -> S:
        """An object that every archipelago needs, put on all nodes. Use the one returned in its place."""
        return shared

    def run[T](
        self,
        plan: Plan[T],
        listen: Callable[[Progress], None] = lambda _: None,
        tick: Callable[[], None] = lambda: None,
    ) -> T:
        """The plan's value. `listen` hears its progress. `tick` is called often, and may raise to stop it."""
        outcome: list[T] = []
        self._listen = listen
        self._scheduler.start(plan, outcome.append)
        try:
            while True:
                self._dispatch()
                if outcome:
                    return outcome[0]
                tick()
                self._wait()
        except BaseException:
            self._pool.cancel()
            raise

    def start_on(self, rank: int, tasks: list[Task], reply: Reply) -> None:
        """Start tasks on a rank, outside any plan."""
        self._pool.submit(tasks, reply)

    def on_every_rank(self, tasks: list[Task]) -> list[Any]:
        """The value of tasks[r] on rank r."""
        values: dict[int, list[Any]] = {}
        for rank, task in enumerate(tasks):
            self.start_on(rank, [task], partial(values.__setitem__, rank))
        while len(values) < len(tasks):
            self._wait()
        return [values[rank][0] for rank in range(len(tasks))]

    def _dispatch(self) -> None:
        for batch in self._scheduler.due():
            self.start_on(batch.rank, batch.tasks, partial(self._scheduler.finish, batch))

    def _wait(self) -> None:
        self._pool.answer(_TICK)

    def _request(self, step: Any, deliver: Deliver) -> None:
        deliver(np.empty(*step) if isinstance(step, Allocation) else self._listen(step))  # type: ignore[func-returns-value]
