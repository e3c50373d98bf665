"""A process's working threads. Its main thread only coordinates, so it is always free to heed a signal."""

import itertools
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from islands.errors import explaining_memory
from islands.parallel import batching, halting
from islands.parallel.plans import Task

Reply = Callable[[list[Any]], None]


class Threads:
    def __init__(self, count: int, has_gpu: bool) -> None:
        self._count, self._has_gpu = count, has_gpu
        self._pool, self._cancelled = ThreadPoolExecutor(count), threading.Event()
        self._finished: SimpleQueue[tuple[list[Future[list[Any]]], Reply]] = SimpleQueue()
        self.unanswered = 0

    def _perform(self, task: Task) -> Any:
        halting.watch(self._cancelled)
        with explaining_memory():
            return task.perform()

    def _perform_all(self, tasks: list[Task]) -> list[Any]:
        if self._has_gpu:
            return batching.in_rounds([partial(self._perform, task) for task in tasks], self._count)
        return [self._perform(task) for task in tasks]

    def submit(self, tasks: list[Task], reply: Reply) -> None:
        """`answer` will give their values to `reply`."""
        parts = [tasks] if self._has_gpu or self._count == 1 else [[task] for task in tasks]
        futures = [self._pool.submit(self._perform_all, part) for part in parts]
        ended = itertools.count(1)

        def count_down(_: Any) -> None:
            if next(ended) == len(futures):
                self._finished.put((futures, reply))

        self.unanswered += 1
        for future in futures:
            future.add_done_callback(count_down)

    def answer(self, seconds: float) -> bool:
        """Wait so long for some tasks to end, and reply for them. A task's exception is raised here."""
        try:
            futures, reply = self._finished.get(timeout=seconds)
        except Empty:
            return False
        self.unanswered -= 1
        values = [value for future in futures for value in future.result()]
        futures.clear()  # their callbacks hold this list, and that circle would keep the tasks' large arguments alive
        reply(values)
        return True

    def cancel(self) -> None:
        self._cancelled.set()

    def close(self) -> None:
        self.cancel()
        self._pool.shutdown(cancel_futures=True)
