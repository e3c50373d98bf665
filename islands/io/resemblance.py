"""Measures of how alike rows are, on a sample of a table that is small whatever the table's size."""

import numpy as np

from islands.io.source import dense
from islands.io.table import Table

MOST_FEATURES = 128
_GLANCE_ROWS = 400
_MEASURED_VALUES = 20  # a column of fewer different values is a grade or a code


def evenly(items: np.ndarray, most: int) -> np.ndarray:
    return items if len(items) <= most else items[np.linspace(0, len(items) - 1, most).astype(int)]


def usable_features(table: Table) -> np.ndarray:
    return np.delete(np.arange(len(table.names)), table.identifiers)


def cells_at(table: Table, rows: np.ndarray, features: np.ndarray) -> np.ndarray:
    if isinstance(table.values, np.ndarray):
        return dense(table.values[np.ix_(rows, features)])
    return dense(table.values[:, features][rows])


def measurements(table: Table) -> np.ndarray:
    """Some of the features that vary by degrees: numbers of many values, and no one value in a quarter of the rows."""
    features = usable_features(table)
    features = evenly(features[~np.isin(features, list(table.levels))], 4 * MOST_FEATURES)
    rows = np.random.default_rng(0).permutation(len(table.labels))[:_GLANCE_ROWS]
    ordered = np.sort(cells_at(table, rows, features), axis=0)
    half, quarter = len(rows) // 2, len(rows) // 4 + 1
    is_spread = (ordered[quarter:] != ordered[:-quarter]).all(axis=0) & ~np.isnan(ordered[half])
    different = 1 + (ordered[1:] > ordered[:-1]).sum(axis=0)
    return evenly(features[is_spread & (different >= min(_MEASURED_VALUES, half))], MOST_FEATURES)


def ranked(cells: np.ndarray) -> np.ndarray:
    """Each column's ranks, from -1 to 1, so that neither units nor outliers matter. A missing cell is 0."""
    ranks = np.zeros(cells.shape[::-1])
    for out, column in zip(ranks, cells.T, strict=True):
        present = ~np.isnan(column)
        _, places, counts = np.unique(column[present], return_inverse=True, return_counts=True)
        out[present] = ((2 * np.cumsum(counts) - counts) / len(places) - 1)[places]
    return ranks.T


def label_agreement(labels: np.ndarray, ones: np.ndarray, others: np.ndarray) -> float:
    """Cohen's kappa over pairs of rows: 0 where their labels agree as often as any two, and 1 where they always do."""
    shares = np.bincount(labels[np.append(ones, others)]) / (2 * len(ones))
    chance = shares @ shares
    return float((np.mean(labels[ones] == labels[others]) - chance) / (1 - chance)) if chance < 1 else 0.0
