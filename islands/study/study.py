"""A study: the search on all rows, which gives the answer, then in each outer fold, which gives the estimate."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from islands.archipelago.loop import Voyage, sail
from islands.archipelago.roster import roster
from islands.compiled.randomness import derive
from islands.io.table import Table
from islands.job.constraints import constrain
from islands.methods import kinds
from islands.models.predictor import Predictor
from islands.parallel import halting
from islands.parallel.executor import Crew
from islands.prepare.copies import stand_ins
from islands.prepare.folds import outer_folds
from islands.prepare.preparation import dense
from islands.search.front import Point
from islands.settings import Settings
from islands.study.assessment import Assessment, assess, fit_predictor
from islands.study.selection import Selection, choose, prepare


@dataclass(frozen=True)
class Answer:
    """What the search on all rows has found."""

    point: Point
    predictor: Predictor | None  # once the search is over
    stand_ins: list[np.ndarray]
    class_means: np.ndarray  # (chosen features' columns, classes), in standard deviations
    relevance: np.ndarray  # of every feature
    findings: dict[str, dict[str, Any]]  # the kinds' own tables, once the search is over


@dataclass
class Study:
    table: Table
    settings: Settings
    voyages: list[Voyage] = field(default_factory=list)  # the search on all rows, then each fold's
    choices: list[Point] = field(default_factory=list)  # of the searches that are over and assessed
    assessments: list[Assessment] = field(default_factory=list)
    fold: int = 0  # the search in hand

    def __post_init__(self) -> None:
        self.constraints = constrain(self.table, self.settings)
        seeds = [derive(self.settings.seed, "folds", repeat) for repeat in range(self.settings.evaluate.repeats)]
        self.splits = outer_folds(self.table, self.settings.evaluate.folds, seeds)
        self._selection = self._prepare(np.arange(len(self.table.labels)))
        self._answer: Answer | None = None

    def _prepare(self, rows: np.ndarray) -> Selection:
        return prepare(self.table, rows, self.settings, self.constraints, self.fold)

    def _sail(self, crew: Crew) -> Iterator[None]:
        if len(self.voyages) == self.fold:
            self.voyages.append(Voyage())
        for voyage in sail(self._selection.task, self.voyages[self.fold], crew):
            self.voyages[self.fold] = voyage
            yield

    def run(self, crew: Crew) -> Iterator[None]:
        """Go on from the voyages so far, pausing after each epoch."""
        yield from self._sail(crew)
        self._answer = self.answer()
        self.choices[:1], self.fold = [self._answer.point], len(self.assessments)  # a resumed study has some already
        for train, test in self.splits[self.fold :]:
            halting.check()
            self.fold += 1
            del self._selection  # so that two prepared copies of the table are never held at once
            crew.shared = None
            self._selection = self._prepare(train)
            yield from self._sail(crew)
            choice = choose(self._selection.task, self.voyages[self.fold].front)
            self.assessments.append(assess(self.table, self._selection, choice, test))
            self.choices.append(choice)

    def answer(self) -> Answer:
        """The best so far, once an epoch is done."""
        if self._answer:
            return self._answer
        selection, voyage = self._selection, self.voyages[0]
        problem, point = selection.task.problem, choose(selection.task, voyage.front)
        features, is_over = np.array(point.subset), voyage.is_over(self.settings.budget)
        x = selection.encoding.of(features)(dense(self.table, selection.rows, features))
        findings: dict[str, dict[str, Any]] = {}
        islands = roster(self.settings, 0, len(x))
        for name, kind in kinds.in_use(self.settings, "findings").items() if is_over else ():
            states = [
                state for island, state in zip(islands, voyage.states, strict=True) if island.kind == name and state
            ]
            findings |= kind.findings(selection.task, states, voyage.front)
        return Answer(
            point,
            fit_predictor(self.table, selection, point.subset, point.payload) if is_over else None,
            stand_ins(problem.columns, len(x), features, np.setdiff1d(selection.allowed, features)),
            np.column_stack([x[problem.labels == label].mean(axis=0) for label in range(len(self.table.classes))]),
            problem.relevance,
            findings,
        )
