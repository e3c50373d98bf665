"""Rows that are equal where chance cannot explain it.

Where rows are equal by chance, as in a table of a few categories, still more rows are equal in all columns but one.
Copies have no such near misses, so the near misses say how many equal rows to expect.
"""

import numpy as np
import pandas as pd

from islands.io.resemblance import usable_features
from islands.io.table import Table

_MOST_BLOCKS = 64  # a wider table's columns are compared in so many blocks
_ONE_HOT_WIDTH = 4  # a category that is spread over adjacent columns changes in several at once
_FEW_VALUES = 30  # rows that agree elsewhere may well agree in a column of so few values
_LEAST_SHARE = 0.01  # of a class's rows; fewer copies cannot move a score by a point
_LEAST_PATTERNS = 20  # fewer different rows are the levels of one category


def copied_rows(table: Table) -> np.ndarray | None:
    """A number for each row, which its copies share; None if there are no more equal rows than is natural."""
    features, blocks, hashes = usable_features(table), [], np.zeros(len(table.labels), np.uint64)
    for count, columns in enumerate(np.array_split(features, min(len(features), _MOST_BLOCKS)), 1):
        blocks.append(_hashed(table, columns))
        hashes += blocks[-1]
        if count.bit_count() == 1 and not _equal_pairs(hashes):  # most tables end here, after a few columns
            return None
    parts, is_filled = np.array(blocks), hashes != 0
    classes = (parts[:, is_filled & (table.labels == label)] for label in np.unique(table.labels))
    if len(np.unique(hashes)) < _LEAST_PATTERNS or not any(map(_is_beyond_chance, classes)):
        return None
    return np.where(is_filled, pd.factorize(hashes)[0], len(hashes) + np.arange(len(hashes)))


def _hashed(table: Table, columns: np.ndarray) -> np.ndarray:
    """For each row, the sum of its cells' hashes. Zeros and missing cells add nothing."""

    def of(cells: np.ndarray, places: np.ndarray) -> np.ndarray:
        bits = cells.astype(np.float64).view(np.uint64) ^ pd.util.hash_array(places)
        return pd.util.hash_array(bits.ravel()).reshape(bits.shape) * ((cells > 0) | (cells < 0))

    block = table.values[:, columns]
    if isinstance(block, np.ndarray):
        return of(block, columns).sum(axis=1)
    hashes = np.zeros(block.shape[0], np.uint64)
    np.add.at(hashes, block.indices, of(block.data, np.repeat(columns, np.diff(block.indptr))))
    return hashes


def _equal_pairs(hashes: np.ndarray) -> float:
    counts = np.unique(hashes, return_counts=True)[1]
    return float(counts @ (counts - 1) / 2)


def _is_beyond_chance(parts: np.ndarray) -> bool:
    """`parts` is (blocks of columns, rows)."""
    whole, pairs = parts.sum(axis=0), parts.shape[1] * (parts.shape[1] - 1) / 2
    equal, different = _equal_pairs(whole), np.unique(whole, return_index=True)[1]
    if len(whole) - len(different) <= max(1, _LEAST_SHARE * len(whole)):
        return False

    def from_near_misses(width: int) -> float:
        expected = 0.0
        for first in range(len(parts) - width + 1):
            part = parts[first : first + width].sum(axis=0)
            agreeing = (_equal_pairs(part[different]) + 0.01) / max(len(different) * (len(different) - 1) / 2, 1)
            expected += (_equal_pairs(whole - part) - equal) * min(1, _FEW_VALUES * agreeing)
        return expected

    if_independent = pairs * np.prod([_equal_pairs(part) / pairs for part in parts])
    expected = max(if_independent, from_near_misses(1))
    if len(parts) >= 2 * _ONE_HOT_WIDTH and equal > expected:
        expected = max(expected, from_near_misses(_ONE_HOT_WIDTH) / _ONE_HOT_WIDTH)
    return bool(equal > 2 * expected + 5 * np.sqrt(expected))
