"""The `svm` model: a linear support vector machine for each pair of classes, on columns scaled to a range of 1."""

from functools import partial
from itertools import combinations

import numpy as np

from islands.models.model import Model
from islands.models.training import Arrays, Fit, Training, in_row_order
from islands.parallel import halting
from islands.parallel.plans import call
from islands.settings import Settings

_PENALTIES = (1.0, 10.0, 100.0)
_TUNING_ROWS = 2000
_LARGE = 10.0  # the margin over a class that has no training row


def _train(training: Training, rows: np.ndarray, penalty: float) -> Arrays:
    from islands.compiled.randomness import stream
    from islands.models.svm.dual import separate  # predicting does without numba

    x, labels, classes = training.x[rows].astype(float), training.target.labels[rows], training.target.count
    ranges = np.maximum(np.ptp(x, axis=0), 1e-6)
    present = np.bincount(labels, minlength=classes) > 0
    weights, biases = np.zeros((classes, classes, x.shape[1])), _LARGE * (1.0 * present[:, None] - present)
    random, limits = stream(training.seed), penalty * training.target.weights[rows]
    for one, other in combinations(np.flatnonzero(present).tolist(), 2):
        halting.check()
        pair = np.flatnonzero((labels == one) | (labels == other))
        centre = x[pair].mean(axis=0)  # the solver penalises the bias, which centring keeps small
        signed = np.ones((len(pair), len(centre) + 1))
        signed[:, :-1] = (x[pair] - centre) / ranges
        signed[labels[pair] == other] *= -1
        plane = separate(signed, limits[pair], random)
        weights[one, other] = plane[:-1] / ranges
        biases[one, other] = plane[-1] - weights[one, other] @ centre
        weights[other, one], biases[other, one] = -weights[one, other], -biases[one, other]
    return {"weights": weights, "biases": biases}


def _held_out(training: Training, penalty: float) -> np.ndarray:
    every, folds = np.arange(len(training.x)), training.inner_folds()
    parts = [outputs(_train(training, np.delete(every, fold), penalty), training.x[fold]) for fold in folds]
    return in_row_order(folds, parts)


def fit(training: Training, settings: Settings) -> Fit:
    sample, wish = training.first(_TUNING_ROWS), settings.section("swarm").svm_c
    trials = {penalty: _held_out(sample, penalty) for penalty in (_PENALTIES if wish == "auto" else [wish])}
    best = min(trials, key=lambda penalty: sample.target.tuning_loss(trials[penalty]))
    # The penalty is on a sum over rows, so more rows need less of it for outputs on the calibrated scale.
    penalty = best * len(sample.x) / len(training.x)
    return Fit(_train(training, np.arange(len(training.x)), penalty), trials[best])


def outputs(arrays: Arrays, x: np.ndarray) -> np.ndarray:
    """Each class's least margin over any other, which is positive only for a class that wins every contest."""
    contests = enumerate(zip(arrays["weights"], arrays["biases"], strict=True))
    return np.column_stack([np.delete(x @ w.T + b, own, axis=1).min(axis=1) for own, (w, b) in contests])


MODEL = Model(partial(call, fit), outputs, takes_weights=True, is_linear=True)
