"""Units for pairs of columns that clearly interact. Random units would need many more rows to learn a product."""

import math

import numpy as np
from scipy.special import ndtri

from islands.targets.target import Target

_CHANCE, _MOST_PAIRS = 0.05, 8  # of taking any pair where none interacts
_MOST_OUTPUTS = 3  # of a target with more, those with the most left to explain
_STEEP = 3.0  # a column's factor is then nearly its sign


def telling_pairs(x: np.ndarray, target: Target) -> np.ndarray:
    """(pairs, 2): the columns of x whose product goes with what a linear model leaves, the surest first."""
    if x.shape[1] < 2:
        return np.empty((0, 2), int)
    factors, residuals = np.tanh(x), target.residuals(x.T)
    factors -= factors.mean(axis=0)
    residuals = residuals[np.argsort(-residuals.var(axis=1), kind="stable")[:_MOST_OUTPUTS]]
    pairs, squares = np.column_stack(np.triu_indices(x.shape[1], 1)), factors**2
    z = [(factors.T * own) @ factors / np.sqrt((squares.T * own**2) @ squares + 1e-9) for own in residuals]
    sizes = np.abs(z).max(axis=0)[*pairs.T]
    best = np.argsort(-sizes, kind="stable")[:_MOST_PAIRS]
    return pairs[best[sizes[best] > -ndtri(_CHANCE / (2 * len(residuals) * math.comb(x.shape[1], 2)))]]


def product_units(x: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Two for each pair: one that grows with both columns, and one that goes by their signs."""
    first, second = x[:, pairs[:, 0]], x[:, pairs[:, 1]]
    return np.hstack([np.tanh(first) * np.tanh(second), np.tanh(_STEEP * first) * np.tanh(_STEEP * second) / 2])
