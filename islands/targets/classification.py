"""An outcome of two or more classes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from islands.targets import intervals, scores
from islands.targets.target import Classes, Guess, Target


@dataclass(frozen=True)
class Classification(Target):
    task = "classification"
    classes: Classes
    positive: int = 0
    is_balanced: bool = False  # every class counts alike, and not every row

    @classmethod
    def of(cls, labels: np.ndarray, count: int, positive: int = 0, is_balanced: bool = False) -> Self:
        """For labels from 0 to count - 1."""
        sizes, weights = np.bincount(labels, minlength=count), np.ones(count)
        if is_balanced:
            weights = np.where(sizes > 0, len(labels) / np.count_nonzero(sizes) / np.maximum(sizes, 1), 0)
        return cls(Classes(labels.astype(np.int32), weights), positive, is_balanced)

    @property
    def labels(self) -> np.ndarray:
        return self.classes.labels

    @property
    def count(self) -> int:
        return len(self.classes.weights)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return replace(self, classes=Classes(self.labels[rows], self.classes.weights))

    def sample(self, rows: np.ndarray | slice) -> Self:
        return replace(self, classes=Classes(self.labels[rows], self.classes.weights * self.sampling_weights(rows)))

    def for_training(self, rows: np.ndarray) -> Self:
        return self.of(self.labels[rows], self.count, self.positive, self.is_balanced)

    def weighted_like(self, training: Target) -> Self:
        return replace(self, classes=Classes(self.labels, training.classes.weights))

    @property
    def weights(self) -> np.ndarray:
        return self.classes.weights[self.labels]

    @property
    def values(self) -> np.ndarray:
        """1 for the row's class, and -1 for the others."""
        return np.where(self.labels[:, None] == np.arange(self.count), 1.0, -1.0)

    @property
    def outputs(self) -> int:
        return 1 if self.count <= 2 else self.count

    def tuning_loss(self, outputs: np.ndarray) -> float:
        """The Brier score at the best of a few temperatures, so that the outputs' scale is ignored.

        Classes count alike under any metric, or a model would be chosen that cannot tell small chances apart.
        """
        weights, truth = 1 / np.bincount(self.labels)[self.labels], (self.values > 0).T
        weights /= weights.sum()
        scores = np.ascontiguousarray((outputs - weights @ outputs).T)
        scores = (scores - scores.max(axis=0)) / (scores.std() + 1e-12)
        odds, losses = np.exp(scores / 8), []
        for _ in range(7):
            losses.append(np.sum((odds / odds.sum(axis=0) - truth) ** 2, axis=0) @ weights)
            odds = np.maximum(odds * odds, 1e-30)  # half the temperature
        return float(min(losses))

    def loss(self, guess: Guess) -> float:
        """The Brier score."""
        errors = np.sum((guess[1] - (self.values > 0)) ** 2, axis=1) / 2
        return float(np.average(errors, weights=self.weights + 1e-9))

    def metrics(self, guesses: list[Guess], baselines: list[Guess]) -> dict[str, scores.Figure]:
        predicted, probabilities = map(np.concatenate, zip(*guesses, strict=True))
        ranking = [scores.evidence(guess[1], blind[1]) for guess, blind in zip(guesses, baselines, strict=True)]
        return scores.figures(self.labels, predicted, probabilities, np.vstack(ranking), self.positive)

    def p_value(self, figures: dict[str, float], rows: intervals.HeldOut) -> float:
        return intervals.p_value(figures["auc"], rows, self.count, self.positive)

    def baseline(self, rows: int) -> Guess:
        shares = np.bincount(self.labels, minlength=self.count) / len(self)
        return np.full(rows, shares.argmax()), np.tile(shares, (rows, 1))
