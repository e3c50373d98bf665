"""A tall generated table: the reduct that the search finds, and the wall-clock time of its MapReduce steps.

mpirun -n 2 python benchmarks/mapreduce.py [--rows 5000000]

The class depends on attributes 3, 11, 19, 27 and 31, and is turned over in the 20 rows where attribute 37 is set.
Each of those is otherwise a copy of another row, so 37 is the core.
"""

import argparse
import time
from functools import partial
from unittest.mock import patch

import numpy as np
from searching import last_state, search_in

from islands.io.table import Table
from islands.job.schema import make_job
from islands.methods.coevolution import reducts
from islands.methods.coevolution.mapreduce import Verdict, check
from islands.methods.coevolution.reducts import CORE
from islands.methods.method import Search
from islands.parallel.executor import Executor
from islands.parallel.launch import lead
from islands.parallel.plans import Plan, Task
from islands.study.plan import new_study
from islands.study.warming import warm

COMMON, RARE = [3, 11, 19, 27, 31], 37


def generate(rows: int) -> Table:
    random = np.random.default_rng(0)
    codes = random.integers(3, size=(40, rows), dtype=np.uint8)
    codes[RARE] = 0
    codes[:, :20] = codes[:, 20:40]
    codes[RARE, :20] = 1
    labels = (codes[COMMON].sum(axis=0) > 5) ^ codes[RARE]
    return Table(codes.T.astype(np.float32), list(map(str, range(40))), {}, labels.astype(int), ["0", "1"], 1, "class")


def covered(starts: np.ndarray, ends: np.ndarray) -> float:
    """The seconds in which any of these steps ran, for ascending ends. Some run side by side."""
    firsts = np.minimum.accumulate(starts[::-1])[::-1]
    return float(np.sum(ends - np.maximum(firsts, np.append(-np.inf, ends)[:-1])))


def master(rows: int, executor: Executor) -> None:
    job = make_job({"islands.kinds": ["coevolution"], "referee": "rough", "select.enumerate": False})
    executor.configure(1, False, job.islands.total)
    executor.on_every_rank([Task(warm, (job,))] * executor.ranks)
    search, spans = search_in(new_study(generate(rows), job)), []

    def timed(search: Search, subset: np.ndarray, *more: bool) -> Plan[Verdict]:
        started = time.perf_counter()
        verdict = yield from check(search, subset, *more)
        spans.append((np.count_nonzero(subset >= 0), started, time.perf_counter()))
        return verdict

    with patch.object(reducts, "check", timed):
        state = last_state(search, executor)
    best, notice, (sizes, starts, ends) = state.front[-1], state.notices["coevolution"], np.array(spans).T
    print(f"{executor.ranks} rank(s): {best.subset}, loss {best.loss}; the true reduct is {(*COMMON, RARE)}")
    print(f"core {notice.get(CORE)}; {len(notice['refuters'])} refuting rows; {state.epoch} epochs")
    for name, own in (("nominees", sizes <= 30), ("core", sizes > 30), ("all", sizes > 0)):
        print(f"MapReduce, {name}: {own.sum()} steps in {covered(starts[own], ends[own]):.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    lead(partial(master, parser.parse_args().rows))
