"""The final averaged perceptron, with its margin tuned on inner folds."""

from functools import partial

import numpy as np

from islands.models.model import Model
from islands.models.perceptron import kernel
from islands.models.training import Arrays, Fit, Training, in_row_order
from islands.parallel.plans import call
from islands.prepare.sampling import mixed_rows
from islands.settings import Settings

_RATES = (4.0, 1.0, 1 / 4, 1 / 16)  # a smaller rate is the same as a wider margin
_STEPS = 20_000  # a small table gets more passes, up to about so many rows in all


def fit(training: Training, settings: Settings) -> Fit:
    section, folds, rows = settings.section("perceptron"), training.inner_folds(), len(training.x)
    classes = training.target.count
    units = 1 if classes == 2 else classes
    patterns = np.empty(rows, np.int32)
    for number, fold in enumerate(folds):
        patterns[fold] = number
    order = np.arange(rows)
    if mixed_rows(training.target.counts) < rows:  # a perceptron would forget a rare class that comes first
        order = np.random.default_rng(training.seed).permutation(rows)
    trains = 1 - np.eye(len(folds), len(folds) + 1)  # the last fit leaves no fold out
    rates, targets = kernel.lanes_for(np.kron(_RATES, trains), classes, units)
    passes = max(section.passes, _STEPS // rows)
    labels, class_weights = training.target[order].classes
    lessons = kernel.Lessons(labels.astype(np.int32), patterns[order], rates, targets, class_weights, passes)
    x = np.ones((training.x.shape[1] + 1, rows), np.float32)
    x[:-1] = training.x[order].T
    lanes = kernel.train(x, lessons, section.margin * float(np.square(x).mean(dtype=float)) * len(x))
    weights = lanes.T[: len(_RATES) * trains.shape[1] * units].reshape(len(_RATES), -1, units, len(x))
    weights = np.concatenate([weights, -weights], axis=2) if units == 1 else weights

    def trial(fits: np.ndarray) -> Fit:
        arrays = [{"weights": fit[:, :-1].T.astype(float), "biases": fit[:, -1].astype(float)} for fit in fits]
        parts = [outputs(arrays[at], training.x[fold]) for at, fold in enumerate(folds)]
        return Fit(arrays[-1], in_row_order(folds, parts))

    return min(map(trial, weights), key=lambda fitted: training.target.tuning_loss(fitted.held_out))


def outputs(arrays: Arrays, x: np.ndarray) -> np.ndarray:
    return x @ arrays["weights"] + arrays["biases"]


MODEL = Model(partial(call, fit), outputs, is_linear=True)
