"""The linear model of each task. Each gives (1 + columns, outputs): the intercepts, and then the weights."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize

from islands.parallel import halting
from islands.targets.classification import Classification
from islands.targets.regression import Regression
from islands.targets.survival import Survival

# For two classes this is a prior of about 0.6 on each log-odds for one standard deviation. It matters with few rows or
# with classes that split perfectly. Halving or doubling it changed the held-out Brier score by about 1%.
_RIDGE = 6.0
_INTERCEPT_RIDGE = 1e-3  # so that a class without rows has a finite one
_COX_RIDGE = 1.0  # as much as one event: it keeps the coefficients finite, and with 100 events shrinks them by 1%
_RIDGES = np.geomspace(1e-4, 1e3, 22)  # for least squares


def _logistic(columns: np.ndarray, target: Classification) -> np.ndarray:
    """The classes are not balanced under any metric, so the outputs are log-odds."""
    classes, counted = target.count, target.row_weights
    x = np.column_stack([np.ones(len(target)), columns])
    ridges = np.append(_INTERCEPT_RIDGE, np.full(columns.shape[1], _RIDGE))
    # The optimiser works on whitened columns, where correlated features do not slow it down.
    root = np.linalg.cholesky(x.T @ x / (4 * classes) + np.diag(ridges))
    whitening = solve_triangular(root, np.eye(len(root)), lower=True, check_finite=False)
    truth = (target.labels == np.arange(classes)[:, None]) * counted

    def loss(whitened: np.ndarray) -> tuple[float, np.ndarray]:
        halting.check()
        weights = whitened.reshape(classes, -1) @ whitening
        logits = weights @ x.T
        logits -= logits.max(axis=0)
        totals = (odds := np.exp(logits)).sum(axis=0)
        slopes = (odds * (counted / totals) - truth) @ x + weights * ridges
        value = np.log(totals) @ counted - np.vdot(logits, truth) + np.vdot(weights, weights * ridges) / 2
        return value, (slopes @ whitening.T).ravel()

    best = minimize(loss, np.zeros(classes * len(root)), jac=True, method="L-BFGS-B", options={"gtol": 0.01}).x
    return (best.reshape(classes, -1) @ whitening).T


def _least_squares(columns: np.ndarray, target: Regression) -> np.ndarray:
    """With the ridge that generalised cross-validation prefers, which is next to none where the rows are many."""
    roots, table = np.sqrt(target.row_weights)[:, None], np.column_stack([target.values, columns])
    means = np.average(table, axis=0, weights=target.row_weights)
    gram = (table := (table - means) * roots).T @ table
    variances, axes = np.linalg.eigh(gram[1:, 1:])
    moments, ridged = axes.T @ gram[1:, 0], variances.clip(0) + _RIDGES[:, None]
    errors = gram[0, 0] - np.sum(moments**2 * (ridged + _RIDGES[:, None]) / ridged**2, axis=1)
    freedom = np.maximum(len(target) - 1 - 1.4 * np.sum(variances / ridged, axis=1), 1e-6)  # Kim and Gu's factor
    weights = axes @ (moments / ridged[np.argmin(np.maximum(errors, 1e-12) / freedom**2)])
    return np.append(means[0] - means[1:] @ weights, weights)[:, None]


def _cox(columns: np.ndarray, target: Survival) -> np.ndarray:
    return np.append(0, target.risk_sets.fit(columns.T, target.row_weights, _COX_RIDGE)[0])[:, None]


SOLVERS: dict[str, Callable[[np.ndarray, Any], np.ndarray]] = {
    "classification": _logistic,
    "regression": _least_squares,
    "survival": _cox,
}
