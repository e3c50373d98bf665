"""Who does the islands' work. Alone, a process spreads it over its threads; `transport` adds other ranks."""

import os
import platform
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from islands.errors import InputError
from islands.methods.ranks import Ranks, Work
from islands.parallel import batching
from islands.parallel.launcher import granted

_MOST_TOGETHER = 256  # islands that share a GPU's batches; each needs a thread


def usable_cores() -> set[int]:
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set(range(os.cpu_count() or 1))


def _take_gpu(_: Any, __: Any, crew: "Crew") -> str:
    """What is wrong, if anything."""
    who = f"rank {crew.rank} on {platform.node()}" if crew.ranks > 1 else platform.node()
    try:
        from islands.methods.elm import gpu

        gpu.attach(crew.place, crew.neighbours)
    except Exception as error:  # a missing driver, library or compiler each has a type of its own
        if isinstance(error, ModuleNotFoundError) and error.name == "cupy":
            return f"{who} has no CuPy. Install it with `pip install '.[gpu]'` in the islands folder"
        reason = " ".join(str(error).replace("==", "").split())
        return f"{who} has no usable GPU ({reason:.400}). Check `nvidia-smi`, ask SLURM for one with --gpus-per-node"
    crew.serve_gpu = gpu.serve
    return ""


class Crew(Ranks):
    place, neighbours = 0, 1  # the rank and the ranks within the node
    serve_gpu: batching.Serve | None = None

    def __init__(self, threads: int | str = "auto") -> None:
        self.threads = threads
        self.cores = min(len(usable_cores()), granted("SLURM_CPUS_ON_NODE"))

    def equip(self, device: str) -> None:
        """Give every rank a GPU, if that is the job's device."""
        if device == "gpu" and (faults := list(filter(None, self.everywhere(_take_gpu, None)))):
            raise InputError(f"device is gpu, but {faults[0]}, or set device to cpu.")

    def map(self, work: Work, common: Any, items: list[Any]) -> list[Any]:
        """[work(shared, common, item) for item in items], wherever they are computed."""
        threads = self.threads_for(len(items))
        if self.serve_gpu:
            calls: list[Callable[[], Any]] = [partial(work, self.shared, common, item) for item in items]
            waves = (calls[start : start + _MOST_TOGETHER] for start in range(0, len(calls), _MOST_TOGETHER))
            return [value for wave in waves for value in batching.together(self.serve_gpu, wave, threads)]
        if threads <= 1:
            return [work(self.shared, common, item) for item in items]
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(partial(work, self.shared, common), items))

    def threads_for(self, items: int) -> int:
        return min(items, self.threads if isinstance(self.threads, int) else self.cores)
