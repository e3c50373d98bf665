"""A tall generated table: the reduct that the search finds, and the wall-clock time of its MapReduce steps.

mpirun -n 2 python benchmarks/mapreduce.py [--rows 5000000]

The class depends on attributes 3, 11, 19, 27 and 31, and is turned over in the 20 rows where attribute 37 is set.
Each of those is otherwise a copy of another row, so 37 is the core.
"""

import argparse
import time
from functools import partial
from typing import Any

import numpy as np
from islands.archipelago.warming import warm
from islands.methods.ranks import Work

from islands.archipelago.loop import Voyage, sail
from islands.io.table import Table
from islands.job.constraints import constrain
from islands.job.schema import make_job
from islands.methods.coevolution.reducts import CORE
from islands.parallel.executor import Crew
from islands.parallel.launch import lead

COMMON, RARE = [3, 11, 19, 27, 31], 37


def generate(rows: int) -> Table:
    random = np.random.default_rng(0)
    codes = random.integers(3, size=(40, rows), dtype=np.uint8)
    codes[RARE] = 0
    codes[:, :20] = codes[:, 20:40]
    codes[RARE, :20] = 1
    labels = (codes[COMMON].sum(axis=0) > 5) ^ codes[RARE]
    return Table(codes.T.astype(np.float32), list(map(str, range(40))), {}, labels.astype(int), ["0", "1"], 1, "class")


def master(rows: int, crew: Crew) -> None:
    from islands.study.selection import prepare

    job = make_job({"islands.kinds": ["coevolution"], "referee": "rough", "select.enumerate": False, "threads": 1})
    table, everywhere, steps, crew.threads = generate(rows), crew.everywhere, [], 1
    warm(job, crew)

    def timed(work: Work, common: Any) -> list[Any]:
        started, answers = time.perf_counter(), everywhere(work, common)
        steps.append((np.count_nonzero(common[0] >= 0), time.perf_counter() - started))
        return answers

    crew.everywhere = timed
    *_, voyage = sail(prepare(table, np.arange(rows), job, constrain(table, job), 0).task, Voyage(), crew)
    best, notice, (sizes, seconds) = voyage.front[-1], voyage.notices["coevolution"], np.array(steps).T
    print(f"{crew.ranks} rank(s): {best.subset}, loss {best.loss}; the true reduct is {(*COMMON, RARE)}")
    print(f"core {notice.get(CORE)}; {len(notice['refuters'])} refuting rows; {voyage.epoch} epochs")
    for name, own in (("nominees", sizes <= 30), ("core", sizes > 30), ("all", sizes > 0)):
        print(f"MapReduce, {name}: {own.sum()} steps in {seconds[own].sum():.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    lead(partial(master, parser.parse_args().rows))
