"""A crew of MPI ranks. Nothing else uses mpi4py.

Every wait polls with sleeps: MPI's own waits spin, and starve the working ranks when there are more than cores.
"""

import os
import pickle
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from islands.errors import InputError
from islands.methods.ranks import Work
from islands.parallel import halting
from islands.parallel.executor import Crew, usable_cores
from islands.parallel.launcher import granted, rank_and_size

_PIECE = 1 << 30  # bytes in one broadcast; Open MPI fails above 2 GiB


def _wait(ready: Callable[[], Any]) -> Any:
    started = time.monotonic()
    while not (value := ready()):
        time.sleep(min(0.01, 1e-4 + (time.monotonic() - started) / 50))
    return value


def _finish(requests: list[Any]) -> list[Any]:
    """Each request's value, which only a receive has."""

    def value_of(request: Any) -> list[Any]:
        is_done, value = request.test()
        return [value] * is_done

    return [_wait(partial(value_of, request))[0] for request in requests]


def _start_mpi() -> Any:
    os.environ.setdefault("MPIR_CVAR_ENABLE_HEAVY_YIELD", "1")  # for the few collectives that cannot be polled
    launched = rank_and_size()[1]
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError):
        raise InputError(
            f"{launched} processes were launched, but no MPI library could be loaded. Load your site's MPI module, "
            "or run `pip install mpich`, or start islands without a launcher."
        ) from None
    if MPI.COMM_WORLD.size == 1:
        library = " ".join(MPI.Get_library_version().split()[:3]).rstrip(",")
        raise InputError(
            f"{launched} processes were launched, but each is alone: the launcher does not match the MPI library "
            f"({library}). Use that library's own mpirun or, under SLURM, `srun --mpi=pmi2` for MPICH and "
            "`srun --mpi=pmix` for Open MPI. If the processes are meant to be separate runs, set ISLANDS_ALONE=1."
        )
    return MPI


