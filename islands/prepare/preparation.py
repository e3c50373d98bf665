"""From a table's training rows to an encoding and scaled columns. No other row is read."""

import math

import numpy as np
from scipy import sparse

from islands.compiled.jit import inline, kernel
from islands.io.table import Table
from islands.prepare.encoding import MISSING, NUMERIC, Encoding
from islands.prepare.problem import Columns

MOST_LEVELS = 32  # rarer levels of a text feature share the all-zero code
_CHUNK_CELLS = 1 << 18


@inline
def _ranked(ordered: np.ndarray, zeros: int, rank: int) -> float:
    """The value at a rank, among `ordered` and as many more zeros."""
    negatives = np.searchsorted(ordered, 0.0)
    return ordered[rank] if rank < negatives else 0.0 if rank < negatives + zeros else ordered[rank - zeros]


@kernel
def _summarise(cells: np.ndarray, starts: np.ndarray, rows: int) -> np.ndarray:
    """Low, high, centre and scale of columns whose sorted cells follow one another; cells left out are zeros."""
    summary = np.zeros((4, len(starts) - 1))
    for column in range(len(starts) - 1):
        ordered = cells[starts[column] : starts[column + 1]]
        zeros = rows - len(ordered)
        while len(ordered) and math.isnan(ordered[-1]):
            ordered = ordered[:-1]
        count = len(ordered) + zeros
        summary[3, column] = 1
        if count == 0:
            continue
        low, high = _ranked(ordered, zeros, 0), _ranked(ordered, zeros, count - 1)
        tail = min(count // 100 + 1, (count - 1) // 2)
        bottom, top = _ranked(ordered, zeros, tail), _ranked(ordered, zeros, count - 1 - tail)
        if top > bottom:
            low, high = max(low, bottom - (top - bottom)), min(high, top + (top - bottom))
        low, high = min(max(low, -8e307), 8e307), min(max(high, -8e307), 8e307)  # so that their difference is finite
        if not high > low:
            continue
        # Sums are taken on a scale of 0 to 1, where neither huge nor tiny values overflow.
        zero = (min(max(0.0, low), high) - low) / (high - low)
        total, squares = zeros * zero, zeros * zero * zero
        for cell in ordered:
            value = (min(max(cell, low), high) - low) / (high - low)
            total, squares = total + value, squares + value * value
        mean = total / count
        summary[0, column], summary[1, column], summary[2, column] = low, high, low + mean * (high - low)
        summary[3, column] = max(math.sqrt(max(squares / count - mean * mean, 0.0)) * (high - low), 5e-324)
    return summary


def _levels(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The levels of a text feature that get a column, and their shares of the rows."""
    levels, counts = np.unique(np.where(np.isnan(codes), MISSING, codes).astype(np.int64), return_counts=True)
    common = np.argsort(-counts, kind="stable")[: MOST_LEVELS if len(levels) > 2 else 1]
    common = common[: max(1, np.sum(counts[common] >= max(2, len(codes) / 500)))]
    return levels[common], counts[common] / len(codes)


def dense(table: Table, rows: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Raw cells as float64, (rows, features)."""
    if sparse.issparse(table.values):
        return table.values[:, features][rows].toarray().astype(float)
    return table.values[np.ix_(rows, features)].astype(float, copy=False)


def _chunks(count: int, rows: int) -> list[np.ndarray]:
    return np.array_split(np.arange(count), min(count, count * rows // _CHUNK_CELLS + 1))


def learn_encoding(table: Table, rows: np.ndarray) -> Encoding:
    features = len(table.names)
    if sparse.issparse(table.values):
        part = sparse.csc_array(table.values[rows])
        order = np.lexsort((part.data, np.repeat(np.arange(features), np.diff(part.indptr))))
        summary = _summarise(part.data[order].astype(float), part.indptr.astype(np.int64), len(rows))
    else:
        pieces = (np.sort(dense(table, rows, chunk).T.copy()) for chunk in _chunks(features, len(rows)))
        summary = np.hstack([_summarise(x.ravel(), np.arange(len(x) + 1) * len(rows), len(rows)) for x in pieces])
    texts = {feature: _levels(dense(table, rows, np.array([feature]))[:, 0]) for feature in table.levels}
    widths = np.ones(features, np.int64)
    widths[list(texts)] = [len(levels) for levels, _ in texts.values()]
    feature_of, firsts = np.repeat(np.arange(features), widths), np.cumsum(widths) - widths
    encoding = Encoding(feature_of, np.full(len(feature_of), NUMERIC), *summary[:, feature_of])
    for feature, (levels, shares) in texts.items():
        at = slice(firsts[feature], firsts[feature] + len(levels))
        encoding.level[at], encoding.low[at], encoding.high[at], encoding.centre[at] = levels, 0, 1, shares
        # A text feature's columns together vary as much as one number, but a rare level is not blown up.
        encoding.scale[at] = max(math.sqrt(np.sum(shares * (1 - shares))), 0.25)
    return encoding


def encode_columns(table: Table, rows: np.ndarray, encoding: Encoding) -> Columns:
    every = np.arange(len(encoding.feature))
    of_feature = np.searchsorted(encoding.feature, np.arange(len(table.names) + 1))
    if sparse.issparse(table.values):
        part = sparse.csc_array(table.values[rows][:, encoding.feature]).sorted_indices()
        values = encoding.cells(part.data.astype(float), np.repeat(every, np.diff(part.indptr)))
        blanks = encoding.cells(np.zeros(len(every)), every)
        return Columns(values, part.indptr.astype(np.int64), part.indices.astype(np.int32), blanks, of_feature)
    values = np.empty((len(every), len(rows)), np.float32)
    for chunk in _chunks(len(every), len(rows)):
        values[chunk] = encoding.cells(dense(table, rows, encoding.feature[chunk]), chunk).T
    starts = np.arange(len(every) + 1) * len(rows)
    return Columns(values.ravel(), starts, np.empty(0, np.int32), np.empty(0, np.float32), of_feature)
