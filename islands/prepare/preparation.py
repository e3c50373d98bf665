"""From a table's training rows to an encoding and scaled columns. No other row is read."""

import numpy as np
from scipy import sparse

from islands.compiled.jit import kernel
from islands.io.missingness import missing_by_class, p_values
from islands.io.table import GENOTYPES, Table
from islands.prepare.categories import encode_categories, indicators, parts_of
from islands.prepare.encoding import EFFECT, MISSING, Encoding
from islands.prepare.problem import Columns
from islands.prepare.scaling import summarise
from islands.settings import DataSettings
from islands.targets.tasks import target_of

_CHUNK_CELLS = 1 << 16
_TELLING = 0.001  # being missing gets a column if its link with the outcome has a p-value below this
_DEFAULTS = DataSettings()


def dense(table: Table, rows: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Raw cells as float64, (rows, features)."""
    if sparse.issparse(table.values):
        return table.values[:, features][rows].toarray().astype(float)
    return table.values[np.ix_(rows, features)].astype(float, copy=False)


def _transposed(values: np.ndarray, rows: np.ndarray, features: np.ndarray) -> np.ndarray:
    """As `dense`, but (features, rows)."""
    if values.dtype == GENOTYPES:  # numba has no such type
        return np.ascontiguousarray(values[:, features][rows].T, float)
    return _transpose(values, rows, features)


@kernel
def _transpose(values: np.ndarray, rows: np.ndarray, features: np.ndarray) -> np.ndarray:
    out = np.empty((len(features), len(rows)))
    for at, row in enumerate(rows):
        for place, feature in enumerate(features):
            out[place, at] = values[np.uint64(row), np.uint64(feature)]
    return out


def _chunks(count: int, rows: int) -> list[np.ndarray]:
    step = max(_CHUNK_CELLS // rows, 8)  # eight neighbours in a row share a cache line
    return [np.arange(start, min(start + step, count)) for start in range(0, count, step)]


def _summaries(
    table: Table, rows: np.ndarray, labels: np.ndarray, curves: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`summarise` of every feature, and `missing_by_class`."""
    features = len(table.names)
    if sparse.issparse(table.values):
        part = sparse.csc_array(table.values[rows])
        order = np.lexsort((part.data, np.repeat(np.arange(features), np.diff(part.indptr))))
        summary = summarise(part.data[order].astype(float), part.indptr.astype(np.int64), len(rows), curves)
        return summary, *missing_by_class(part, labels)
    summaries, gappy, missing = [], [np.empty(0, int)], [np.empty((labels.max() + 1, 0), int)]
    for chunk in _chunks(features, len(rows)):
        cells = _transposed(table.values, rows, chunk)
        if np.isnan(cells.max()):
            columns, counts = missing_by_class(cells.T, labels)
            gappy.append(chunk[columns])
            missing.append(counts)
        cells.sort()
        summaries.append(summarise(cells.ravel(), np.arange(len(chunk) + 1) * len(rows), len(rows), curves))
    return np.hstack(summaries), np.hstack(gappy), np.hstack(missing)


def learn_encoding(table: Table, rows: np.ndarray, settings: DataSettings = _DEFAULTS) -> Encoding:
    """Each feature's columns depend on that feature, the labels and the groups alone."""
    rows = np.sort(rows)
    labels = target_of(table, rows=rows).labels
    summary, gappy, missing = _summaries(table, rows, labels, settings.curves)
    is_number, is_constant = np.ones(len(table.names), bool), summary[0] == summary[1]
    is_number[list(table.levels)] = False
    shares = missing.sum(axis=0) / len(rows)
    telling = is_constant[gappy] | (p_values(missing, labels) < _TELLING)
    telling &= is_number[gappy] & settings.missingness
    flagged, shares = gappy[telling], shares[telling]
    is_number[flagged[is_constant[flagged]]] = False  # one value or none: being missing is all that varies
    fields = dict(zip(Encoding._fields[2:], summary[:, is_number], strict=False))
    pieces = [
        Encoding.filled(np.flatnonzero(is_number), **fields | {"curve": fields["curve"].astype(int)}),
        indicators(flagged, MISSING, shares, shares * (1 - shares)),
    ]
    for feature in table.levels:
        codes = dense(table, rows, np.array([feature]))[:, 0]
        pieces += encode_categories(table, rows, feature, codes, settings.effects)
    order = np.argsort(np.concatenate([piece.feature for piece in pieces]), kind="stable")
    return Encoding(*(np.concatenate(field)[order] for field in zip(*pieces, strict=True)))


def pooled(table: Table, rows: np.ndarray, features: np.ndarray, encoding: Encoding) -> np.ndarray:
    """Training rows for a model that takes raw features."""
    return encoding.of(features).pooled(dense(table, rows, features), parts_of(table, rows))


def few_values(table: Table) -> np.ndarray:
    """All that a cell may hold, ascending, where that is a few whole numbers and coding saves memory; else none."""
    if table.values.dtype == GENOTYPES:
        return np.array([0, 1, 2, np.nan])
    if table.values.dtype.kind == "f":
        return np.empty(0)
    low, high = int(table.values.min()), int(table.values.max())
    return np.arange(low, high + 1.0) if high - low < min(256, len(table.labels) // 8) else np.empty(0)


def coded_columns(table: Table, rows: np.ndarray, encoding: Encoding, possible: np.ndarray) -> Columns:
    """As `encode_columns`, for a table whose `few_values` are `possible`."""
    every = np.arange(len(encoding.feature))
    codes = np.empty((len(every), len(rows)), np.uint8)
    for chunk in _chunks(len(every), len(rows)):
        codes[chunk] = np.fmin(
            _transposed(table.values, rows, encoding.feature[chunk]) - possible[0], len(possible) - 1
        )
    values = encoding.cells(np.tile(possible, (len(every), 1)), every)
    return dense_columns(table, encoding, len(rows), values)._replace(codes=codes.ravel())


def _first_columns(table: Table, encoding: Encoding) -> np.ndarray:
    return np.searchsorted(encoding.feature, np.arange(len(table.names) + 1))


def dense_columns(table: Table, encoding: Encoding, rows: int, values: np.ndarray) -> Columns:
    starts, of_feature = np.arange(len(values) + 1) * rows, _first_columns(table, encoding)
    return Columns(values.ravel(), starts, np.empty(0, np.int32), np.empty(0, np.float32), of_feature)


def encode_columns(table: Table, rows: np.ndarray, encoding: Encoding, are_held_out: bool = False) -> Columns:
    """No training row's own label, nor its group's, goes into its effects."""
    every, parts = np.arange(len(encoding.feature)), np.zeros_like(rows) if are_held_out else parts_of(table, rows)
    if sparse.issparse(table.values):
        part = sparse.csc_array(table.values[rows][:, encoding.feature])
        if (has_effects := encoding.level <= EFFECT).any():
            # Level 0 has an effect for each part, so its cells must be stored. The fraction is dropped with the slot.
            part += sparse.csc_array(np.full((len(rows), 1), 0.5)) @ sparse.csc_array(has_effects[None])
        part.sort_indices()
        owners = np.repeat(every, np.diff(part.indptr))
        values = encoding.cells(part.data.astype(float)[:, None], owners, parts[part.indices, None]).ravel()
        blanks = encoding.cells(np.zeros((len(every), 1)), every).ravel()
        starts, of_feature = part.indptr.astype(np.int64), _first_columns(table, encoding)
        return Columns(values, starts, part.indices.astype(np.int32), blanks, of_feature)
    values = np.empty((len(every), len(rows)), np.float32)
    for chunk in _chunks(len(every), len(rows)):
        values[chunk] = encoding.cells(_transposed(table.values, rows, encoding.feature[chunk]), chunk, parts)
    return dense_columns(table, encoding, len(rows), values)
