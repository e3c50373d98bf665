"""How level the islands of a default search are, and how much of its time is in compiled code."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import thread_time
from typing import Any
from unittest.mock import patch

import numpy as np
from islands.methods.berth import Task
from swarm_common import task_of
from threadpoolctl import threadpool_limits

from islands.archipelago.loop import Voyage, sail
from islands.archipelago.roster import roster
from islands.compiled import jit
from islands.job.schema import parse_assignment
from islands.parallel.executor import Crew


def island_seconds(task: Task) -> np.ndarray:
    """(epochs, islands), of one search on one thread."""
    *_, voyage = sail(task, Voyage(), Crew(1))
    return np.reshape([step.seconds for step in voyage.history], (voyage.epoch, -1))


@contextmanager
def kernel_clock() -> Iterator[list[float]]:
    """Lists the CPU time of each call from Python to a kernel. NumPy's own loops count as Python."""
    calls, call = [], jit._Kernel.__call__

    def timed(*arguments: Any) -> Any:
        started = thread_time()
        value = call(*arguments)
        calls.append(thread_time() - started)
        return value

    with patch.object(jit._Kernel, "__call__", timed):
        yield calls


def compiled_share(task: Task) -> tuple[float, float]:
    """A whole search's CPU seconds, the master's included, and their share in kernels."""
    with kernel_clock() as calls:
        started = thread_time()
        island_seconds(task)
        seconds = thread_time() - started
    return seconds, sum(calls) / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder of NAME.csv.gz files")
    parser.add_argument("--names", nargs="+", default=["sonar", "colon", "spambase"])
    parser.add_argument("--sizes", nargs="+", default=["auto", "10"])
    parser.add_argument("--repeats", type=int, default=3, help="of the same search; the least time counts")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    args = parser.parse_args()
    print("table, size: ms an epoch of the median island; slowest / fastest; compiled; each kind / the median island")
    for name in args.names:
        for size in args.sizes:
            settings = {"select.size": size} | dict(map(parse_assignment, args.set))
            task = task_of(next(args.data.glob(f"{name}.*.gz")), settings)
            seconds = np.min([island_seconds(task) for _ in range(args.repeats)], axis=0).mean(axis=0)
            kinds = np.array([island.kind for island in roster(task.settings, 0, len(task.problem.labels))])
            share = min(compiled_share(task) for _ in range(args.repeats))[1]
            middle, line = np.median(seconds), f"{name:<10}{size:<5}"
            line += f"{1000 * middle:6.1f}{seconds.max() / seconds.min():6.2f}{share:5.0%}"
            for kind in dict.fromkeys(kinds):
                own = seconds[kinds == kind] / middle
                line += f"  {kind} {own.min():.2f}" + f"-{own.max():.2f}" * (len(own) > 1)
            print(line, flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
