"""Figures of merit for held-out predictions and for the folds' choices."""

from collections.abc import Sequence

import numpy as np

METRICS = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "auc": "ROC area",
    "f1": "F1",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
}
_Z = 1.959964  # 95% of a normal distribution lies within so many standard deviations


def confusion(labels: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Counts of rows, (true class, predicted class)."""
    return np.bincount(labels.astype(np.int64) * classes + predicted, minlength=classes**2).reshape(classes, classes)


def placements(is_case: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each case, the share of the other rows that score lower, ties counting half. Their mean is the ROC area."""
    others, cases = np.sort(scores[~is_case]), scores[is_case]
    return (np.searchsorted(others, cases, "left") + np.searchsorted(others, cases, "right")) / (2 * len(others))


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


def _mean(values: np.ndarray | list[float]) -> float:
    known = np.asarray(values)[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan


def score(labels: np.ndarray, predicted: np.ndarray, probabilities: np.ndarray, positive: int) -> dict[str, float]:
    """With two classes, the figures of the positive one; with more, their means over the classes. NaN if undefined."""
    classes = probabilities.shape[1]
    counts = confusion(labels, predicted, classes)
    hits, actual, called = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    judged = judged_classes(classes, positive)
    ranked = [label for label in judged if 0 < actual[label] < len(labels)]
    with np.errstate(invalid="ignore"):
        return {
            "accuracy": float(hits.sum() / len(labels)),
            "balanced_accuracy": _mean(hits / actual),
            "auc": _mean([placements(labels == label, probabilities[:, label]).mean() for label in ranked]),
            "f1": _mean((2 * hits / (actual + called))[judged]),
            "sensitivity": _mean((hits / actual)[judged]),
            "specificity": _mean((1 - (called - hits) / (len(labels) - actual))[judged]),
        }


def estimate(by_fold: list[dict[str, float]], by_repeat: list[dict[str, float]], metric: str) -> tuple[float, float]:
    """A figure and its standard deviation over the folds.

    Counts are pooled over a repeat's folds, where a rare class is then never absent. ROC areas are averaged instead,
    if any fold has one, since different folds' probabilities do not share a scale.
    """
    folds = np.array([scores[metric] for scores in by_fold])
    folds = folds[~np.isnan(folds)]
    value = _mean(folds if metric == "auc" and len(folds) else [scores[metric] for scores in by_repeat])
    return value, float(folds.std(ddof=1)) if len(folds) > 1 else np.nan


def share_interval(share: float, rows: float) -> tuple[float, float, float]:
    """A share of some rows, and Wilson's 95% interval for it."""
    if rows == 0:
        return np.nan, np.nan, np.nan
    pull = _Z**2 / rows
    middle, half = share + pull / 2, np.sqrt(pull * (share * (1 - share) + pull / 4))
    return share, max(0.0, (middle - half) / (1 + pull)), min(1.0, (middle + half) / (1 + pull))


def auc_interval(is_case: np.ndarray, scores: np.ndarray) -> tuple[float, float, float]:
    """The ROC area, with Wilson's interval for as many rows as would give it DeLong's variance.

    That variance is 0 for a perfect split, so there the smaller class's rows are counted, which bounds it from above.
    """
    if is_case.all() or not is_case.any():
        return share_interval(np.nan, 0)
    sides = placements(is_case, scores), placements(~is_case, scores)
    area, fewest = float(sides[0].mean()), min(map(len, sides))
    variance = sum(side.var(ddof=1) / len(side) for side in sides) if fewest > 1 else 0
    return share_interval(area, area * (1 - area) / variance if variance > 0 else fewest)


def stability(subsets: Sequence[Sequence[int]], features: int) -> float:
    """Nogueira and others (2018): 1 if every fold chose alike, and about 0 for choices made at random."""
    if len(subsets) < 2:
        return np.nan
    frequency = np.bincount(np.concatenate(subsets), minlength=features) / len(subsets)
    share = frequency.sum() / features
    variance = len(subsets) / (len(subsets) - 1) * np.sum(frequency * (1 - frequency)) / features
    return float(1 - variance / (share * (1 - share))) if variance else 1.0
