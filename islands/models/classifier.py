"""Any fitted model, with calibrated probabilities and a decision rule. It is plain arrays throughout."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from islands.models.calibration import Calibration, base_rates, calibrate, thresholds
from islands.models.model import model_named
from islands.models.training import Arrays, Fit, Training
from islands.parallel.plans import Plan, call
from islands.settings import Settings

_CALIBRATION_ROWS = 20_000


@dataclass(frozen=True)
class Classifier:
    model: str
    arrays: Arrays
    slope: float  # these three are a Calibration
    offsets: np.ndarray
    thresholds: np.ndarray

    def __call__(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Predicted classes and probabilities."""
        model = model_named(self.model)
        logits = self.slope * model.outputs(self.arrays, x) + self.offsets
        predicted = model.decide(self.arrays, x) if model.decide else np.argmax(logits - self.thresholds, axis=1)
        return predicted, softmax(logits, axis=1)

    def recalibrated(self, calibration: Calibration) -> Self:
        """By a calibration of its own log-probabilities."""
        slope, offsets, cuts = calibration
        return replace(self, slope=slope * self.slope, offsets=slope * self.offsets + offsets, thresholds=cuts)


def _calibration(fit: Fit, training: Training, settings: Settings) -> Calibration:
    target, select = training.target, settings.select
    labels = target.labels[: len(fit.held_out)]
    if training.x.shape[1] == 0:
        return base_rates(target, select)
    if fit.are_log_odds:
        return Calibration(1.0, np.zeros(target.count), thresholds(fit.held_out, labels, target, select))
    return calibrate(fit.held_out, labels, target, select)


def train(training: Training, settings: Settings, model: str) -> Plan[Classifier]:
    """Its probabilities are too bold if these rows also chose the features. It must then be `recalibrated`."""
    fit = yield from model_named(model).fit(training, settings)
    some = fit._replace(arrays={}, held_out=fit.held_out[:_CALIBRATION_ROWS])
    return Classifier(model, fit.arrays, *(yield from call(_calibration, some, training, settings)))
