"""Messages and broadcasts between MPI ranks. Nothing else uses mpi4py.

Waits poll with sleeps: MPI's own waits spin, and starve the working threads.
"""

import os
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from islands.errors import InputError, OutOfMemory, explaining_memory
from islands.parallel.cores import survey, usable_cores
from islands.parallel.launcher import fewest_ranks

_PIECE = 1 << 30  # bytes in one broadcast; Open MPI fails above 2 GiB


def pause_after(idle: float) -> float:
    """The seconds to sleep between two looks for a message, after so many without one."""
    return min(0.01, 1e-4 + idle / 20)


def _wait(is_ready: Callable[[], Any]) -> None:
    started = time.monotonic()
    while not is_ready():
        time.sleep(pause_after(time.monotonic() - started))


def _start_mpi() -> Any:
    os.environ.setdefault("MPIR_CVAR_ENABLE_HEAVY_YIELD", "1")  # for the few collectives that cannot be polled
    try:
        from mpi4py import MPI
    except ImportError, RuntimeError:
        raise InputError(
            "A launcher started islands, but no MPI library could be loaded. Load your site's MPI module, "
            "or run `pip install mpich`, or start islands without a launcher."
        ) from None
    if MPI.COMM_WORLD.size == 1 < fewest_ranks():
        library = " ".join(MPI.Get_library_version().split()[:3]).rstrip(",")
        raise InputError(
            "Several processes were launched, but each is alone: the launcher does not match the MPI library "
            f"({library}). Use that library's own mpirun or, under SLURM, `srun --mpi=pmi2` for MPICH and "
            "`srun --mpi=pmix` for Open MPI. If the processes are meant to be separate runs, set ISLANDS_ALONE=1."
        )
    return MPI


class Transport:
    def __init__(self) -> None:
        self._mpi = _start_mpi()
        from mpi4py.util import pkl5

        self._world = pkl5.Intracomm(self._mpi.COMM_WORLD.Dup())
        self._groups: dict[range, tuple[Any, Any]] = {}  # all their ranks, and the first of them on each node
        self._sending: list[Any] = []
        self._sent, self._received = np.zeros(self._world.size, np.int64), 0
        self.rank = self._world.rank
        node, cores = self._world.Split_type(self._mpi.COMM_TYPE_SHARED), usable_cores()
        facts = self._world.allgather((node.bcast(self.rank), survey(cores, node.allgather(cores))))
        self.nodes, self.cores = map(list, zip(*facts, strict=True))
        self.node_file = self._open_together(node)
        node.free()

    @staticmethod
    def _open_together(node: Any) -> int:
        """A file in memory, which loses its name at once so that a killed job leaves nothing behind."""
        path = None
        if node.rank == 0:
            descriptor, path = tempfile.mkstemp(
                prefix="islands-", dir="/dev/shm" if os.path.isdir("/dev/shm") else None
            )
            os.close(descriptor)
        descriptor = os.open(node.bcast(path), os.O_RDWR)
        node.Barrier()
        if path:
            os.unlink(path)
        return descriptor

    def send(self, rank: int, *message: Any) -> None:
        self._sending.append(self._world.isend(message, rank))
        self._sent[rank] += 1

    @property
    def is_sending(self) -> bool:
        """A large message moves only while its sender keeps asking."""
        self._sending = [request for request in self._sending if not request.test()[0]]
        return bool(self._sending)

    def receive(self) -> tuple[Any, ...] | None:
        if not (message := self._world.improbe()):
            return None
        self._received += 1
        with self.ending_all_on_error():  # its sender would wait for ever
            return message.recv()

    def form_group(self, ranks: range) -> None:
        """Every rank calls this at once, each with the group that it is in."""
        if ranks not in self._groups:
            is_first = all(self.nodes[rank] != self.nodes[self.rank] for rank in range(ranks.start, self.rank))
            group = self._world.Split(ranks.start)
            self._groups[ranks] = group, group.Split(0 if is_first else self._mpi.UNDEFINED)

    def broadcast(self, ranks: range, buffers: Callable[[], list[np.ndarray]]) -> None:
        """Copy the first rank's buffers to one rank on each other node. All the group's ranks call this."""
        group, firsts = self._groups[ranks]
        for buffer in buffers() if firsts else ():
            for start in range(0, len(buffer), _PIECE):
                firsts.Bcast(buffer[start : start + _PIECE])
        _wait(group.Ibarrier().Test)

    def close(self) -> None:
        """Every rank calls this. Messages that are still on their way are taken and dropped, or MPI could not end."""
        expected = np.empty_like(self._sent)
        counting = self._world.Iallreduce(self._sent, expected)

        def is_drained() -> bool:
            while self.receive():
                pass
            return not self.is_sending and counting.Test() and self._received == expected[self.rank]

        _wait(is_drained)
        for communicator in (*(one for group in self._groups.values() for one in group), self._world):
            communicator.free()

    @contextmanager
    def ending_all_on_error(self) -> Iterator[None]:
        """Otherwise the other ranks would wait for ever."""
        try:
            with explaining_memory():
                yield
        except BaseException as error:
            is_memory = isinstance(error, OutOfMemory)
            cause = error if is_memory else traceback.format_exc()
            print(f"islands: rank {self.rank} failed, so the job ends.\n{cause}", file=sys.__stderr__, flush=True)
            time.sleep(0.2)  # launchers drop output that is on its way when the job is aborted
            self._mpi.COMM_WORLD.Abort(1 + is_memory)
            os._exit(1 + is_memory)  # under MPICH, Abort can return
