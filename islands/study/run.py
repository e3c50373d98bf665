"""The run of one fold: its preparation, its search, its model and its held-out predictions."""

import time
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from islands.archipelago.loop import SearchState, next_epoch
from islands.archipelago.roster import roster
from islands.parallel.plans import Plan, Progress, call
from islands.prepare.folds import Split
from islands.search.front import Point
from islands.settings import BudgetSettings
from islands.study import answer, assessment, baselines, choice, inner
from islands.study.assessment import Piece
from islands.study.preparation import Fold, prepare
from islands.study.study import Study
from islands.study.wrapper import choice as wrapper

_BEFORE_SEARCH = ("relevance",)  # the pieces that do not depend on the search
_INNER_SPLITS = 1000  # the most that evaluate.inner_folds allows
_NEAR_BEST = 1.05  # until a run has chosen, its answer is the cheapest point within this factor of the lowest loss


@dataclass(frozen=True)
class Run:
    """How far one run has got. It is all that a checkpoint holds of it."""

    search: SearchState = field(default_factory=SearchState)
    pieces: dict[str, Piece] = field(default_factory=dict)  # the finished pieces of work, by name
    is_finished: bool = False

    @property
    def choice(self) -> Point:
        """The answer, or the best so far."""
        front = self.search.front
        if "choice" in self.pieces:
            return choice.point_in(self.pieces["choice"])
        return next(point for point in front if point.loss <= _NEAR_BEST * front[-1].loss)

    @property
    def features(self) -> np.ndarray:
        return np.array(self.choice.subset, int)

    @property
    def inner_splits(self) -> list[str]:
        """The names of the pieces that are kept only until the choice is made."""
        return [name for name in self.pieces if name.startswith(inner.SAVED_AS)]

    @property
    def steps(self) -> int:
        """The epochs and pieces that are done. The choice stands for the inner splits that it replaces."""
        return self.search.epoch + len(self.pieces.keys() - {"relevance"}) + _INNER_SPLITS * ("choice" in self.pieces)

    def under(self, budget: BudgetSettings) -> Run:
        """Less what followed from the end of the search, if this budget lets the search go further."""
        if self.search.is_over(budget):
            return self
        return Run(self.search, {name: piece for name, piece in self.pieces.items() if name in _BEFORE_SEARCH})


class _Tracker:
    """A run as it goes on. The master hears of each change, if the run has a number."""

    def __init__(self, number: int | None, run: Run) -> None:
        self.number, self.run = number, run

    def change(self, **changes: Any) -> Plan[None]:
        self.run = replace(self.run, **changes)
        if self.number is not None:
            yield [Progress(self.number, self.run)]

    def once(self, name: str, plan: Plan[Piece]) -> Plan[Piece]:
        """The plan's value, which is computed only if no earlier start has saved it."""
        if name not in self.run.pieces:
            piece = yield from plan
            spent = self.run.inner_splits if name == "choice" else []
            kept = {other: own for other, own in self.run.pieces.items() if other not in spent}
            yield from self.change(pieces=kept | {name: piece})
        return self.run.pieces[name]


def _search_and_choose(study: Study, fold: Fold, tracker: _Tracker) -> Plan[None]:
    search = fold.search
    islands, started = roster(search.settings, search.fold, len(search.problem.target)), time.monotonic()
    while not tracker.run.search.is_over(search.settings.budget):
        yield from tracker.change(search=(yield from next_epoch(search, islands, tracker.run.search)))
        if time.monotonic() - started > study.search_seconds:
            break
    choose = wrapper.choose if study.estimator else choice.choose
    yield from tracker.once("choice", choose(study, fold, tracker.run.search, tracker.once))


def _modelled(study: Study, fold: Fold, test: np.ndarray, run: Run) -> Plan[Piece]:
    """The chosen model's held-out predictions or, for the run on all rows, the model itself."""
    predictor, features = (yield from choice.predictor(study, fold, run.pieces["choice"])), run.features
    if len(test):
        return (yield from assessment.assess(study, fold, predictor, features, test))
    return (yield from call(answer.model, study, fold, predictor, features))


def _remaining(study: Study, fold: Fold, test: np.ndarray, run: Run) -> dict[str, Plan[Piece]]:
    """The pieces that follow the choice."""
    if len(test):
        others = baselines.plans(study, fold, len(run.features), run.pieces["choice"]["model"], test)
        return {"islands": _modelled(study, fold, test, run)} | others
    pieces = {} if study.goal == "features" else {"model": _modelled(study, fold, test, run)}
    if study.goal == "result":
        pieces["findings"] = call(answer.findings, fold, run.search.states, run.search.front)
        chosen = np.setdiff1d(run.features, study.table.covariates)
        pieces |= {"stand_ins": call(answer.stand_ins, fold, chosen)} if len(chosen) else {}
    return pieces


def run_fold(study: Study, number: int, split: Split, run: Run) -> Plan[None]:
    tracker, fold = _Tracker(number, run), (yield from prepare(study, split[0], number))
    if number == 0:
        yield from tracker.change(pieces=run.pieces | {"relevance": answer.relevance(study, fold)})
    yield from _search_and_choose(study, fold, tracker)
    yield [tracker.once(name, plan) for name, plan in _remaining(study, fold, split[1], tracker.run).items()]
    yield from tracker.change(is_finished=True)


def held_out_guess(study: Study, number: int, split: Split) -> Plan[Piece]:
    """All that a fold's run does on the way to its guess, with no baselines and no checkpoints."""
    tracker, fold = _Tracker(None, Run()), (yield from prepare(study, split[0], number))
    yield from _search_and_choose(study, fold, tracker)
    predictor = yield from choice.predictor(study, fold, tracker.run.pieces["choice"])
    return (yield from call(assessment.predict, study, predictor, tracker.run.features, split[1]))
