"""Terms: the functions of the columns that are tested against the outcome.

A term is a row of four numbers: up to three ascending columns, padded with -1, and a degree. One column gives a line
or, above degree 1, a curve. Several give their product.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from islands.parallel.plans import Shared
from islands.prepare.problem import Columns, columns_of, gather
from islands.targets.target import Target

DEGREES = (1, 2, 3, 4)
DEGREE = 3  # its place in a term


@dataclass(frozen=True)
class Sample(Shared):
    """The rows and columns that are tested."""

    columns: Columns
    tested: np.ndarray  # ascending columns
    owners: np.ndarray  # each column's feature
    spread: np.ndarray  # of each column's scores by chance, usually 1; for a curve it is raised to the degree
    target: Target  # of the first rows of the columns
    covariates: np.ndarray  # (terms, rows): their lines and curves
    groups: np.ndarray  # (rows,), from 0; empty if the rows are independent

    @property
    def rows(self) -> int:
        return len(self.target)


def terms_of(columns: np.ndarray, degree: int = 1) -> np.ndarray:
    """For (terms, 1 to 3) columns."""
    terms = np.full((len(columns), DEGREE + 1), -1)
    terms[:, : columns.shape[1]], terms[:, DEGREE] = columns, degree
    return terms


def order_of(terms: np.ndarray) -> np.ndarray:
    """Each term's number of columns."""
    return (terms[:, :DEGREE] >= 0).sum(axis=1)


def _squashed(x: np.ndarray) -> np.ndarray:
    """A normal column is then spread about evenly over -1 to 1, and no single row can dominate."""
    return np.tanh(np.float32(0.85) * x)


def curve(x: np.ndarray, degree: int) -> np.ndarray:
    """Above the line, these are the Legendre polynomials of Neyman's smooth test, up to a scale and a constant."""
    if degree == 1:
        return np.clip(x, -3, 3)
    t = _squashed(x)
    square = t * t
    return square if degree == 2 else t * (square - 0.6) if degree == 3 else square * (square - 6 / 7)


def covariate_terms(columns: Columns, covariates: np.ndarray, rows: int) -> np.ndarray:
    """(terms, rows): the lines of these features and, given ten rows for each, the curves that a proxy may follow."""
    x = gather(columns, columns_of(columns, covariates)[0], 0, rows)
    varied = x[[len(np.unique(column)) > 2 for column in x]]
    degrees = DEGREES[1 : max((rows // 10 - len(x)) // max(len(varied), 1), 0) + 1]
    return np.vstack([x, *(curve(varied, degree) for degree in degrees)])


def factors(sample: Sample, columns: np.ndarray, rows: int) -> np.ndarray:
    """(columns, rows), centred and scaled: what products are made of."""
    t = _squashed(gather(sample.columns, columns, 0, rows))
    t -= t.mean(axis=1, keepdims=True)
    t /= np.sqrt(np.einsum("ij,ij->i", t, t) / rows + 1e-12)[:, None]
    return t


def values(sample: Sample, terms: np.ndarray) -> np.ndarray:
    """(terms, rows)."""
    found, is_single = np.empty((len(terms), sample.rows), np.float32), order_of(terms) == 1
    for degree in DEGREES:
        own = is_single & (terms[:, DEGREE] == degree)
        found[own] = curve(gather(sample.columns, terms[own, 0], 0, sample.rows), degree)
    used, places = np.unique(terms[~is_single, :DEGREE], return_inverse=True)
    table = np.ones((len(used), sample.rows), np.float32)
    table[used >= 0] = factors(sample, used[used >= 0], sample.rows)
    first, second, third = places.reshape(-1, DEGREE).T
    found[~is_single] = table[first] * table[second] * table[third]
    return found


def curves(sample: Sample, columns: np.ndarray) -> list[Any]:
    """(columns, rows) for each degree. Sparse columns stay sparse, by a shift, which changes no test."""
    held = sample.columns
    if len(held.blanks) == 0:
        x = gather(held, columns, 0, sample.rows)
        return [curve(x, degree) for degree in DEGREES]
    x = sparse.csr_array((held.values, held.rows, held.starts))[columns][:, : sample.rows]
    blanks = np.repeat(held.blanks[columns], np.diff(x.indptr))
    shifted = (curve(x.data, degree) - curve(blanks, degree) for degree in DEGREES)
    return [sparse.csr_array((cells, x.indices, x.indptr), (len(columns), sample.rows)) for cells in shifted]
