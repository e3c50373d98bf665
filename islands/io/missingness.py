"""Whether having a value at all says something about the outcome, as when a test is ordered only for the ill."""

import numpy as np
from scipy.special import chdtrc, xlogy

from islands.io.reading import TICK
from islands.io.source import stored
from islands.io.spelling import listing
from islands.io.table import Matrix, Table

_NOTED = 0.001  # the chance of a note on a table whose cells are missing at random


def missing_by_class(values: Matrix, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns with missing cells, and (classes, those columns) how many."""
    missing = np.isnan(stored(values))
    if isinstance(values, np.ndarray):
        columns = np.flatnonzero(missing.any(axis=0))
        missing = missing[:, columns]
        return columns, np.array([missing[labels == label].sum(axis=0) for label in range(labels.max() + 1)])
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


def missingness_notes(table: Table) -> list[str]:
    """Name the features whose gaps follow the classes more than chance allows in a table of so many."""
    columns, missing = missing_by_class(table.values, table.labels)
    rows_per_group = 1 if table.groups is None else len(table.groups) / len(np.unique(table.groups))
    chances = p_values(missing, table.labels, rows_per_group) * len(columns)
    ticks = [feature for feature, kind in table.reading.kinds.items() if kind == TICK]
    ticks += [feature for feature, levels in table.levels.items() if len(levels) == 1]
    chances[np.isin(columns, [*ticks, *table.identifiers])] = 1
    found = np.argsort(chances, kind="stable")[: np.count_nonzero(chances < _NOTED)]
    if not len(found):
        return []
    names, shares = [table.names[column] for column in columns[found]], missing[:, found[0]] / np.bincount(table.labels)
    most, least = (f"{shares[label]:.0%} of {table.classes[label]!r}" for label in (shares.argmax(), shares.argmin()))
    return [
        f"Being measured or missing predicts the class, whatever the value, for {listing(names)}: {names[0]!r} is "
        f"missing in {most} and {least}. A model that uses this holds only where the same rows get measured."
    ]
