"""A run's inner splits. Each repeats the run in short on some of its rows, and tries the candidates on the others."""

from collections.abc import Callable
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
from islands.study.assessment import Piece, encoded, fit_predictor, training_on
from islands.study.candidates import candidates, is_size_open
from islands.study.preparation import Fold, encode_features, prepare
from islands.study.study import Study
from islands.targets.target import Guess

Once = Callable[[str, Plan[Piece]], Plan[Piece]]  # gives a plan's value, and keeps it under a name for later starts
SAVED_AS = "inner split "
_ENOUGH_TESTED, _ENOUGH_OF_EACH = 1500, 100  # rows, and rows of each class; further splits would add little
_MOST_OF_EACH = 3000  # held-out rows of a class in one split; or four times as many in all, for numbers and times
_MOST_OUTPUTS = 4_000_000  # held-out rows times classes, which are kept for every candidate
_ISLAND_SHARE, _MOST_EPOCHS = 1 / 4, 4  # a short search, which is about a tenth of a whole one
_MOST_ENUMERATED = 256
_TRIAL_ROWS = 4000  # for the quick models
_LARGE_CELLS = 2e7  # the splits of a larger table take turns, each on all ranks, so that few copies are held at once
_LARGE_ROWS = 5000  # from so many on, a model is fitted as several tasks
_MOST_SAVED = 13_000  # held-out rows times outputs; more would make each checkpoint slow, and are soon computed again


class Trial(NamedTuple):
    rows: Split
    number: int  # seeds its preparation and its models
    piece: Piece

    @property
    def outputs(self) -> np.ndarray:
        """(series, candidates, quick models, test rows, outputs)."""
        return self.piece["outputs"]

    def candidate(self, series: int, place: int) -> list[tuple[int, ...]]:
        """Its subset and its payload."""
        at = 2 * (series * self.outputs.shape[1] + place)
        return [tuple(part.tolist()) for part in np.split(self.piece["numbers"], self.piece["ends"])[at : at + 2]]


def quick_models(settings: Settings) -> tuple[str, ...]:
    """Those that stand in for the job's model while the candidates are compared, the simpler first."""
    if settings.model != "auto" and not is_size_open(settings):
        return ()
    return ("linear",) if settings.model != "auto" and model_named(settings.model).is_linear else ("linear", "elm")


