"""What a model is fitted on, and what a fit gives back."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

Arrays = dict[str, np.ndarray]
_INNER_FOLDS = 5


@dataclass(frozen=True)
class Training:
    """Rows in a problem's order, so any run of them is a fair sample."""

    x: np.ndarray  # (rows, columns), encoded; or (rows, features), raw, for a model whose RAW is true
    labels: np.ndarray
    class_weights: np.ndarray
    group_starts: np.ndarray
    seed: int
    positive: int = 0
    text: tuple[int, ...] = ()  # the places of the text features
    payload: tuple[int, ...] = ()  # of the front's point

    @property
    def weights(self) -> np.ndarray:
        return self.class_weights[self.labels]

    @property
    def targets(self) -> np.ndarray:
        """(rows, classes), 1 for the row's class and -1 for the others."""
        return np.where(self.labels[:, None] == np.arange(len(self.class_weights)), 1.0, -1.0)

    def first(self, rows: int) -> "Training":
        return replace(self, x=self.x[:rows], labels=self.labels[:rows])

    def inner_folds(self) -> list[slice]:
        """Runs of rows for tuning, which split no group unless there is only one."""
        rows = len(self.labels)
        starts = self.group_starts[self.group_starts < rows]
        starts = np.append(starts if len(starts) > 1 else np.arange(rows), rows)
        cuts = np.unique(starts[np.linspace(0, len(starts) - 1, _INNER_FOLDS + 1).round().astype(int)])
        return [slice(start, stop) for start, stop in pairwise(cuts)]

    def loss(self, outputs: np.ndarray) -> float:
        """What tuning lowers: the Brier score at the best of a few temperatures, so the outputs' scale is ignored.

        Classes count alike under any metric, or a model would be chosen that cannot tell small chances apart.
        """
        weights, truth = 1 / np.bincount(self.labels)[self.labels], (self.targets > 0).T
        weights /= weights.sum()
        scores = np.ascontiguousarray((outputs - weights @ outputs).T)
        scores = (scores - scores.max(axis=0)) / (scores.std() + 1e-12)
        odds, losses = np.exp(scores / 8), []
        for _ in range(7):
            losses.append(np.sum((odds / odds.sum(axis=0) - truth) ** 2, axis=0) @ weights)
            odds = np.maximum(odds * odds, 1e-30)  # half the temperature
        return float(min(losses))


class Fit(NamedTuple):
    arrays: Arrays
    held_out: np.ndarray  # (first rows, classes): outputs for training rows, each from a fit that did not see it
