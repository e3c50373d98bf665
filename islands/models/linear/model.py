"""The `linear` model: logistic regression with a light ridge, multinomial for more than two classes."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize

from islands.models.model import Model
from islands.models.training import Arrays, Fit, Training
from islands.parallel import halting
from islands.parallel.plans import call
from islands.settings import Settings

if TYPE_CHECKING:
    from islands.models.predictor import Predictor

# For two classes this is a prior of about 0.6 on each log-odds for one standard deviation. It matters with few rows or
# with classes that split perfectly. Halving or doubling it changed the held-out Brier score by about 1%.
_RIDGE = 6.0
_INTERCEPT_RIDGE = 1e-3  # so that a class without rows has a finite one


def learn(training: Training) -> Arrays:
    """Every row counts alike under any metric, so the outputs are log-odds."""
    labels, classes = training.target.labels, training.target.count
    x = np.column_stack([np.ones(len(labels)), training.x])
    ridges = np.append(_INTERCEPT_RIDGE, np.full(training.x.shape[1], _RIDGE))
    # The optimiser works on whitened columns, where correlated features do not slow it down.
    root = np.linalg.cholesky(x.T @ x / (4 * classes) + np.diag(ridges))
    whitening = solve_triangular(root, np.eye(len(root)), lower=True, check_finite=False)
    truth = labels == np.arange(classes)[:, None]

    def loss(whitened: np.ndarray) -> tuple[float, np.ndarray]:
        halting.check()
        weights = whitened.reshape(classes, -1) @ whitening
        logits = weights @ x.T
        logits -= logits.max(axis=0)
        totals = (odds := np.exp(logits)).sum(axis=0)
        slopes = (odds / totals - truth) @ x + weights * ridges
        value = np.log(totals).sum() - np.vdot(logits, truth) + np.vdot(weights, weights * ridges) / 2
        return value, (slopes @ whitening.T).ravel()

    best = minimize(loss, np.zeros(classes * len(root)), jac=True, method="L-BFGS-B", options={"gtol": 0.01}).x
    weights = (best.reshape(classes, -1) @ whitening).T
    return {"weights": weights[1:], "biases": weights[0]}


def fit(training: Training, settings: Settings) -> Fit:
    arrays = learn(training)
    return Fit(arrays, outputs(arrays, training.x), are_log_odds=True)


def outputs(arrays: Arrays, x: np.ndarray) -> np.ndarray:
    return x @ arrays["weights"] + arrays["biases"]


def export(form: str, predictor: "Predictor", classes: list[str]) -> str:
    from islands.models.linear.export import as_c

    return as_c(predictor, classes)


MODEL = Model(partial(call, fit), outputs, is_linear=True, export=export)
