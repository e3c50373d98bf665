"""Compiling or loading the kernels before the search is timed: on the master first, so that workers only load."""

from typing import Any

import numpy as np

from islands.archipelago.island import Order, run_island
from islands.archipelago.roster import roster
from islands.io.table import Table
from islands.methods import kinds
from islands.methods.berth import Bulletin, Task
from islands.parallel import halting
from islands.parallel.executor import Crew
from islands.prepare.preparation import encode_columns, learn_encoding
from islands.prepare.problem import Problem
from islands.search.space import open_space
from islands.search.subsets import pack
from islands.settings import BudgetSettings, IslandSettings, Settings


def _toy(settings: Settings) -> Task:
    rows, features = np.arange(20), 12
    values, labels = np.random.default_rng(0).random((len(rows), features)), (rows % 2).astype(np.int32)
    table = Table(values, list(map(str, range(features))), {}, labels, ["a", "b"], 0, "")
    columns = encode_columns(table, rows, learn_encoding(table, rows))
    names = list(dict.fromkeys(settings.islands.kinds))
    small = {"budget": BudgetSettings(), "islands": IslandSettings(count=len(names), kinds=names)}
    settings = settings.model_copy(update=small)
    task = Task(
        Problem(columns, labels, np.ones(2), rows[:0], np.ones(features)), open_space(features, 1, 4), settings, 0, {}
    )
    return task._replace(
        prepared={name: kind.prepare(task, table, rows) for name, kind in kinds.in_use(settings, "prepare").items()}
    )


def _rehearse(_: Any, task: Task, __: Any) -> None:
    """An epoch of each kind, and then whatever code a first epoch does not reach."""
    for island in roster(task.settings, 0, len(task.problem.labels)):
        run_island(task, Bulletin(0, [], {}), Order(island, {}, pack([], task.space)))
    for kind in kinds.in_use(task.settings, "rehearse").values():
        kind.rehearse(task)


def warm(settings: Settings, crew: Crew) -> None:
    with halting.at_once():
        _rehearse(None, task := _toy(settings), None)
    if crew.ranks > 1:
        crew.map(_rehearse, task, [None] * crew.ranks)
