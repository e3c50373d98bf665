"""A labelled table, as every reader delivers it."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from islands.io.reading import Reading

type Matrix = np.ndarray | sparse.csc_array  # of floats; or dense, of whole numbers or of GENOTYPES
GENOTYPES = np.float16  # the smallest type that can hold NaN. A matrix of it holds nothing else but 0, 1 and 2


@dataclass(frozen=True)
class Table:
    values: Matrix  # (rows, features); NaN is missing; a text feature holds indices into its levels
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

    def without(self, name: str | None) -> Table:
        """The table with this feature among its identifiers, if it is no covariate and others are left to choose."""
        barred = {*self.identifiers, *([self.names.index(name)] if name in self.names else [])} - {*self.covariates}
        has_others = len(barred) + len(self.covariates) < len(self.names)
        return replace(self, identifiers=sorted(barred)) if has_others else self

    def of_features(self, features: range | np.ndarray) -> Table:
        """Enough of it to encode them. A range of a dense table is not copied."""
        cut = slice(features.start, features.stop) if isinstance(features, range) else features
        levels = {place: self.levels[feature] for place, feature in enumerate(features) if feature in self.levels}
        return replace(self, values=self.values[:, cut], names=[self.names[at] for at in features], levels=levels)

    def of_rows(self, rows: np.ndarray) -> Table:
        """The table of these rows, with its groups and times numbered anew."""

        def ranks(numbers: np.ndarray | None) -> np.ndarray | None:
            return None if numbers is None else np.unique(numbers[rows], return_inverse=True)[1]

        return replace(
            self,
            values=self.values[rows],
            labels=self.labels[rows],
            groups=ranks(self.groups),
            order=ranks(self.order),
            row_ids=self.row_ids and [self.row_ids[row] for row in rows],
            outcome=None if self.outcome is None else self.outcome[rows],
            weights=None if self.weights is None else unless_equal(self.weights[rows]),
        )


def unless_equal(weights: np.ndarray) -> np.ndarray | None:
    return weights if (weights != weights[:1]).any() else None


def as_floats[M: (np.ndarray, sparse.csc_array)](matrix: M) -> M:
    """In single or double precision, for arithmetic and for cells that may go missing."""
    return matrix.astype(np.float32 if matrix.dtype in (GENOTYPES, np.float32) else np.float64, copy=False)


def stored(matrix: Matrix) -> np.ndarray:
    """The cells that a matrix holds in memory, as a view."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.data
