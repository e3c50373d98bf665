"""Project the efficiency on many ranks, from CPU time and bytes measured in one process.

python benchmarks/scaling.py --data FOLDER [--set KEY=VALUE]...

An epoch takes its slowest rank's time, and then the master's, the network's and the polling's, with no overlap.
"""

import argparse
import pickle
import time
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from islands.archipelago.loop import Voyage, sail
from islands.archipelago.warming import warm
from islands.io.read import read_table
from islands.io.table import Table
from islands.job.schema import make_job, parse_assignment
from islands.methods.ranks import Work
from islands.parallel.executor import Crew
from islands.settings import Settings
from islands.study.assessment import assess
from islands.study.selection import choose, prepare
from islands.study.study import Study

BYTES_A_SECOND, SECONDS_A_MESSAGE = 1e9, 50e-6  # assumed of the network, the second with mpi4py's own time
POLLING = 0.02  # seconds an epoch: the longest sleep of a worker, and then of the master
CHECKPOINTS = 0.01
EPOCHS_A_SEARCH = 20


class Meter(Crew):
    """Does each rank's part in turn, with the pickling that the transport does."""

    def __init__(self) -> None:
        super().__init__(1)
        self.islands: list[list[float]] = []
        self.bytes = 0

    def map(self, work: Work, common: Any, items: list[Any]) -> list[Any]:
        brief, results = pickle.dumps((work, common)), []
        self.islands.append([])
        for item in items:
            order = pickle.dumps((brief, [item]), 5)
            started = time.process_time()
            answer = pickle.dumps(work(self.shared, pickle.loads(brief)[1], pickle.loads(order)[1][0]), 5)
            self.islands[-1].append(time.process_time() - started)
            results.append(pickle.loads(answer))
            self.bytes += len(order) + len(answer)
        return results


def measure(table: Table, job: Settings, epochs: int) -> tuple[np.ndarray, float, float, float]:
    """(epochs, islands) of seconds; the master's seconds and bytes an epoch; and its seconds around a search."""
    study, meter = Study(table, job), Meter()
    train, test = study.splits[0]
    started = time.process_time()
    selection = prepare(table, train, job, study.constraints, 1)
    prepared = time.process_time()
    voyage = [voyage for _, voyage in zip(range(epochs), sail(selection.task, Voyage(), meter), strict=False)][-1]
    searched = time.process_time()
    assess(table, selection, choose(selection.task, voyage.front), test)
    around = prepared - started + time.process_time() - searched
    islands = np.array(meter.islands)
    return islands, (searched - prepared - islands.sum()) / epochs, meter.bytes / epochs, around


def balance(seconds: np.ndarray, kinds: int, ranks: int, each: int) -> float:
    """The mean rank's time over the slowest's, with islands drawn from each kind's mean and spread in each epoch."""
    by_kind, random = seconds.reshape(len(seconds), -1, kinds), np.random.default_rng(0)
    places = np.arange(ranks * each) % kinds
    means, spreads = by_kind.mean(axis=1)[:, places], by_kind.std(axis=1, ddof=1)[:, places]
    drawn = random.normal(means, spreads, (100, *means.shape)).reshape(-1, ranks, each).sum(axis=2)
    return drawn.mean() / drawn.max(axis=1).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds madelon.csv.gz")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--counts", type=int, nargs="*", default=[16, 256, 1024])
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--effort", type=float, default=2000, help="to project for")
    parser.add_argument("--sample", type=int, default=6, help="islands of each kind whose long epochs are timed")
    parser.add_argument("--sample-effort", type=float, default=20)
    arguments = parser.parse_args()

    def job(count: int, effort: float) -> Settings:
        own = {"islands.count": count, "budget.effort": effort, "budget.patience": None}
        return make_job(arguments.data / "madelon.csv.gz", dict(map(parse_assignment, arguments.set)), own)

    table, kinds = read_table(job(1, 1).data), job(1, 1).islands.kinds
    warm(job(1, 1), Crew(1))
    measure(table, job(len(kinds), 1), 1)
    long = measure(table, job(arguments.sample * len(kinds), arguments.sample_effort), arguments.epochs)[0]
    print(f"Measured: seconds of an island's epoch at effort {arguments.sample_effort:g}, epoch by epoch")
    for place, kind in enumerate(kinds):
        own = long[:, place :: len(kinds)]
        print(f"  {kind:12}", *(f"{epoch.mean():.3f} ± {epoch.std(ddof=1):.3f} " for epoch in own))
    mean = long.mean() * arguments.effort / arguments.sample_effort
    print(f"Measured at effort 1; then projected for effort {arguments.effort:g}, which makes epochs of {mean:.0f} s")
    print("islands  ms each  kB each  master s  set-up s |   if level   1 a rank   5 a rank  10 a rank")
    for count in arguments.counts:
        islands, master, size, around = measure(table, job(count, 1), arguments.epochs)
        row = f"{count:7} {islands.mean() * 1e3:8.1f} {size / count / 1e3:8.1f} {master:9.3f} {around:9.2f} |"
        for each, is_level in ((1, True), (1, False), (5, False), (10, False)):
            serial = each * (master + size / BYTES_A_SECOND) + 2 * count * SECONDS_A_MESSAGE + POLLING
            slowest = each * mean / (1 if is_level else balance(long, len(kinds), count, each))
            row += f"{each * mean / (slowest + serial + around / EPOCHS_A_SEARCH) / (1 + CHECKPOINTS):11.1%}"
        print(row)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
