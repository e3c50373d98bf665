"""A run's inner splits. Each repeats the run in short on some of its rows, and tries the candidates on the others."""

from dataclasses import replace
from math import ceil
from typing import NamedTuple

import numpy as np

from islands.archipelago.loop import SearchState, next_epoch
from islands.archipelago.roster import roster
from islands.compiled.randomness import derive
from islands.methods.method import Search
from islands.models import elm
from islands.models.linear import model as linear
from islands.models.model import model_named
from islands.models.predictor import Predictor
from islands.parallel import halting
from islands.parallel.plans import Plan, Task, call, split_if
from islands.prepare.folds import Split, split
from islands.prepare.preparation import dense
from islands.search import exhaustive
from islands.search.front import Point
from islands.settings import BudgetSettings, Settings
from islands.study.assessment import encoded, fit_predictor, training_on
from islands.study.candidates import candidates, is_size_open
from islands.study.preparation import Fold, prepare
from islands.study.study import Study

_FOLDS = 5
_ENOUGH_TESTED, _ENOUGH_OF_EACH = 1500, 100  # rows, and rows of each class; further splits would add little
_MOST_OF_EACH = 3000  # held-out rows of a class in one split
_ISLAND_SHARE, _MOST_EPOCHS = 1 / 4, 4  # a short search, which is about a tenth of a whole one
_MOST_ENUMERATED = 256
_TRIAL_ROWS = 4000  # for the quick models
_LARGE_CELLS = 2e7  # the splits of a larger table take turns, each on all ranks, so that few copies are held at once
_LARGE_ROWS = 5000  # from so many on, a model is fitted as several tasks
_LEAST_CHANCE = 1e-7  # so that one row of a class that a split has not learnt cannot outweigh all others


class Trial(NamedTuple):
    fold: Fold  # of the split's training rows, narrowed to the candidates' features
    test: np.ndarray
    series: list[list[Point]]
    outputs: np.ndarray  # (series, candidates, quick models, test rows, classes)


def quick_models(settings: Settings) -> tuple[str, ...]:
    """Those that stand in for the job's model while the candidates are compared, the simpler first."""
    if settings.model != "auto" and not is_size_open(settings):
        return ()
    return ("linear",) if settings.model != "auto" and model_named(settings.model).is_linear else ("linear", "elm")


def _splits(study: Study, rows: np.ndarray, number: int) -> list[Split]:
    """As many as it takes to test enough rows. With a time order the last ones come first, as they train on most."""
    labels, seed = study.target.classes.labels, derive(study.settings.seed, number, "inner folds")
    random, splits, tested = np.random.default_rng(seed), [], np.zeros(len(study.target.counts))
    for train, test in split(study.table, np.sort(rows), _FOLDS, seed, is_inner=True)[::-1]:
        test = random.permutation(test)
        test = np.concatenate([test[labels[test] == label][:_MOST_OF_EACH] for label in np.unique(labels[train])])
        splits += [(train, np.sort(test))] if len(test) else []
        tested += np.bincount(labels[test], minlength=len(tested))
        if tested.sum() >= _ENOUGH_TESTED and tested[np.unique(labels[rows])].min() >= _ENOUGH_OF_EACH:
            break
    return splits


def _short_search(search: Search, epochs: int) -> Plan[list[Point]]:
    settings = search.settings
    fewer = settings.islands.model_copy(update={"count": ceil(settings.islands.total * _ISLAND_SHARE)})
    is_tiny = search.exhaustive and exhaustive.count(search.space) <= _MOST_ENUMERATED
    settings = settings.model_copy(update={"islands": fewer, "device": "cpu"})  # its batches are too small for a GPU
    search = replace(search, settings=settings, exhaustive=is_tiny)
    islands, state = roster(search.settings, search.fold, len(search.problem.target)), SearchState()
    while not state.is_over(BudgetSettings(epochs=epochs)):
        state = yield from next_epoch(search, islands, state, is_hosted=False)
    return state.front


def _quick_outputs(study: Study, fold: Fold, subset: tuple[int, ...], test: np.ndarray) -> np.ndarray:
    """(quick models, test rows, classes)."""
    halting.check()
    features, names = np.array(subset, int), quick_models(study.settings)
    outputs = np.zeros((len(names), len(test), len(study.target.counts)), np.float32)
    if subset and names:
        x = fold.encoding.of(features)(dense(study.table, test, features))
        training = training_on(fold, encoded(fold, features, min(len(fold.rows), _TRIAL_ROWS))).first(_TRIAL_ROWS)
        outputs[0] = linear.outputs(linear.learn(training), x)
        if "elm" in names:
            outputs[1] = elm.outputs(elm.untuned(training), x)
    return outputs


def _trial(study: Study, rows: Split, number: int, epochs: int, budgets: list[float]) -> Plan[Trial]:
    fold = yield from prepare(study, rows[0], number)
    series = yield from call(candidates, fold, (yield from _short_search(fold.search, epochs)), budgets)
    subsets = list(dict.fromkeys(point.subset for points in series for point in points))
    fold = yield from call(Fold.narrowed, fold, np.unique(np.concatenate(subsets)).astype(int))
    found = yield [Task(_quick_outputs, (study, fold, subset, rows[1])) for subset in subsets]
    outputs = np.array([[found[subsets.index(point.subset)] for point in points] for points in series])
    return Trial(fold, rows[1], series, outputs)


def trials(study: Study, fold: Fold, state: SearchState, budgets: list[float]) -> Plan[list[Trial]]:
    """`state` is that of the run's own search, which is over. There may be no split, if the rows are very few."""
    number, epochs = fold.search.fold, _MOST_EPOCHS if state.exact else min(state.epoch, _MOST_EPOCHS)
    splits, is_large = (yield from call(_splits, study, fold.rows, number)), study.table.values.size > _LARGE_CELLS
    plans = [
        split_if(is_large or len(splits) == 1, _trial, study, rows, derive(number, "inner", nth), epochs, budgets)
        for nth, rows in enumerate(splits)
    ]
    if not is_large:
        return (yield plans)
    found = []
    for plan in plans:
        found.append((yield from plan))
    return found


def _log_probabilities(study: Study, fold: Fold, point: Point, model: str, test: np.ndarray) -> Plan[np.ndarray]:
    predictor = yield from fit_predictor(study, fold, point.subset, model, point.payload)
    values = dense(study.table, test, np.array(point.subset, int))
    return np.log(np.maximum((yield from call(Predictor.__call__, predictor, values))[1], _LEAST_CHANCE))


def held_out(study: Study, found: list[Trial], place: tuple[int, int], model: str) -> Plan[np.ndarray]:
    """The real model's log-probabilities for the rows of each trial in turn, on the candidate at one place."""
    parts = yield [
        split_if(
            len(fold.rows) >= _LARGE_ROWS, _log_probabilities, study, fold, series[place[0]][place[1]], model, test
        )
        for fold, test, series, _ in found
    ]
    return np.vstack(parts)
