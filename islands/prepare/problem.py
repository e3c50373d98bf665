"""The prepared training rows that islands work on. Only arrays, so that ranks can share one copy."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from islands.compiled.jit import inline, kernel
from islands.parallel.plans import Shared
from islands.targets.target import Target


class Columns(NamedTuple):
    """Scaled float32 columns, one after another. A text feature has several."""

    values: np.ndarray  # every cell, or only those that `rows` lists
    starts: np.ndarray  # (columns + 1,), where each column begins in values
    rows: np.ndarray  # for sparse data, each value's row
    blanks: np.ndarray  # for sparse data, each column's value in its other rows; empty for dense data
    of_feature: np.ndarray  # (features + 1,), each feature's first column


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
def copy_column(columns: Columns, column: int, first: int, count: int, out: Any, at: int) -> None:
    """Write `count` cells of a column, from row `first` on, to out[at:]."""
    start, stop = columns.starts[column], columns.starts[column + 1]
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
