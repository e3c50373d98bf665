"""Log scales and ranks for expression data. Each row is transformed on its own, so nothing leaks between folds."""

from collections.abc import Collection
from dataclasses import replace
from itertools import compress

import numpy as np

from islands.errors import InputError
from islands.io.identifiers import named_like_ids
from islands.io.missing_codes import of_cells
from islands.io.reading import Reading
from islands.io.source import Source, dense, matching
from islands.io.spelling import counted
from islands.io.table import Matrix, as_floats, stored
from islands.settings import DataSettings

BY_ROW = ("log-cpm", "rank")  # under these a cell's value depends on the rest of its row
_FEWEST_RANKED = 3
_CHUNK_CELLS = 1 << 18


def measured_columns(source: Source, settings: DataSettings, target: str, others: Collection[int] = ()) -> np.ndarray:
    """A mask of the columns that a transform applies to. It rests on names, so one new row gives the same mask."""
    measured = np.full(len(source.names), settings.transform is not None)
    if settings.transform is None:
        return measured
    named = (target, settings.time, settings.weights, *settings.row_columns.values())
    apart = source.columns_named(*(source.find(name) for name in named if name))
    for pattern in settings.drop + settings.categorical + settings.covariates:
        apart |= matching(pattern, source.names)
    measured[[*apart, *others, *source.text, *named_like_ids(source.names)]] = False
    return measured


def transformed_columns(
    source: Source, settings: DataSettings, target: str, reading: Reading, unused: set[int]
) -> tuple[np.ndarray, Reading]:
    """`measured_columns` in training. Ranks are among named columns, since any other would change them."""
    if settings.transform != "rank":
        return measured_columns(source, settings, target, reading.times), reading
    measured = measured_columns(source, settings, target, reading.times | unused)
    return measured, replace(reading, ranked=list(compress(source.names, measured)))


def finite_and_transformed(source: Source, transform: str | None, measured: np.ndarray) -> tuple[Matrix, list[str]]:
    """The source's numbers, or else a copy with infinite cells missing and the `measured` columns transformed."""
    if transform is None and not (source.numbers.dtype.kind == "f" and np.isinf(stored(source.numbers)).any()):
        return source.numbers, []
    numbers, notes = as_floats(source.numbers).copy(), []
    cells = stored(numbers)
    if (infinite := np.isinf(cells)).any():
        cells[infinite] = np.nan
        notes.append(f"Read {counted(int(infinite.sum()), 'infinite cell')} as missing.")
    if transform is None:
        return numbers, notes
    if transform == "rank":
        return _ranked(numbers, measured), notes
    where = of_cells(numbers, measured)
    if negative := int(((cells < 0) & where).sum()):
        if transform == "log-cpm":
            raise InputError(
                f"data.transform: log-cpm needs counts, but the table has {counted(negative, 'negative cell')}. "
                "It may be on a log scale already; if so, remove the setting."
            )
        np.maximum(cells, 0, out=cells, where=where)
        notes.append(f"Raised {counted(negative, 'negative cell')} to 0 before taking logarithms.")
    if transform == "log-cpm":
        counts = np.where(where & ~np.isnan(cells), cells, 0)
        if isinstance(numbers, np.ndarray):
            totals = counts.sum(axis=1, keepdims=True, dtype=np.float64)
        else:
            totals = np.bincount(numbers.indices, counts, source.rows)[numbers.indices]
        np.divide(cells, totals / 1e6, out=cells, where=where & (totals > 0))
    np.log2(cells + 1, out=cells, where=where)
    return numbers, notes


def _shares_below(block: np.ndarray, zeros: np.ndarray | int = 0) -> np.ndarray:
    """For each cell, the share of its row's values that are smaller, among which are so many more `zeros`."""
    order = np.argsort(block, axis=1)
    ordered, below, is_known = np.take_along_axis(block, order, axis=1), np.empty(block.shape), ~np.isnan(block)
    rises = np.column_stack([np.zeros(len(block), bool), ordered[:, 1:] > ordered[:, :-1]])
    np.put_along_axis(below, order, np.maximum.accumulate(rises * np.arange(block.shape[1]), axis=1), axis=1)
    total = np.maximum(is_known.sum(axis=1, keepdims=True) + zeros, 1)
    return np.where(is_known, (below + zeros * (block > 0)) / total, np.nan)


def _ranked(numbers: Matrix, measured: np.ndarray) -> Matrix:
    """Where no value is negative, a zero has rank 0, so a sparse table stays sparse."""
    if measured.sum() < _FEWEST_RANKED:
        raise InputError(f"data.transform: rank needs {_FEWEST_RANKED} or more columns of numbers. Remove the setting.")
    if isinstance(numbers, np.ndarray) or (numbers.data < 0).any():
        numbers, step = dense(numbers), _CHUNK_CELLS // len(measured) + 1
        for start in range(0, len(numbers), step):
            numbers[start : start + step, measured] = _shares_below(numbers[start : start + step, measured])
        return numbers
    by_row = numbers.tocsr()
    counts = np.diff(by_row.indptr)
    step = _CHUNK_CELLS // (width := max(counts.max(), 1)) + 1
    for start in range(0, len(counts), step):
        # Each row's stored cells, side by side
        is_stored = np.arange(width) < counts[start : start + step, None]
        cells = by_row.indptr[start] + np.arange(is_stored.sum())
        is_stored[is_stored] = is_measured = measured[by_row.indices[cells]]
        block = np.full(is_stored.shape, np.nan)
        block[is_stored] = by_row.data[cells[is_measured]]
        zeros = measured.sum() - is_stored.sum(axis=1, keepdims=True)
        by_row.data[cells[is_measured]] = _shares_below(block, zeros)[is_stored]
    return by_row.tocsc()
