"""An outcome of two or more classes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import log_softmax

from islands.targets import scores
from islands.targets.platt import platt
from islands.targets.target import Classes, Guess, Target

_LEAST_CURVATURE = 0.003  # keeps a Newton step short where the classes are nearly split
_LEAST_CHANCE = 1e-7  # so that one row of a class that a model has not learnt cannot outweigh all others


def _ranking(guesses: list[Guess], baselines: list[Guess]) -> np.ndarray:
    return np.vstack([scores.evidence(guess[1], blind[1]) for guess, blind in zip(guesses, baselines, strict=True)])


@dataclass(frozen=True)
class Classification(Target):
    task, headline, size_metric = "classification", "auc", "brier"
    classes: Classes
    row_weights: np.ndarray
    positive: int = 0
    is_balanced: bool = False  # every class counts alike, and not every row

    @classmethod
    def of(
        cls,
        labels: np.ndarray,
        count: int,
        positive: int = 0,
        is_balanced: bool = False,
        row_weights: np.ndarray | None = None,
    ) -> Self:
        """For labels from 0 to count - 1."""
        row_weights = np.ones(len(labels)) if row_weights is None else row_weights / row_weights.mean()
        sizes, weights = np.bincount(labels, row_weights, count), np.ones(count)
        if is_balanced:
            weights = np.where(sizes > 0, len(labels) / np.count_nonzero(sizes) / np.maximum(sizes, 1e-300), 0)
        return cls(Classes(labels.astype(np.int32), weights), row_weights, positive, is_balanced)

    @cached_property
    def shares(self) -> np.ndarray:
        """Each class's share of the rows' weight."""
        return np.bincount(self.labels, self.row_weights, self.count) / self.row_weights.sum()

    def _weighted(self, rows: np.ndarray | slice, weights: np.ndarray) -> Self:
        return replace(self, classes=Classes(self.labels[rows], weights), row_weights=self.row_weights[rows])

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return self._weighted(rows, self.classes.weights)

    def sample(self, rows: np.ndarray | slice) -> Self:
        return self._weighted(rows, self.classes.weights * self.sampling_weights(rows))

    def for_training(self, rows: np.ndarray) -> Self:
        return self.of(self.labels[rows], self.count, self.positive, self.is_balanced, self.row_weights[rows])

    def weighted_like(self, training: Self) -> Self:
        return self._weighted(slice(None), training.classes.weights)

    @property
    def values(self) -> np.ndarray:
        """1 for the row's class, and -1 for the others."""
        return np.where(self.labels[:, None] == np.arange(self.count), 1.0, -1.0)

    @property
    def outputs(self) -> int:
        return 1 if self.count <= 2 else self.count

    def intercepts(self, weights: np.ndarray) -> np.ndarray:
        return np.log(np.bincount(self.labels, weights, self.count) + 1e-3)

    def gradients(self, outputs: np.ndarray, weights: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        odds = np.exp(np.maximum(outputs - outputs.max(axis=0), -30))
        for label in [1] if self.count == 2 else range(self.count):  # two classes need only their difference
            chances, before = odds[label] / odds.sum(axis=0), outputs[label].copy()
            curvatures = np.maximum(chances * (1 - chances), _LEAST_CURVATURE)
            yield label, weights * ((self.labels == label) - chances), weights * curvatures
            odds[label] *= np.exp(np.clip(outputs[label] - before, -30, 30))

    def log_losses(self, outputs: np.ndarray) -> np.ndarray:
        return -log_softmax(outputs, axis=1)[np.arange(len(self)), self.labels]

    def calibrated(self, outputs: np.ndarray) -> np.ndarray:
        """Log-probabilities."""
        slope, offsets, _ = platt(outputs, self.labels, self.row_weights)
        return log_softmax(slope * outputs + offsets, axis=1)

    def tuning_loss(self, outputs: np.ndarray) -> float:
        """The Brier score at the best of a few temperatures, so that the outputs' scale is ignored.

        Classes count alike under any metric, or a model would be chosen that cannot tell small chances apart.
        """
        weights, truth = self.row_weights / self.shares[self.labels], (self.values > 0).T
        weights /= weights.sum()
        scores = np.ascontiguousarray((outputs - weights @ outputs).T)
        scores = (scores - scores.max(axis=0)) / (scores.std() + 1e-12)
        odds, losses = np.exp(scores / 8), []
        for _ in range(7):
            losses.append(np.sum((odds / odds.sum(axis=0) - truth) ** 2, axis=0) @ weights)
            odds = np.maximum(odds * odds, 1e-30)  # half the temperature
        return float(min(losses))

    def _briers(self, chances: np.ndarray) -> np.ndarray:
        return np.sum((chances - (self.values > 0)) ** 2, axis=1) / 2

    def size_loss(self, outputs: np.ndarray, training: Self) -> scores.Figure:
        """The Brier score of rows with the training rows' shares of the classes."""
        weights = training.shares / np.where(self.shares > 0, self.shares, 1 / len(self))
        chances = np.exp(outputs) * weights
        errors = self._briers(chances / chances.sum(axis=1, keepdims=True))
        return scores.mean(errors, weights[self.labels] * self.row_weights)

    def ranking_loss(self, outputs: np.ndarray) -> scores.Figure:
        return scores.ranking_area(self.labels, outputs, self.positive, self.row_weights).complement()

    def as_outputs(self, guess: Guess) -> np.ndarray:
        return np.log(np.maximum(guess[1], _LEAST_CHANCE))

    def loss(self, guess: Guess) -> float:
        """The Brier score."""
        return float(np.average(self._briers(guess[1]), weights=self.weights + 1e-9))

    def metrics(self, guesses: list[Guess], baselines: list[Guess]) -> dict[str, scores.Figure]:
        predicted, probabilities = map(np.concatenate, zip(*guesses, strict=True))
        ranking = _ranking(guesses, baselines)
        return scores.figures(self.labels, predicted, probabilities, ranking, self.positive, self.row_weights)

    def z_score(self, guesses: list[Guess], baselines: list[Guess]) -> float:
        area = scores.ranking_area(self.labels, _ranking(guesses, baselines), self.positive, self.row_weights)
        return scores.mann_whitney(area.value, self.counts, self.positive)
