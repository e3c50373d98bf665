"""Compiling or loading the kernels on a toy table, before the study needs them."""

import numpy as np

from islands.archipelago.island import run_island
from islands.archipelago.loop import SearchState, epochs_of
from islands.archipelago.roster import roster
from islands.compiled import jit
from islands.io.table import Table
from islands.methods import kinds
from islands.models.lasso import fit_lasso
from islands.parallel.plans import run_here
from islands.search.space import Constraints, unit_prices
from islands.settings import BudgetSettings, DataSettings, IslandSettings, SelectSettings, Settings
from islands.study.assessment import training_on
from islands.study.candidates import is_size_open
from islands.study.preparation import prepare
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


def warm(settings: Settings) -> None:
    """A preparation, an epoch of each kind, and then whatever code a first epoch does not reach."""
    study = _toy(settings)
    fold = run_here(prepare(study, np.arange(len(study.target)), 0))
    search, islands = fold.search, roster(study.settings, 0, len(study.target))
    for epoch in epochs_of(search, islands, SearchState(), [[]] * len(islands)):
        run_island(search, epoch)
    for method in kinds.in_use(study.settings).values():
        method.rehearse(search)
    if settings.evaluate.folds or is_size_open(settings):
        fit_lasso(search.problem.columns, np.arange(2), training_on(fold, np.empty((len(fold.rows), 0))))


def load(settings: Settings) -> None:
    """For the other ranks, while the master reads the table. It alone compiles, and can be stopped as it does."""
    with jit.loading_only():
        warm(settings)