class MpiCrew(Crew):
    def __init__(self) -> None:
        super().__init__()
        self.mpi = _start_mpi()
        from mpi4py.util import pkl5

        self.world = pkl5.Intracomm(self.mpi.COMM_WORLD.Dup())
        self.rank, self.ranks = self.world.rank, self.world.size
        self.node = self.world.Split_type(self.mpi.COMM_TYPE_SHARED)
        self.place, self.neighbours = self.node.rank, self.node.size
        self.leaders = self.world.Split(0 if self.node.rank == 0 else self.mpi.UNDEFINED)
        cores = usable_cores()
        rivals = sum(bool(cores & theirs) for theirs in self.node.allgather(cores))
        shares = len(cores) // rivals, granted("SLURM_CPUS_ON_NODE") // self.node.size, granted("SLURM_CPUS_PER_TASK")
        self.cores = max(1, min(shares))
        self.window: Any = None
        self.memory = np.empty(0, np.uint8)

    def _send(self, messages: dict[int, Any]) -> None:
        _finish([self.world.isend(message, rank) for rank, message in messages.items()])

    def _receive(self, ranks: Iterable[int]) -> list[Any]:
        """All transfers are begun before any is awaited, since a sender that sleeps holds up its own."""
        return _finish([_wait(partial(self.world.improbe, rank)).irecv() for rank in ranks])

    def _tell_all(self, *message: Any) -> None:
        self._send(dict.fromkeys(range(1, self.ranks), message))

    def share(self, shared: Any) -> None:
        buffers: list[pickle.PickleBuffer] = []
        header = pickle.dumps(shared, protocol=5, buffer_callback=buffers.append)
        sizes = [buffer.raw().nbytes for buffer in buffers]
        self._tell_all("share", header, sizes)
        self._place(header, sizes, buffers)

    def _place(self, header: bytes, sizes: list[int], buffers: list[pickle.PickleBuffer]) -> None:
        """Put the arrays of a shared object into one window on each node."""
        starts = np.cumsum([0, *(size // 64 * 64 + 64 for size in sizes)]).tolist()
        self.shared = None
        if starts[-1] > len(self.memory):
            self._free_window()
            room = starts[-1] + starts[-1] // 16 + (1 << 16)  # later folds then fit too
            self.window = self.mpi.Win.Allocate_shared(room if self.node.rank == 0 else 0, 1, comm=self.node)
            self.memory = np.frombuffer(self.window.Shared_query(0)[0], np.uint8)
        views = [self.memory[start : start + size] for start, size in zip(starts, sizes, strict=False)]
        for view, buffer in zip(views, buffers, strict=False):
            view[:] = np.frombuffer(buffer.raw(), np.uint8)
        if self.node.rank == 0:
            for start in range(0, starts[-1], _PIECE):
                self.leaders.Bcast(self.memory[start : min(start + _PIECE, starts[-1])])
        _wait(self.node.Ibarrier().Test)
        self.shared = pickle.loads(header, buffers=views)

    def _free_window(self) -> None:
        if self.window is not None:
            self.window.Free()

    def _work(self, work: Work, common: Any, items: list[Any]) -> list[Any] | BaseException:
        """A stop travels as a value, so that every rank's answer is still collected."""
        try:
            return super().map(work, common, items)
        except (halting.Halt, InputError) as stop:
            return stop

    def map(self, work: Work, common: Any, items: list[Any]) -> list[Any]:
        cuts = [-(-len(items) * rank // self.ranks) for rank in range(self.ranks + 1)]
        shares = [items[start:stop] for start, stop in pairwise(cuts)]
        busy = [rank for rank in range(1, self.ranks) if shares[rank]]
        brief = pickle.dumps((self.threads, halting.deferred, work, common))  # once, however many ranks there are
        self._send({rank: ("map", brief, shares[rank]) for rank in busy})
        results: list[Any] = []
        for part in [self._work(work, common, shares[0]), *self._receive(busy)]:
            if isinstance(part, BaseException):
                raise part
            results += part
        return results

    def _together(self, work: Work, common: Any) -> Any:
        with halting.deferring(*halting.NAMES):  # a rank that stopped would leave the others waiting for it
            return work(self.shared, common, self)

    def everywhere(self, work: Work, common: Any) -> list[Any]:
        self._tell_all("everywhere", work, common)
        return [self._together(work, common), *self._receive(range(1, self.ranks))]

    def exchange(self, parcels: list[Any]) -> list[Any]:
        others = [rank for rank in range(self.ranks) if rank != self.rank]
        requests = [self.world.isend(parcels[rank], rank) for rank in others]
        received = self._receive(others)
        _finish(requests)
        received.insert(self.rank, parcels[self.rank])
        return received

    def serve(self) -> Any:
        """A worker's life: do as the master says. Gives the master's last word."""
        while True:
            match self._receive([0])[0]:
                case "share", header, sizes:
                    self._place(header, sizes, [])
                case "map", brief, items:
                    self.threads, deferred, work, common = pickle.loads(brief)
                    with halting.deferring(*deferred):
                        self._send({0: self._work(work, common, items)})
                case "everywhere", work, common:
                    self._send({0: self._together(work, common)})
                case "disband", word:
                    return word

    def disband(self, word: Any) -> None:
        """On every rank, once the master's part is done."""
        if self.rank == 0:
            self._tell_all("disband", word)
        self.shared = None
        self._free_window()
        for communicator in (self.leaders, self.node, self.world):
            communicator.free()

    @contextmanager
    def ending_all_on_error(self) -> Iterator[None]:
        """Otherwise the other ranks would wait for ever."""
        try:
            yield
        except BaseException:
            message = f"islands: rank {self.rank} failed, so the job ends.\n{traceback.format_exc()}"
            print(message, file=sys.__stderr__, flush=True)
            time.sleep(0.2)  # launchers drop output that is on its way when the job is aborted
            self.mpi.COMM_WORLD.Abort(1)
            os._exit(1)  # under MPICH, Abort can return
