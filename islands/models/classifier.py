"""Any fitted model, with calibrated probabilities and a decision rule. It is plain arrays throughout."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from islands.models.model import model_named
from islands.models.training import Arrays, Training
from islands.parallel.plans import Plan, call
from islands.settings import Settings

_ABSENT = -1e3  # the log-odds of a class with no training row
_CALIBRATION_ROWS = 20_000


@dataclass(frozen=True)
class Classifier:
    model: str
    arrays: Arrays
    slope: float  # probabilities are softmax(slope * outputs + offsets)
    offsets: np.ndarray
    thresholds: np.ndarray  # the prediction is the class with the largest slope * outputs + offsets - thresholds

    def __call__(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Predicted classes and probabilities."""
        model = model_named(self.model)
        logits = self.slope * model.outputs(self.arrays, x) + self.offsets
        predicted = model.decide(self.arrays, x) if model.decide else np.argmax(logits - self.thresholds, axis=1)
        return predicted, softmax(logits, axis=1)


def _calibrate(outputs: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """Platt's scaling for any number of classes: the slope, the offsets, and the classes' shares that they imply."""
    counts = np.bincount(labels, minlength=outputs.shape[1])
    doubt = 1 / (counts[labels, None] + 2)  # Platt's softened labels keep a perfect split from giving certainty
    wanted = np.where(labels[:, None] == np.arange(len(counts)), 1 - doubt, doubt / (len(counts) - 1))
    unit = max(float((outputs - outputs.mean(axis=0)).std()), 1e-9)
    scaled = outputs / unit

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(parameters[0] * scaled + parameters[1:], axis=1)
        excess = (np.exp(logs) - wanted) / len(labels)
        return -np.sum(wanted * logs) / len(labels), np.append(np.sum(excess * scaled), excess.sum(axis=0))

    bounds = [(0.01, None)] + [(None, None)] * len(counts)
    best = minimize(loss, np.append(1.0, np.zeros(len(counts))), jac=True, method="L-BFGS-B", bounds=bounds).x
    return best[0] / unit, best[1:], wanted.mean(axis=0)


def _calibrated(model: str, arrays: Arrays, held_out: np.ndarray, training: Training) -> Classifier:
    target = training.target
    present, labels = np.unique(target.labels, return_inverse=True)
    offsets, thresholds = np.full(target.count, _ABSENT), np.zeros(target.count)
    slope, offsets[present], shares = _calibrate(held_out[:, present], labels[: len(held_out)])
    # The first rows have more than their share of a rare class.
    correction = np.log(target.sampling_weights(slice(len(held_out))))[present]
    offsets[present] += correction
    if target.is_balanced:
        thresholds[present] = np.log(shares) + correction  # Bayes' rule when every class counts alike
    return Classifier(model, arrays, slope, offsets, thresholds)


def train(training: Training, settings: Settings, model: str) -> Plan[Classifier]:
    fit = yield from model_named(model).fit(training, settings)
    return (yield from call(_calibrated, model, fit.arrays, fit.held_out[:_CALIBRATION_ROWS], training))
