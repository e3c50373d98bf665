"""Whether having a value at all says something about the outcome, as when a test is ordered only for the ill."""

import numpy as np
from scipy.special import chdtrc, xlogy

from islands.io.table import Matrix, stored


def missing_by_class(values: Matrix, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns with missing cells, and (classes, those columns) how many."""
    missing = np.isnan(stored(values))
    if isinstance(values, np.ndarray):
        columns = np.flatnonzero(missing.any(axis=0))
        missing = missing if 2 * len(columns) > missing.shape[1] else missing[:, columns]
        counts = np.array([missing[labels == label].sum(axis=0) for label in range(labels.max() + 1)])
        return columns, counts[:, counts.any(axis=0)]
    cells = np.flatnonzero(missing)
    columns, places = np.unique(np.searchsorted(values.indptr, cells, "right") - 1, return_inverse=True)
    counts = np.zeros((labels.max() + 1, len(columns)), int)
    np.add.at(counts, (labels[values.indices[cells]], places), 1)
    return columns, counts


def p_values(missing: np.ndarray, labels: np.ndarray, rows_per_group: float = 1) -> np.ndarray:
    """Of a G-test, that each column's share of missing cells is the same in all classes."""

    def likelihood(counts: np.ndarray, sizes: np.ndarray | int) -> np.ndarray:
        return xlogy(counts, counts) + xlogy(sizes - counts, sizes - counts) - xlogy(sizes, sizes)

    sizes = np.bincount(labels)
    gain = likelihood(missing, sizes[:, None]).sum(axis=0) - likelihood(missing.sum(axis=0), len(labels))
    return chdtrc(max(np.count_nonzero(sizes) - 1, 1), 2 * np.maximum(gain, 0) / rows_per_group)
