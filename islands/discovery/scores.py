"""The score test of whether a term goes with the residuals, and its p-value after the search for it."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import log_ndtr


def _row_sums(x: Any) -> np.ndarray:
    return x @ np.ones(x.shape[1], np.float32)


def _spread_of_groups(x: Any, means: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each row of x: the sum over groups of the square of the group's weighted sum, once x is centred."""
    sums = x @ sparse.csr_array((weights, groups, np.arange(len(groups) + 1)))
    totals = np.bincount(groups, weights)
    return _row_sums(sums * sums) - 2 * means * (sums @ totals) + means**2 * (totals @ totals)


def z_scores(x: Any, residuals: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """(terms, outputs), for dense or sparse x of (terms, rows), and centred residuals of (outputs, rows).

    The variance is the larger of two: that of a shuffle of the rows, and that seen in the rows' own products. Alone,
    the first is too bold for a rare value in a rare class, and the second for a rare value in a common class. With
    groups, both are also taken for whole groups.
    """
    rows, squares, errors = x.shape[1], x * x, (residuals * residuals).T
    means, total = _row_sums(x).astype(float)[:, None] / rows, errors.sum(axis=0, dtype=float)
    mean_squares = _row_sums(squares)[:, None] / rows
    shuffled = (mean_squares * (1 + 1e-4) - means**2) * total  # the margin covers the rounding of a constant term
    variances = np.maximum(shuffled, squares @ errors - 2 * means * (x @ errors) + means**2 * total)
    if len(groups):
        sizes = np.bincount(groups)
        between = _spread_of_groups(x, means[:, 0], 1 / sizes[groups], groups) / np.count_nonzero(sizes)
        for output, own in enumerate(residuals.astype(float)):
            seen = _spread_of_groups(x, means[:, 0], own, groups)
            by_group = np.maximum(seen, between * np.sum(np.bincount(groups, own) ** 2))
            variances[:, output] = np.maximum(variances[:, output], by_group)
    return (x @ residuals.T) / np.sqrt(variances + 1e-12)


def log_p_values(z: np.ndarray) -> np.ndarray:
    """Two-sided, for the best of each term's outputs."""
    return np.log(2 * z.shape[1]) + log_ndtr(-np.abs(z).max(axis=1))


def q_values(log_p: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's: the least false discovery rate at which each test is a discovery."""
    order = np.argsort(log_p, kind="stable")
    rates = np.exp(np.minimum(log_p[order], 0)) * len(order) / np.arange(1, len(order) + 1)
    q = np.empty(len(order))
    q[order] = np.minimum(np.minimum.accumulate(rates[::-1])[::-1], 1)
    return q
