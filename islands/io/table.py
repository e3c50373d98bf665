"""A labelled table, as every reader delivers it."""

from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
from scipy import sparse

from islands.io.reading import Reading

Matrix: TypeAlias = np.ndarray | sparse.csc_array


@dataclass(frozen=True)
class Table:
    values: Matrix  # (rows, features), floats; NaN is missing; a text feature holds indices into its levels
    names: list[str]  # of the features, all different
    levels: dict[int, list[str]]  # for each text feature, its values in sorted order
    labels: np.ndarray  # (rows,), indices into classes
    classes: list[str]  # as the user spelt them; two or more, each with a row
    positive: int  # index into classes
    target: str
    groups: np.ndarray | None = None  # (rows,), integers from 0; rows of one group stay together
    row_ids: list[str] | None = None
    identifiers: list[int] = field(default_factory=list)  # features that only name or number the rows
    notes: list[str] = field(default_factory=list)  # what a user should know about how the table was read
    reading: Reading = field(default_factory=Reading)  # what new rows need, to be read as these were
    order: np.ndarray | None = None  # (rows,), ranks in time, equal for equal times; tests are on later rows
    task: str = "classification"
    # (rows,): the numbers of a regression, whose labels are then their quarters; or the follow-up times of a survival
    # study, whose labels are 1 for an event and 0 for a censored row.
    outcome: np.ndarray | None = None
    time: str | None = None  # the name of the follow-up times
    weights: np.ndarray | None = None  # (rows,), all above 0
    covariates: list[int] = field(default_factory=list)  # the features that are in every model, ascending

    def without(self, name: str | None) -> "Table":
        """The table with this feature among its identifiers, if it has the feature and others besides."""
        barred = {*self.identifiers, *([self.names.index(name)] if name in self.names else [])}
        return replace(self, identifiers=sorted(barred)) if len(barred) < len(self.names) else self


def stored(matrix: Matrix) -> np.ndarray:
    """The cells that a matrix holds in memory, as a view."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.data