def splits_of(study: Study, rows: np.ndarray, number: int) -> list[Split]:
    """As many as it takes to test enough rows. With a time order the last ones come first, as they train on most.

    The user's estimator gets every split, and whole: its scorer may depend on the classes' shares.
    """
    labels, seed = study.table.labels, derive(study.settings.seed, number, "inner folds")
    every = study.cv or split(study.table, np.sort(rows), study.settings.evaluate.inner_folds, seed, is_inner=True)
    if study.cv or study.estimator:
        return every
    random, splits, tested = np.random.default_rng(seed), [], np.zeros(labels.max() + 1)
    most = min(_MOST_OF_EACH, _MOST_OUTPUTS // len(tested) ** 2)
    for train, test in every[::-1]:
        test = random.permutation(test)
        if study.table.outcome is None:  # the calibration makes up for the classes' shares
            test = np.concatenate([test[labels[test] == label][:most] for label in np.unique(labels[train])])
        else:
            test = test[: 4 * _MOST_OF_EACH]
        splits += [(train, np.sort(test))] if len(test) else []
        tested += np.bincount(labels[test], minlength=len(tested))
        if tested.sum() >= _ENOUGH_TESTED and tested[np.unique(labels[rows])].min() >= _ENOUGH_OF_EACH:
            break
        if (tested.sum() + len(test)) * len(tested) > _MOST_OUTPUTS:
            break
    return splits


def short_search(search: Search, epochs: int) -> Plan[list[Point]]:
    settings = search.settings
    fewer = settings.islands.model_copy(update={"count": ceil(settings.islands.total * _ISLAND_SHARE)})
    is_tiny = search.exhaustive and exhaustive.count(search.space) <= _MOST_ENUMERATED
    settings = settings.model_copy(update={"islands": fewer, "device": "cpu"})  # its batches are too small for a GPU
    search = replace(search, settings=settings, exhaustive=is_tiny)
    islands, state = roster(search.settings, search.fold, len(search.problem.target)), SearchState()
    while not state.is_over(BudgetSettings(epochs=epochs)):
        state = yield from next_epoch(search, islands, state, is_hosted=False)
    return state.front


def width(study: Study) -> int:
    """Of a model's outputs."""
    return len(study.table.classes) if study.table.outcome is None else 1


def _quick_outputs(study: Study, fold: Fold, subset: tuple[int, ...], test: np.ndarray) -> np.ndarray:
    """(quick models, test rows, outputs), free of the scale of this split's target."""
    halting.check()
    features, names = study.together.columns(subset), quick_models(study.settings)
    outputs = np.zeros((len(names), len(test), width(study)), np.float32)
    if subset and names:
        x = fold.encoding.of(features)(dense(study.table, test, features))
        training = training_on(fold, encoded(fold, features, min(len(fold.rows), _TRIAL_ROWS)))
        training = replace(training, target=fold.problem.target).first(_TRIAL_ROWS)  # as robust as the search
        outputs[0] = linear.outputs(linear.learn(training), x)
        if "elm" in names:
            outputs[1] = elm.outputs(elm.untuned(training), x)
    return fold.problem.target.unscaled(outputs)


def _trial(study: Study, rows: Split, number: int, epochs: int, budgets: list[float]) -> Plan[Piece]:
    fold = yield from prepare(study, rows[0], number)
    series = yield from call(candidates, fold, (yield from short_search(fold.search, epochs)), budgets)
    subsets = list(dict.fromkeys(point.subset for points in series for point in points))
    found = yield [Task(_quick_outputs, (study, fold, subset, rows[1])) for subset in subsets]
    parts = [part for points in series for point in points for part in (point.subset, point.payload)]
    return {
        "outputs": np.array([[found[subsets.index(point.subset)] for point in points] for points in series]),
        "numbers": np.array([number for part in parts for number in part], np.int64),
        "ends": np.cumsum(list(map(len, parts))),
    }


def epochs(state: SearchState) -> int:
    """Of a short search. `state` is that of the run's own search, which is over."""
    return _MOST_EPOCHS if state.exact else min(state.epoch, _MOST_EPOCHS)


def side_by_side[T](study: Study, plans: list[Plan[T]]) -> Plan[list[T]]:
    """The splits' plans, which take turns if the table is large."""
    if study.table.values.size <= _LARGE_CELLS:
        return (yield plans)
    found = []
    for plan in plans:
        found.append((yield from plan))
    return found


def trials(study: Study, fold: Fold, state: SearchState, budgets: list[float], once: Once) -> Plan[list[Trial]]:
    """There may be no split, if the rows are very few."""
    splits = yield from call(splits_of, study, fold.rows, fold.search.fold)
    is_spread = study.table.values.size > _LARGE_CELLS or len(splits) == 1

    def trial(nth: int) -> Plan[Trial]:
        rows, own = splits[nth], derive(fold.search.fold, "inner", nth)
        plan = split_if(is_spread, _trial, study, rows, own, epochs(state), budgets)
        is_saved = len(rows[1]) * width(study) <= _MOST_SAVED
        return Trial(rows, own, (yield from (once(f"{SAVED_AS}{nth}", plan) if is_saved else plan)))

    return (yield from side_by_side(study, list(map(trial, range(len(splits))))))


def _guess(study: Study, rows: Split, number: int, model: str, subset: tuple, payload: tuple) -> Plan[Guess]:
    features = study.together.columns(subset)
    fold = yield from call(encode_features, study, rows[0], number, features)
    predictor = yield from fit_predictor(study, fold, subset, model, payload)
    return (yield from call(Predictor.__call__, predictor, dense(study.table, rows[1], features)))


def held_out(study: Study, found: list[Trial], place: tuple[int, int], model: str) -> Plan[list[Guess]]:
    """The real model's guess for the rows of each trial, on the candidate at one place."""
    return (
        yield [
            split_if(
                len(own.rows[0]) >= _LARGE_ROWS, _guess, study, own.rows, own.number, model, *own.candidate(*place)
            )
            for own in found
        ]
    )
