"""One search on its own, outside a study. As a script, it prints the wall-clock seconds of a search's epochs.

[mpirun -n 2] python benchmarks/searching.py JOB.yaml|TABLE [KEY=VALUE]...
"""

import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from islands.archipelago.gpus import attach_gpus
from islands.archipelago.loop import SearchState, next_epoch
from islands.archipelago.roster import roster
from islands.io.read import read_table
from islands.job.schema import make_job, parse_assignment
from islands.methods.method import Search
from islands.parallel.executor import Executor
from islands.parallel.launch import lead
from islands.parallel.plans import Plan, run_here
from islands.search.front import Point
from islands.study.candidates import own_answer
from islands.study.plan import new_study
from islands.study.preparation import prepare
from islands.study.study import Study


def search_in(study: Study) -> Search:
    """On all rows."""
    return run_here(prepare(study, np.arange(len(study.target)), 0)).search


def search_for(source: Path | str, *settings: dict[str, Any]) -> Search:
    job = make_job(source, *settings)
    return search_in(new_study(read_table(job.data), job))


def reseeded(search: Search, seed: int) -> Search:
    return replace(search, settings=search.settings.model_copy(update={"seed": seed}))


def one_epoch(search: Search, state: SearchState) -> Plan[SearchState]:
    return next_epoch(search, roster(search.settings, search.fold, len(search.problem.target)), state)


def states(search: Search, executor: Executor | None = None) -> Iterator[SearchState]:
    """After each epoch."""
    state = SearchState()
    while not state.is_over(search.settings.budget):
        yield (state := (executor.run if executor else run_here)(one_epoch(search, state)))


def last_state(search: Search, executor: Executor | None = None) -> SearchState:
    return list(states(search, executor))[-1]


def scored(state: SearchState) -> float:
    """The subsets so far, repeats and the referee's included. One that is scored on a sample counts by its share."""
    return sum(step.evaluations for step in state.history)


def answer(search: Search) -> Point:
    """The referee's choice from the final front."""
    return own_answer(search, last_state(search).front)


def wall_seconds(source: Path, keys: list[str], launcher: list[str]) -> float:
    """Of a search's epochs, in a process of its own."""
    return float(subprocess.check_output([*launcher, sys.executable, __file__, source, *keys]))


def _time(executor: Executor) -> None:
    search = search_for(sys.argv[1], dict(map(parse_assignment, sys.argv[2:])))
    job = search.settings
    executor.configure(job.threads, job.device == "gpu", job.islands.total)
    if job.device == "gpu":
        attach_gpus(job, executor)
    next(states(search, executor))  # loads the kernels on every rank
    started = time.perf_counter()
    last_state(search, executor)
    print(time.perf_counter() - started)


if __name__ == "__main__":
    lead(_time)
