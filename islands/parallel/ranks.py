"""Running plans on MPI ranks.

The first rank of each archipelago runs a scheduler for that archipelago's ranks. Rank 0, the master, also hands whole
plans to the others' first ranks, so its load does not grow with the allocation. A message names the method that is to
handle it.
"""

import itertools
import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from islands.errors import InputError
from islands.parallel import halting
from islands.parallel.executor import Executor
from islands.parallel.memory import Location, NodeMemory, Region, as_bytes
from islands.parallel.plans import Allocation, Delegation, Plan, Progress, Shared, Task
from islands.parallel.scheduler import Deliver
from islands.parallel.sharing import Catalogue, Changes
from islands.parallel.threads import Reply
from islands.parallel.transport import Transport, pause_after

_BUSY_PAUSE = 0.002  # seconds between looks for a message, at least, while this rank's own threads need the core
_PROGRESS_GAP = 2.0  # seconds between an archipelago's messages of progress

Place = tuple[Location, tuple[int, ...], np.dtype]  # of a task's `into`


class MpiExecutor(Executor):
    def __init__(self, transport: Transport) -> None:
        super().__init__()
        self._transport, self._memory = transport, NodeMemory(transport.node_file)
        self.rank, self.nodes, self.cores = transport.rank, transport.nodes, transport.cores
        self._catalogue = Catalogue(self.rank, self._memory)
        self._tickets, self._awaited = itertools.count(), dict[int, Deliver]()
        self._unsent: dict[Any, Progress] = {}
        self._heard = self._reported = time.monotonic()
        self._outcome: list[Any] = []
        self._on_configure(1, False, [range(self.ranks)])

    def _tell(self, ranks: range, *message: Any) -> None:
        for rank in ranks[1:]:
            self._transport.send(rank, *message)

    def _await(self, deliver: Deliver) -> tuple[int, int]:
        """The address to which another rank is to reply."""
        self._awaited[ticket := next(self._tickets)] = deliver
        return self.rank, ticket

    def _hand_over_cpu_seconds(self) -> float:
        """They travel with replies and progress, and so add up on the master without a message of their own."""
        self._cpu_offset -= (seconds := self.cpu_seconds)
        return seconds

    def _reply(self, address: tuple[int, int], value: Any) -> None:
        self._transport.send(address[0], "reply", address[1], value, self._hand_over_cpu_seconds())

    def _on_reply(self, ticket: int, value: Any, cpu_seconds: float) -> None:
        self._cpu_offset += cpu_seconds
        self._awaited.pop(ticket)(value)

    def configure(self, threads: int | str, has_gpu: bool, islands: int) -> None:
        super().configure(threads, has_gpu, islands)
        self._tell(range(self.ranks), "configure", threads, has_gpu, self.archipelagos)
        self._on_configure(threads, has_gpu, self.archipelagos)

    def _on_configure(self, threads: int | str, has_gpu: bool, archipelagos: list[range]) -> None:
        self._configure(threads, has_gpu, archipelagos)
        self._memory.archipelago = archipelagos.index(self._own)
        self._transport.form_group(self._own)

    def _broadcast(self, ranks: range, regions: list[Region]) -> None:
        if regions and len({self.nodes[rank] for rank in ranks}) > 1:
            self._tell(ranks, "broadcast", ranks, [(region.offset, len(region)) for region in regions])
            self._transport.broadcast(ranks, lambda: list(map(as_bytes, regions)))
        for region in regions:
            region.is_on_other_nodes = True

    def _on_broadcast(self, ranks: range, places: list[tuple[int, int]]) -> None:
        with self._transport.ending_all_on_error():  # the others are in the broadcast, and hear no message
            self._transport.broadcast(ranks, lambda: [as_bytes(self._memory.make(*place)) for place in places])

    def share[S: Shared](self, shared: S) -> S:
        key, description = self._catalogue.describe(shared, partial(self._broadcast, range(self.ranks)))
        return self._catalogue.unpack([(key,)], {key: description})[0][0]

    def _pack(self, calls: list[tuple[Any, ...]], rank: int) -> tuple[list[tuple[Any, ...]], Changes]:
        return self._catalogue.pack(calls, rank, partial(self._broadcast, self._own))

    def start_on(self, rank: int, tasks: list[Task], reply: Reply) -> None:
        if rank == self.rank:
            return super().start_on(rank, tasks, reply)
        is_near = self.nodes[rank] == self.nodes[self.rank]  # then it fills `into` itself
        places = [
            (self._memory.locate(task.into), task.into.shape, task.into.dtype)
            if is_near and task.into is not None
            else None
            for task in tasks
        ]
        address = self._await(
            reply if is_near else lambda values: reply(list(map(Task.stored, tasks, values, strict=True)))
        )
        calls = self._pack([(task.function, *task.arguments) for task in tasks], rank)
        return self._transport.send(rank, "tasks", address, places, *calls)

    def _on_tasks(
        self, address: tuple[int, int], places: list[Place | None], calls: list[tuple[Any, ...]], changes: Changes
    ) -> None:
        tasks = [
            Task(call[0], call[1:], into=place and self._memory.view(place[0]).view(place[2]).reshape(place[1]))  # type: ignore[arg-type]
            for call, place in zip(self._catalogue.unpack(calls, changes), places, strict=True)
        ]
        self._pool.submit(tasks, partial(self._reply, address))

    def _request(self, step: Any, deliver: Deliver) -> None:
        if isinstance(step, Allocation):
            count = math.prod(step.shape)
            region = self._memory.allocate(count * np.dtype(step.dtype).itemsize)
            deliver(np.frombuffer(region, step.dtype, count).reshape(step.shape))
        elif isinstance(step, Delegation):
            rank = self.archipelagos[step.archipelago].start
            calls = self._pack([(step.function, *step.arguments)], rank)
            self._transport.send(rank, "plan", self._await(deliver), *calls)
        else:
            super()._request(step, deliver)

    def _on_plan(self, address: tuple[int, int], calls: list[tuple[Any, ...]], changes: Changes) -> None:
        function: Callable[..., Plan[Any]]
        [(function, *arguments)] = self._catalogue.unpack(calls, changes)

        def finish(value: Any) -> None:
            self._send_progress()
            self._reply(address, value)

        self._scheduler.start(function(*arguments), finish)

    def _send_progress(self) -> None:
        if self._unsent:
            self._transport.send(0, "progress", list(self._unsent.values()), self._hand_over_cpu_seconds())
        self._unsent, self._reported = {}, time.monotonic()

    def _on_progress(self, news: list[Progress], cpu_seconds: float) -> None:
        self._cpu_offset += cpu_seconds
        for progress in news:
            self._listen(progress)

    def _on_signal(self, name: str) -> None:
        halting.received.append(name)

    def _on_bad_input(self, error: InputError) -> None:
        raise error

    def _wait(self) -> None:
        """Handle one message or one finished batch, or else pause."""
        if message := self._transport.receive():
            getattr(self, f"_on_{message[0]}")(*message[1:])
        else:
            pause = max(pause_after(time.monotonic() - self._heard), _BUSY_PAUSE if self._pool.unanswered else 0)
            if not self._pool.answer(pause_after(0) if self._transport.is_sending else pause):
                return
        self._heard = time.monotonic()

    def serve(self) -> Any:
        """The life of every rank but the master: handle messages until the master's outcome arrives, and return it."""
        self._listen = lambda progress: self._unsent.__setitem__(progress.key, progress)
        signals = 0
        while not self._outcome:
            try:
                self._dispatch()
                self._wait()
            except InputError as error:
                self._transport.send(0, "bad_input", error)
            for name in halting.received[signals:]:
                signals += 1
                self._transport.send(0, "signal", name)
            if time.monotonic() - self._reported > _PROGRESS_GAP and not self._outcome:
                self._send_progress()
        return self._outcome[0]

    def _on_end(self, outcome: Any) -> None:
        self._outcome.append(outcome)

    def end(self, outcome: Any) -> None:
        """On every rank. A rank hears of the end from its archipelago's first, and so after all its other orders."""
        for ranks in self.archipelagos[1:] if self.rank == 0 else ():
            self._transport.send(ranks.start, "end", outcome)
        if self.rank == self._own.start:
            self._tell(self._own, "end", outcome)
        self._pool.cancel()
        self._transport.close()
        self._catalogue.close()
        self._memory.close()
