"""The perceptron objective: a subset's cross-validated error."""

import numpy as np

from islands.methods.perceptron.settings import PerceptronSettings
from islands.models.perceptron import kernel
from islands.prepare.folds import deal
from islands.prepare.problem import Problem
from islands.search.epoch import State
from islands.search.objective import Objective

_LANES = 24  # one vector of AVX2; fixed, so that the folds do not depend on the processor
_MOST_FOLDS, _LEAST_FOLDS = 8, 4
# Modelled work, for one row in one pass of _LANES perceptrons.
_STEP_WORK, _INPUT_WORK = 300, 125
_SUBSET_WORK = 100_000


def deal_folds(problem: Problem, seed: int) -> State:
    """Cross-validation for as many fits as fill the lanes. The rows of a group stay together."""
    outputs, rows = problem.target.outputs, len(problem.target)
    folds = int(np.clip(_LANES // outputs, _LEAST_FOLDS, _MOST_FOLDS))
    repeats = max(1, _LANES // (outputs * folds))
    if len(problem.groups):
        dealt = np.array([deal(problem.target.classes.labels, problem.groups, folds, seed + n) for n in range(repeats)])
    else:  # each run of `folds` rows gives one to every fold, so that any run of rows has them all
        hands = np.tile(np.arange(folds), (repeats, -(-rows // folds), 1))
        dealt = np.random.default_rng(seed).permuted(hands, axis=2).reshape(repeats, -1)[:, :rows]
    shape = (folds,) * repeats  # a pattern is a fold from each repeat
    testers = np.indices(shape).reshape(repeats, -1).T + folds * np.arange(repeats)
    trains = (testers[:, :, None] != np.arange(folds * repeats)).all(axis=1)
    patterns = np.ravel_multi_index(tuple(dealt), shape).astype(np.int32)
    return {"patterns": patterns, "testers": np.ascontiguousarray(testers), "trains": trains}


class PerceptronObjective(Objective):
    def __init__(self, problem: Problem, rows: range, folds: State, settings: PerceptronSettings) -> None:
        self.problem, self.rows, self.testers, self.margin = problem, rows, folds["testers"], settings.margin
        own = slice(rows.start, rows.stop)
        labels, weights = problem.target.sample(own).classes
        self.outputs = problem.target.outputs
        # Lanes are laid out here, since the rank that dealt the folds may have narrower registers.
        rates, targets = kernel.lanes_for(folds["trains"], len(weights), self.outputs)
        self.lessons = kernel.Lessons(labels, folds["patterns"][own], rates, targets, weights, settings.passes)
        vectors = -(-(int(self.testers.max()) + 1) * self.outputs // _LANES)
        self._steps = len(rows) * (settings.passes + 1) * vectors  # testing costs about a pass

    def __call__(self, subsets: np.ndarray) -> np.ndarray:
        errors, inputs = kernel.score(
            self.problem.columns, self.rows.start, self.lessons, self.testers, self.outputs, self.margin, subsets
        )
        self.evaluations += len(subsets) * len(self.rows) / len(self.problem.target)
        self.work += self._steps * (len(subsets) * _STEP_WORK + inputs * _INPUT_WORK) + len(subsets) * _SUBSET_WORK
        return errors
