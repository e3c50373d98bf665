"""From a model's outputs to a guess: what every task's calibration has, and that of classes."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from islands.settings import SelectSettings
from islands.targets.classification import Classification
from islands.targets.platt import platt
from islands.targets.target import Guess, Target

_ABSENT = -1e3  # the log-odds of a class with no training row


@dataclass(frozen=True)
class Calibration(ABC):
    """It is learnt from the outputs for some `held_out` rows. `training` is the target of all training rows."""

    slope: float  # 0 gives every row the same guess
    offsets: np.ndarray

    def line(self, outputs: np.ndarray) -> np.ndarray:
        return self.slope * outputs + self.offsets

    def after(self, first: Calibration) -> Self:
        """For a model's own outputs, if this was learnt from the guesses that `first` made of such."""
        return replace(self, slope=self.slope * first.slope, offsets=self.line(first.offsets))

    def blind_guess(self, rows: int) -> Guess:
        """For so many rows whose outputs are 0."""
        return self.guess(np.zeros((rows, len(self.offsets))))

    @abstractmethod
    def guess(self, outputs: np.ndarray) -> Guess: ...

    @classmethod
    @abstractmethod
    def learnt(cls, outputs: np.ndarray, held_out: Target, training: Any, select: SelectSettings) -> Self: ...

    @classmethod
    @abstractmethod
    def unscaled(cls, outputs: np.ndarray, held_out: Target, training: Any, select: SelectSettings) -> Self:
        """With a slope of 1, for outputs that were fitted by the target's own likelihood."""

    @classmethod
    @abstractmethod
    def featureless(cls, training: Any, select: SelectSettings) -> Self: ...


def _log_shares(target: Classification) -> np.ndarray:
    return np.where(target.counts > 0, np.log(np.maximum(target.shares, 1e-300)), _ABSENT)


def _cut(leads: np.ndarray, weights: np.ndarray, share: float) -> float:
    """The value that a new row's lead exceeds with a chance of `share`, if it is drawn like these."""
    order = np.argsort(leads)
    places = np.cumsum(weights[order]) - (weights[order] - weights.mean()) / 2
    return float(np.interp((1 - share) * (weights.sum() + weights.mean()), places, leads[order])) - 1e-6


def _thresholds(logits: np.ndarray, held_out: Target, target: Classification, select: SelectSettings) -> np.ndarray:
    """For the job's aim, from the calibrated logits of some rows. `target` is that of all training rows."""
    if share := select.sensitivity or select.specificity:
        kept = target.positive if select.sensitivity else 1 - target.positive
        if (own := held_out.labels == kept).any():
            leads = logits[own, kept] - logits[own, 1 - kept]
            return np.where(np.arange(2) == kept, _cut(leads, held_out.row_weights[own], share), 0.0)
    if target.is_balanced:  # Bayes' rule when every class counts alike
        return np.where(target.counts > 0, _log_shares(target), 0.0)
    return np.zeros(target.count)


@dataclass(frozen=True)
class ClassCalibration(Calibration):
    """The probabilities are the softmax of the line."""

    thresholds: np.ndarray  # the prediction is the class whose line is furthest above its threshold

    def guess(self, outputs: np.ndarray) -> Guess:
        logits = self.line(outputs)
        return np.argmax(logits - self.thresholds, axis=1), softmax(logits, axis=1)

    @classmethod
    def learnt(cls, outputs: np.ndarray, held_out: Target, training: Classification, select: SelectSettings) -> Self:
        """The held-out rows need not have the classes' shares of the training rows."""
        present, offsets = np.flatnonzero(training.counts), _log_shares(training)
        slope, own, shares = platt(outputs[:, present], np.searchsorted(present, held_out.labels), held_out.row_weights)
        offsets[present] += own - np.log(shares)
        return cls(slope, offsets, _thresholds(slope * outputs + offsets, held_out, training, select))

    @classmethod
    def unscaled(cls, outputs: np.ndarray, held_out: Target, training: Classification, select: SelectSettings) -> Self:
        return cls(1.0, np.zeros(training.count), _thresholds(outputs, held_out, training, select))

    @classmethod
    def featureless(cls, training: Classification, select: SelectSettings) -> Self:
        """Every row gets the commonest class, or the one that a wanted sensitivity or specificity asks for."""
        offsets, cuts = _log_shares(training), np.zeros(training.count)
        if select.sensitivity or select.specificity:
            cuts = _thresholds(np.tile(offsets, (2, 1)), Classification.of(np.arange(2), 2), training, select)
        return cls(0.0, offsets, cuts)


def of_classes(calibration: Calibration) -> ClassCalibration:
    """For the models and exports that serve no other task."""
    assert isinstance(calibration, ClassCalibration)
    return calibration
