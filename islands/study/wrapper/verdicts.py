"""The estimator's losses on a run's inner splits. A subset is fitted on a split once at most."""

from itertools import product

import numpy as np
from scipy.special import softmax

from islands.errors import InputError
from islands.parallel import halting
from islands.parallel.plans import Plan, Task
from islands.prepare.folds import Split
from islands.study.preparation import Fold
from islands.study.study import Study
from islands.study.wrapper.steering import Subset
from islands.targets.target import Guess

Losses = dict[tuple[Subset, int], float]  # by subset and split


def plain_guess(outputs: np.ndarray) -> Guess:
    """Enough of a guess for a target to take its loss: the numbers or risks, and the chances of the classes."""
    return outputs[:, 0], softmax(outputs, axis=1)


def tested(study: Study, fold: Fold, split: Split, subset: Subset) -> tuple[np.ndarray, float]:
    """One fit: the test rows' outputs, and their loss. That is the negative score, if the user has a scorer."""
    halting.check()
    outputs, score = study.wrapped.test(study.table, *split, study.together.columns(subset))
    if study.wrapped.scoring:
        return outputs, -score
    return outputs, study.target.for_training(split[1]).weighted_like(fold.problem.target).loss(plain_guess(outputs))


def _loss(study: Study, fold: Fold, split: Split, subset: Subset) -> float:
    return tested(study, fold, split, subset)[1]


def usable(losses: np.ndarray) -> np.ndarray:
    """(..., splits), less the splits that a scorer could not score, as for the ROC area of one class."""
    is_scored = np.isfinite(losses).reshape(-1, losses.shape[-1]).all(axis=0)
    if not is_scored.any():
        raise InputError("The scorer gave NaN on every inner fold. Choose another, or use fewer and larger folds.")
    return losses[..., is_scored]


def judge(
    study: Study, fold: Fold, splits: list[Split], subsets: list[Subset], known: Losses
) -> Plan[list[list[float]]]:
    """(subsets, splits). Only the losses that are not `known` take a fit."""
    due = [key for key in product(subsets, range(len(splits))) if key not in known]
    found = yield [Task(_loss, (study, fold, splits[nth], subset)) for subset, nth in due]
    losses = known | dict(zip(due, found, strict=True))
    return [[losses[subset, nth] for nth in range(len(splits))] for subset in subsets]
