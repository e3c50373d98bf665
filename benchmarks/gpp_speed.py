"""Live operations x rows per CPU second in whole searches of jobs/gpp.yaml, beside pyoperon's, on one thread.

python benchmarks/gpp_speed.py --data FOLDER [NAME ...]
"""

import argparse
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from pyoperon.sklearn import SymbolicRegressor
from searching import answer, search_in
from threadpoolctl import threadpool_limits

from islands.io.read import read_table
from islands.io.table import Table
from islands.job.schema import make_job
from islands.methods.gpp import island
from islands.settings import Settings
from islands.study.plan import new_study

JOB = Path(__file__).parent.parent / "jobs" / "gpp.yaml"


def ours(table: Table, job: Settings) -> tuple[float, float]:
    """Operations x rows, and seconds. Preparation, breeding and the referee are timed, but add no operations."""
    evolve, counts = island.evolve, []

    def counted(*arguments: Any) -> None:
        tally, rows = arguments[-3][0], bench.call_args.args[2]
        before = int(tally["operations"])
        evolve(*arguments)
        counts.append((int(tally["operations"]) - before) * len(rows))

    with patch.object(island, "evolve", counted), patch.object(island, "_bench", wraps=island._bench) as bench:
        started = time.process_time()
        answer(search_in(new_study(table, job)))
        return sum(counts), time.process_time() - started


def theirs(table: Table, seed: int) -> tuple[float, float, float]:
    """Operations x rows, nodes x rows, and seconds. Every tree counts as long as the last generation's mean."""
    model = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,fmin,fmax,constant,variable", max_evaluations=50_000, random_state=seed
    )
    started = time.process_time()
    model.fit(table.values, table.labels.astype(float))
    seconds, runs = time.process_time() - started, model.stats_["evaluation_count"] * len(table.labels)
    trees = [individual.Genotype.Nodes for individual in model.individuals_[: model.population_size]]
    operations = np.mean([sum(not node.IsLeaf for node in nodes) for nodes in trees])
    return runs * operations, runs * np.mean([len(nodes) for nodes in trees]), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["pid", "spambase"])
    parser.add_argument("--data", type=Path, required=True, help="holds NAME.csv.gz files")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    print(f"{'set':<10}{'islands':>10}{'pyoperon':>10}{'ratio':>7}{'with its leaves':>17}{'ratio':>7}")
    for name in arguments.names:
        given = {"data.path": arguments.data / f"{name}.csv.gz", "threads": 1}
        jobs = [make_job(JOB, given, {"seed": seed}) for seed in range(arguments.seeds)]
        table = read_table(jobs[0].data)
        ours(table, jobs[0])  # loads the kernels
        totals = np.sum([(*ours(table, job), *theirs(table, job.seed)) for job in jobs], axis=0)
        rate, (plain, leafy) = totals[0] / totals[1], totals[2:4] / totals[4]
        print(f"{name:<10}{rate:>10.2e}{plain:>10.2e}{rate / plain:>7.1f}{leafy:>17.2e}{rate / leafy:>7.1f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
