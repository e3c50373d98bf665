"""Giving every rank a GPU."""

import platform

from islands.errors import InputError
from islands.methods import kinds
from islands.parallel.executor import Executor
from islands.parallel.plans import Task
from islands.settings import Settings


def _attach(settings: Settings, who: str, place: int, neighbours: int) -> str:
    """What is wrong, if anything."""
    who += platform.node()
    try:
        for method in kinds.in_use(settings).values():
            if method.attach_gpu:
                method.attach_gpu(place, neighbours)
    except Exception as error:  # a missing driver, library or compiler each has a type of its own
        if isinstance(error, ModuleNotFoundError) and error.name == "cupy":
            return f"{who} has no CuPy. Install it with `pip install '.[gpu]'` in the islands folder"
        reason = " ".join(str(error).replace("==", "").split())
        return f"{who} has no usable GPU ({reason:.400}). Check `nvidia-smi`, ask SLURM for one with --gpus-per-node"
    return ""


def attach_gpus(settings: Settings, executor: Executor) -> None:
    nodes = executor.nodes
    tasks = [
        Task(_attach, (settings, f"rank {rank} on " * (len(nodes) > 1), nodes[:rank].count(node), nodes.count(node)))
        for rank, node in enumerate(nodes)
    ]
    if faults := list(filter(None, executor.on_every_rank(tasks))):
        raise InputError(f"device is gpu, but {faults[0]}, or set device to cpu.")
