"""What numbers and survival times have in common: one value for each row, and one output of a model."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.stats import rankdata

from islands.targets.target import Classes, Guess, Target

LEAST_SLOPE = 1e-3  # in standard deviations of the outputs; a model is never turned upside down


def bands(labels: np.ndarray) -> Classes:
    """Numbered without gaps."""
    present, labels = np.unique(labels, return_inverse=True)
    return Classes(labels.astype(np.int32), np.ones(max(len(present), 2)))


@dataclass(frozen=True)
class Numeric(Target):
    classes: Classes
    row_weights: np.ndarray
    outcome: np.ndarray  # the numbers or the times, as the table has them

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        classes = Classes(self.labels[rows], self.classes.weights)
        return replace(self, classes=classes, row_weights=self.row_weights[rows], outcome=self.outcome[rows])

    def sample(self, rows: np.ndarray | slice) -> Self:
        some = self[rows]
        return replace(some, row_weights=some.row_weights * self.sampling_weights(rows)[some.labels])

    @property
    def outputs(self) -> int:
        return 1

    def intercepts(self, weights: np.ndarray) -> np.ndarray:
        return np.zeros(1)  # the values are centred

    @abstractmethod
    def slope(self, outputs: np.ndarray) -> tuple[float, float]:
        """The factor at which (rows,) outputs fit these rows best, and its standard error."""

    def tuning_loss(self, outputs: np.ndarray) -> float:
        return float(np.average(self.log_losses(self.calibrated(outputs)), weights=self.row_weights))

    def z_score(self, guesses: list[Guess], baselines: list[Guess]) -> float:
        """A score test of the guesses' ranks, each less its own fold's featureless guess."""
        evidence = np.concatenate([guess[0] - blind[0] for guess, blind in zip(guesses, baselines, strict=True)])
        ranks = rankdata(evidence)
        ranks -= np.average(ranks, weights=self.row_weights)
        residuals = self.residuals(np.empty((0, len(self))))[0].astype(float)
        variance = np.average(ranks**2, weights=self.row_weights) * np.sum(residuals**2 / self.row_weights)
        return float(ranks @ residuals / np.sqrt(variance + 1e-300))
