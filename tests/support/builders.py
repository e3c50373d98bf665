"""The engine's objects, built from plain arrays."""

import numpy as np

from islands.archipelago.loop import SearchState, next_epoch
from islands.archipelago.roster import roster
from islands.compiled.randomness import stream
from islands.io.build import table_from_memory
from islands.io.table import Table
from islands.job.schema import make_job
from islands.models.training import Training
from islands.parallel.executor import Executor
from islands.parallel.plans import run_here
from islands.prepare.problem import Problem
from islands.search.epoch import Epoch
from islands.search.subsets import pack
from islands.study.columns import encode
from islands.study.plan import new_study
from islands.study.preparation import prepare
from islands.targets.classification import Classification


def table_of(values, labels=None, levels=None, groups=None):
    labels = np.arange(values.shape[0]) % 2 if labels is None else np.asarray(labels)
    names, classes = list(map(str, range(values.shape[1]))), list(map(str, range(labels.max() + 1)))
    return Table(values, names, levels or {}, labels, classes, 0, "y", groups)


def _stored(groups):
    """Each row's group, as a problem and a training hold it."""
    return np.empty(0, np.int64) if groups is None else np.asarray(groups)


def units_of(problem):
    """Each row's group or, without groups, its own number."""
    return problem.groups if len(problem.groups) else np.arange(len(problem.target))


def problem_of(values, labels, levels=None, groups=None, metric="balanced"):
    """With the rows in the order given."""
    study = new_study(table_of(values, labels, levels), make_job({"select.metric": metric}))
    columns = run_here(encode(study, np.arange(len(labels)), study.target))[1]
    return Problem(columns, study.target, _stored(groups), np.ones(values.shape[1]))


def training_of(x, labels, positive=0, text=(), groups=None):
    """Every row counts alike."""
    return Training(x, Classification.of(labels, max(labels.max() + 1, 2), positive), _stored(groups), 0, text)


def study_of(x, y, *settings, groups=None):
    job = make_job(*settings or [{}])
    return new_study(table_from_memory(x, y, groups, job.data), job)


def fold_of(study, rows=None):
    """The preparation of these rows, or of all."""
    return run_here(prepare(study, np.arange(len(study.target)) if rows is None else rows, 0))


def search_of(frame, *settings, groups=None):
    """For a frame whose last column is the target."""
    return fold_of(study_of(frame.iloc[:, :-1], frame.iloc[:, -1], *settings, groups=groups)).search


def searching(search):
    """The plan of a whole search, which gives its last state."""
    islands, state = roster(search.settings, search.fold, len(search.problem.target)), SearchState()
    while not state.is_over(search.settings.budget):
        state = yield from next_epoch(search, islands, state)
    return state


def on_threads(plan, threads):
    with Executor() as executor:
        executor.configure(threads, False, 1)
        return executor.run(plan)


def epoch_of(space, work, pressure, *, island=None, rows=range(0), state=None, arrivals=(), seed=0):
    """A first epoch, or the one that follows `state`."""
    return Epoch(island, 0, state or {}, pack(arrivals, space), [], {}, rows, stream(seed), work, pressure)
