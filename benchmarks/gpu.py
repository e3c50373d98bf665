"""Wall-clock seconds of whole searches on one GPU, on one core and on many CPU ranks. Run it on a quiet machine.

python benchmarks/gpu.py --data FOLDER [--cores 16] [--set KEY=VALUE]...

Each job runs a fixed number of epochs, so every device does the same modelled work. Start-up is not counted.
"""

import argparse
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cupy
import numpy as np
from islands.study.selection import prepare
from launching import ISLANDS, MPICH

from islands import load
from islands.io.read import read_table
from islands.job.constraints import constrain
from islands.job.schema import make_job
from islands.methods.elm.layer import Network
from islands.methods.elm.objective import ElmObjective

FIXED = ["evaluate.folds=0", "select.enumerate=false", "budget.epochs=4", "budget.patience=null"]
JOBS = {"default": [], "large": ["islands.kinds=elm", "elm.population=500", "budget.effort=100"]}


def search(table: Path, keys: list[str], ranks: int = 1) -> tuple[float, int]:
    """Its seconds and epochs."""
    with tempfile.TemporaryDirectory() as folder:
        out, launcher = Path(folder, "result.h5"), MPICH(ranks) if ranks > 1 else []
        command = [*launcher, *ISLANDS, "run", str(table), "--quiet", f"--out={out}", *(f"--set={key}" for key in keys)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        result = load(out)
        return result.seconds, result.searches["epoch"].sum()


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
    job = make_job(path, {"islands.kinds": "elm"})
    table = read_table(job.data)
    problem = prepare(table, np.arange(len(table.labels)), job, constrain(table, job), 0).task.problem
    objective = ElmObjective(problem, range(min(600, len(table.labels))), Network(0, 1, 44, 1.0, 3.0, True, 1))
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
            on_gpu = min(search(table, [*keys, "device=gpu", f"threads={cores}"])[0] for _ in range(2))
            (on_one, epochs), (on_all, _) = (search(table, [*keys, "threads=1"], ranks) for ranks in (1, cores))
            seconds = f"{on_gpu:8.2f} {on_one:8.2f} {on_all:8.2f} {on_all / epochs:9.2f}"
            ratios = f"{on_one / on_gpu:9.2f} {on_all / on_gpu:10.2f} {on_one / on_all:11.2f} {copies:12.2f}"
            lines.append(f"{name:10} {job:8} {seconds} | {ratios}")
    print(cupy.cuda.runtime.getDeviceProperties(0)["name"].decode(), f"beside {cores} ranks: seconds | speed ratios")
    print("table      job           GPU     core    ranks  an epoch |  GPU/core  GPU/ranks  ranks/core  copies/core")
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()
