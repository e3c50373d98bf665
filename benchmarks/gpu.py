"""Wall-clock seconds of whole searches on one GPU, on one core and on many CPU ranks. Run it on a quiet machine.

python benchmarks/gpu.py --data FOLDER [--cores 16] [--set KEY=VALUE]...

Each job runs a fixed number of epochs, so every device does the same modelled work. Start-up is not counted.
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cupy
import numpy as np
from launching import MPICH
from searching import search_for, wall_seconds

from islands.job.schema import make_job, parse_assignment
from islands.methods.elm.layer import Network
from islands.methods.elm.objective import ElmObjective

FIXED = ["select.enumerate=false", "budget.epochs=4", "budget.patience=null"]
JOBS = {"default": [], "large": ["islands.kinds=elm", "elm.population=500", "budget.effort=100"]}


def kernel_rate(objective: ElmObjective, start: float) -> float:
    """Calls a second, in the two seconds from `start`."""
    subsets = np.tile(np.arange(min(16, len(objective.problem.relevance)), dtype=np.int32), (20, 1))
    objective(subsets)
    time.sleep(max(0, start - time.time()))
    began, calls = time.perf_counter(), 0
    while (spent := time.perf_counter() - began) < 2:
        objective(subsets)
        calls += 1
    return calls / spent


def gain_of_copies(path: Path, copies: int) -> float:
    """What independent processes get out of the machine, over one alone: no search can scale better."""
    problem = search_for(path, {"islands.kinds": "elm"}).problem
    objective = ElmObjective(problem, range(min(600, len(problem.target))), Network(0, 1, 44, 1.0, 3.0, True, 1))
    alone = kernel_rate(objective, 0)
    with ProcessPoolExecutor(copies) as pool:
        return sum(pool.map(kernel_rate, [objective] * copies, [time.time() + 5] * copies)) / alone


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds NAME.csv.gz")
    parser.add_argument("--names", nargs="+", default=["madelon", "spambase", "letter"])
    parser.add_argument("--cores", type=int, default=16)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    cores, lines = arguments.cores, []
    for name in arguments.names:
        table = arguments.data / f"{name}.csv.gz"
        copies = gain_of_copies(table, cores)
        for job, own in JOBS.items():
            keys = [*FIXED, *own, *arguments.set]
            # Twice, as CuPy compiles each operation when it is first used.
            on_gpu = min(wall_seconds(table, [*keys, "device=gpu", f"threads={cores}"], []) for _ in range(2))
            on_one, on_all = (wall_seconds(table, [*keys, "threads=1"], launcher) for launcher in ([], MPICH(cores)))
            epochs = make_job(table, dict(map(parse_assignment, keys))).budget.epochs
            seconds = f"{on_gpu:8.2f} {on_one:8.2f} {on_all:8.2f} {on_all / epochs:9.2f}"
            ratios = f"{on_one / on_gpu:9.2f} {on_all / on_gpu:10.2f} {on_one / on_all:11.2f} {copies:12.2f}"
            lines.append(f"{name:10} {job:8} {seconds} | {ratios}")
    print(cupy.cuda.runtime.getDeviceProperties(0)["name"].decode(), f"beside {cores} ranks: seconds | speed ratios")
    print("table      job           GPU     core    ranks  an epoch |  GPU/core  GPU/ranks  ranks/core  copies/core")
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()
