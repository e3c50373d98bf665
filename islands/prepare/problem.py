"""The prepared training rows that islands work on. Only arrays, so that ranks can share one copy."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from islands.compiled.jit import inline, kernel
from islands.parallel.plans import Shared
from islands.targets.target import Target


class Columns(NamedTuple):
    """Scaled float32 columns, one after another. A text feature has several.

    Dense columns of few values, such as genotypes, are coded: a cell is one byte, its place among those values.
    """

    values: np.ndarray  # every cell, or only those that `rows` lists; if coded, equally many values for each column
    starts: np.ndarray  # (columns + 1,), where each column begins in values, or in codes
    rows: np.ndarray  # for sparse data, each value's row
    blanks: np.ndarray  # for sparse data, each column's value in its other rows; empty for dense data
    of_feature: np.ndarray  # (features + 1,), each feature's first column
    codes: np.ndarray = np.empty(0, np.uint8)  # for coded data, every cell


@dataclass(frozen=True)
class Problem(Shared):
    """Rows are in the order of `sampling.shuffled`. Take a run of them as a sample, with `target.sample`."""

    columns: Columns
    target: Target
    groups: np.ndarray  # (rows,): validation leaves rows of one number out together; empty if they are independent
    relevance: np.ndarray  # (features,), from 0 to 1
    unexplained: Target | None = None  # what the covariates leave of the outcome, if there are any

    @property
    def adjusted(self) -> Target:
        """For whatever judges a feature without the covariates beside it."""
        return self.target if self.unexplained is None else self.unexplained


@inline
def _decode(columns: Columns, column: int, first: int, count: int, out: Any, at: int) -> None:
    start, own = columns.starts[column] + first, column * (len(columns.values) // (len(columns.starts) - 1))
    for row in range(count):
        out[np.uint64(at + row)] = columns.values[np.uint64(own + columns.codes[np.uint64(start + row)])]


@inline
def stored_cells(columns: Columns, column: int, most: int) -> np.ndarray:
    """A column's first cells, or the first of those that a sparse one stores. They must not be changed."""
    start = columns.starts[column]
    count = min(most, columns.starts[column + 1] - start)
    if len(columns.codes) == 0:
        return columns.values[start : start + count]
    cells = np.empty(count, np.float32)
    _decode(columns, column, 0, count, cells, 0)
    return cells


@inline
def copy_column(columns: Columns, column: int, first: int, count: int, out: Any, at: int) -> None:
    """Write `count` cells of a column, from row `first` on, to out[at:]."""
    start, stop = columns.starts[column], columns.starts[column + 1]
    if len(columns.codes):
        _decode(columns, column, first, count, out, at)
        return
    if len(columns.blanks) == 0:
        for row in range(count):
            out[at + row] = columns.values[np.uint64(start + first + row)]
        return
    for row in range(count):
        out[at + row] = columns.blanks[column]
    cell, after = start, stop
    while cell < after:
        middle = (cell + after) // 2
        cell, after = (middle + 1, after) if columns.rows[middle] < first else (cell, middle)
    while cell < stop and columns.rows[cell] < first + count:
        out[at + columns.rows[cell] - first] = columns.values[cell]
        cell += 1


@kernel
def gather(columns: Columns, wanted: np.ndarray, first: int, count: int) -> np.ndarray:
    """Some columns on a run of rows, dense, as (columns, rows)."""
    out = np.empty(len(wanted) * count, np.float32)
    for index, column in enumerate(wanted):
        copy_column(columns, column, first, count, out, index * count)
    return out.reshape(len(wanted), count)


def columns_of(columns: Columns, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The features' columns, and where each feature begins among them."""
    widths = np.diff(columns.of_feature)[features]
    firsts = np.cumsum(widths) - widths
    return np.repeat(columns.of_feature[features] - firsts, widths) + np.arange(widths.sum()), firsts
