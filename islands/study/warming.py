"""Compiling or loading the kernels on a toy table, before the study needs them."""

import gc
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache, partial
from subprocess import DEVNULL

import numpy as np

from islands.archipelago.island import run_island
from islands.archipelago.loop import SearchState, epochs_of
from islands.archipelago.roster import roster
from islands.compiled import jit
from islands.io.table import Table
from islands.job.schema import make_job
from islands.methods import kinds
from islands.methods.method import Search
from islands.models.lasso import fit_lasso
from islands.models.training import Training
from islands.parallel.plans import run_here
from islands.prepare.encoding import Encoding
from islands.prepare.preparation import dense_columns
from islands.prepare.problem import Problem
from islands.search.space import Constraints, unit_prices
from islands.settings import BudgetSettings, DataSettings, IslandSettings, SelectSettings, Settings
from islands.study.candidates import is_size_open
from islands.study.preparation import prepare
from islands.study.search_space import search_parts
from islands.study.study import Study
from islands.targets.classification import Classification


def _toy(settings: Settings) -> Study:
    rows, every, names = 20, np.arange(12, dtype=np.int32), list(dict.fromkeys(settings.islands.dealt))
    values, labels = np.random.default_rng(0).random((rows, len(every))), np.arange(rows) % 2
    small = {
        "data": DataSettings(),
        "select": SelectSettings(enumerate=False),
        "budget": BudgetSettings(effort=0.1),
        "islands": IslandSettings(count=len(names), kinds=names),
    }
    return Study(
        Table(values, list(map(str, every)), {}, labels, ["a", "b"], 0, ""),
        Classification.of(labels, 2),
        settings.model_copy(update=small),
        Constraints(1, 4, every[:0], every, unit_prices(len(every)), np.inf, every[:0]),
    )


def _plain_search(study: Study) -> Search:
    """Without the kernels of a real preparation, so that another process need not wait for them."""
    rows, none = np.arange(len(study.target)), np.empty(0, int)
    ones = np.ones(len(study.table.names))
    encoding = Encoding.filled(np.arange(len(ones)), low=0.0, high=1.0, centre=0.5, scale=0.3)
    columns = dense_columns(study.table, encoding, len(rows), encoding(study.table.values).T)
    problem = Problem(columns, study.target, none, ones)
    space, prepared, _ = search_parts(study, problem, rows, 0, ones, ones)
    return Search(problem, space, study.settings, 0, prepared)


def _steps(settings: Settings, is_thorough: bool) -> dict[str, Callable[[], object]]:
    """By what each compiles: a preparation, an epoch of each kind and, if thorough, what only comes later."""
    study = _toy(settings)
    rows, search = np.arange(len(study.target)), cache(partial(_plain_search, study))
    islands = roster(study.settings, 0, len(rows))

    def epoch(index: int) -> None:
        run_island(search(), epochs_of(search(), islands, SearchState(), [[]] * len(islands))[index])

    def later() -> None:
        for method in kinds.in_use(study.settings).values():
            method.rehearse(search())
        if settings.evaluate.folds or is_size_open(settings):
            training = Training(np.empty((len(rows), 0)), study.target.for_models(), rows[:0], 0)
            fit_lasso(search().problem.columns, np.arange(2), training)

    steps: dict[str, Callable[[], object]] = {"the preparation": lambda: run_here(prepare(study, rows, 0))}
    steps |= {f"the {island.kind} islands": partial(epoch, index) for index, island in enumerate(islands)}
    return steps | ({"the models": later} if is_thorough else {})


@contextmanager
def _second_process(settings: Settings, is_thorough: bool) -> Iterator[None]:
    """A process compiles on one core only. So at the first kernel to compile, another starts from the last step."""
    started: list[subprocess.Popen] = []

    def start(news: str) -> None:
        if news == jit.COMPILING and not started:
            job = json.dumps([{"islands.kinds": settings.islands.dealt, "referee": settings.referee}, is_thorough])
            command, path = [sys.executable, "-P", "-m", __name__, job], {"PYTHONPATH": os.pathsep.join(sys.path)}
            started.append(subprocess.Popen(command, env=os.environ | path, stdin=DEVNULL, stderr=DEVNULL))

    jit.announcers.append(start)
    try:
        yield
    finally:
        jit.announcers.remove(start)
        for process in started:
            process.kill()
            process.wait()


def warm(settings: Settings, ranks: int = 2, threads: int = 1, tell: Callable[[str], None] = lambda _: None) -> None:
    """`threads` are those of all ranks. Several ranks need every kernel beforehand, or each might compile its own."""
    steps = _steps(settings, ranks > 1)
    with _second_process(settings, ranks > 1) if threads > 1 else nullcontext():
        for number, (name, step) in enumerate(steps.items(), 1):
            tell(f"compiling or loading {name}, step {number} of {len(steps)}")
            step()


def load(settings: Settings) -> None:
    """For the other ranks, while the master reads the table. It alone compiles, and can be stopped as it does."""
    with jit.loading_only():
        warm(settings)


if __name__ == "__main__":
    gc.set_threshold(100_000)
    keys, is_thorough = json.loads(sys.argv[1])
    for step in reversed(_steps(make_job({}, keys), is_thorough).values()):
        step()
