"""Figures of merit for held-out predictions and for the folds' choices."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

Weights = np.ndarray | float  # of the rows
METRICS = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "auc": "ROC area",
    "f1": "F1",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "brier": "Brier score",
    "r2": "R squared",
    "rmse": "RMSE",
    "mae": "MAE",
    "coverage": "in the 90% interval",
    "concordance": "concordance",
}
LOSSES = ("brier", "rmse", "mae")  # lower is better
# A misplaced row seldom falls behind the whole other class. This share of that step keeps the ROC area's interval near
# 95% with 5 to 30 cases, also where their scores are widely spread or in two heaps.
_ROC_STEP = 0.7


class Figure(NamedTuple):
    """A figure, or NaN if it is undefined, with what its interval needs. Most lie from 0 to 1."""

    value: float
    influence: np.ndarray  # (rows,), how far each row pulls the value; the sum of the squares is its variance
    step: float  # how far one row of the worst kind would pull it
    best: float | None = None  # its only bound, for one that can be ever so bad, such as a squared error

    def complement(self) -> Figure:
        return Figure(1 - self.value, -self.influence, self.step, None if self.best is None else 1 - self.best)


def confusion(labels: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Counts of rows, (true class, predicted class)."""
    return np.bincount(labels.astype(np.int64) * classes + predicted, minlength=classes**2).reshape(classes, classes)


def roc_curve(is_case: np.ndarray, scores: np.ndarray, points: int = 401) -> np.ndarray:
    """The sensitivity at evenly spaced shares of false alarms, from 0 to 1, so that curves can be averaged."""
    cuts = np.append(np.inf, np.unique(scores)[::-1])
    alarms, hits = (
        1 - np.searchsorted(np.sort(side), cuts) / len(side) for side in (scores[~is_case], scores[is_case])
    )
    return np.interp(np.linspace(0, 1, points), alarms, hits)


def judged_classes(classes: int, positive: int) -> list[int]:
    """Those that are each set against the rest."""
    return [positive] if classes == 2 else list(range(classes))


def share(parts: np.ndarray, wholes: np.ndarray, weights: Weights = 1.0) -> Figure:
    """One weighted sum over the rows as a share of another."""
    parts, wholes = parts * weights, wholes * weights
    if not (total := float(wholes.sum())):
        return Figure(np.nan, np.full(len(parts), np.nan), 1)
    value = float(parts.sum() / total)
    return Figure(value, (parts - value * wholes) / total, min(float(np.sum(wholes * weights)) / total**2, 1))


def mean(values: np.ndarray, weights: Weights = 1.0) -> Figure:
    return share(values, np.ones(len(values)), weights)


def roc_area(is_case: np.ndarray, scores: np.ndarray, weights: Weights = 1.0) -> Figure:
    """Its influence values are DeLong's."""
    if not ((is_case * weights).any() and (~is_case * weights).any()):
        return Figure(np.nan, np.zeros(len(scores)), 1)
    # A case's placement is the share of the others that score lower, and another row's that of the cases above it.
    ranks = np.unique(scores, return_inverse=True)[1]
    counts = [np.bincount(ranks, side * weights) for side in (is_case, ~is_case)]
    cases_below, others_below = ((np.cumsum(count) - count / 2) / count.sum() for count in counts)
    placed = np.where(is_case, others_below[ranks], 1 - cases_below[ranks])
    cases, others = (share(placed * side, side, weights) for side in (is_case, ~is_case))
    return Figure(cases.value, cases.influence + others.influence, _ROC_STEP * max(cases.step, others.step))


def _average(figures: Iterable[Figure]) -> Figure:
    """Of those that are defined."""
    every = list(figures)
    known = [figure for figure in every if not np.isnan(figure.value)] or every
    value, influence, step = (sum(field) / len(known) for field in list(zip(*known, strict=True))[:3])
    return Figure(value, np.asarray(influence), step / len(known))


def ranking_area(labels: np.ndarray, ranking: np.ndarray, positive: int, weights: Weights = 1.0) -> Figure:
    """The ROC area of the positive class, or with more than two classes the mean of each one's against the rest."""
    judged = judged_classes(ranking.shape[1], positive)
    return _average(roc_area(labels == label, ranking[:, label], weights) for label in judged)


def mann_whitney(area: float, counts: np.ndarray, positive: int) -> float:
    """The z-score of a `ranking_area`, for classes of these sizes."""
    rows, cases = counts.sum(), counts[judged_classes(len(counts), positive)]
    if np.isnan(area):
        return np.nan
    cases = cases[(cases > 0) & (cases < rows)]
    return float((area - 0.5) / np.sqrt(np.mean((rows + 1) / (12 * cases * (rows - cases))) / max(len(cases) - 1, 1)))


def evidence(probabilities: np.ndarray, base_rates: np.ndarray) -> np.ndarray:
    """How far one fold's model moves each class's log-odds from those in its training rows.

    This ranks the rows of different folds together. Their probabilities would rank them by their folds' base rates,
    which are highest where the held-out rows have the fewest cases.
    """
    after, before = (np.clip(chances.astype(float), 1e-300, 1 - 1e-16) for chances in (probabilities, base_rates))
    return np.log(after / (1 - after) * (1 - before) / before).round(6)  # so that base rates tie


def figures(
    labels: np.ndarray,
    predicted: np.ndarray,
    probabilities: np.ndarray,
    ranking: np.ndarray,
    positive: int,
    weights: Weights = 1.0,
) -> dict[str, Figure]:
    """With two classes, the figures of the positive one; with more, their means over the classes."""
    classes, is_right = probabilities.shape[1], labels == predicted
    judged = [(labels == label, predicted == label) for label in judged_classes(classes, positive)]
    members = (labels == label for label in range(classes))
    return {
        "accuracy": mean(is_right, weights),
        "balanced_accuracy": _average(share(is_right & own, own, weights) for own in members),
        "auc": ranking_area(labels, ranking, positive, weights),
        "f1": _average(share(actual & called, (1.0 * actual + called) / 2, weights) for actual, called in judged),
        "sensitivity": _average(share(actual & called, actual, weights) for actual, called in judged),
        "specificity": _average(share(~actual & ~called, ~actual, weights) for actual, called in judged),
        "brier": mean(np.sum((probabilities - np.eye(classes)[labels]) ** 2, axis=1) / 2, weights),
    }


def stability(subsets: Sequence[Sequence[int]], features: int) -> float:
    """Nogueira and others (2018): 1 if every fold chose alike, and about 0 for choices made at random."""
    if len(subsets) < 2:
        return np.nan
    frequency = np.bincount([feature for subset in subsets for feature in subset], minlength=features) / len(subsets)
    share = frequency.sum() / features
    variance = len(subsets) / (len(subsets) - 1) * np.sum(frequency * (1 - frequency)) / features
    return float(1 - variance / (share * (1 - share))) if variance else 1.0
