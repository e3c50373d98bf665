"""What a file or a DataFrame holds, before a target and features are picked from it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

import numpy as np
from scipy import sparse

from islands.errors import InputError, suggest
from islands.io.limits import check_shape
from islands.io.spelling import listing, match, spell_all
from islands.io.table import Matrix, as_floats

UNUSED_WEIGHTS = "The file gives its rows weights. They are not used, unless data.weights names a column of them."


@dataclass
class Source:
    numbers: Matrix  # (rows, columns); meaningless in text columns
    names: list[str]  # made distinct on creation
    text: set[int] = field(default_factory=set)  # the columns that hold categories
    spelling: Callable[[int], np.ndarray] | None = None  # a column's cells as written, where the format keeps that
    doubts: dict[int, str] = field(default_factory=dict)  # why a column cannot be read as numbers, if it is needed
    traits: dict[str, np.ndarray] = field(default_factory=dict)  # text about each row that is never a feature
    targets: list[str] | None = None  # the columns or traits that may be the label; None stands for the last column
    unused: set[int] = field(default_factory=set)  # columns that the file itself says are not features
    row_ids: list[str] | None = None
    lines: np.ndarray | None = None  # where the user finds each row in the file
    implied_zeros: bool = False  # the format leaves out columns that are zero throughout
    notes: list[str] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)  # by column name, where every cell carried one, such as kg

    def __post_init__(self) -> None:
        self.rename(self.names)

    def rename(self, names: list[str]) -> None:
        self.names = names
        if len(set(names)) < len(names):
            self.names = distinct(names)
            renamed = [new for old, new in zip(names, self.names, strict=True) if old != new]
            self.notes.append(f"Repeated names were numbered: {listing(renamed)}.")

    @property
    def rows(self) -> int:
        return self.numbers.shape[0]

    def spelt(self, column: int) -> np.ndarray:
        """A column as an object array of str, empty where a cell is blank."""
        return self.spelling(column) if self.spelling else spell_all(dense(self.numbers[:, [column]])[:, 0])

    def cells(self, name: str) -> np.ndarray:
        return self.traits[name] if name in self.traits else self.spelt(self.names.index(name))

    def find(self, name: str) -> str | None:
        """The source's own spelling of a column's or a trait's name."""
        known = [*self.names, *self.traits]
        [position] = match([name], known)
        return known[position] if position >= 0 else None

    def require(self, name: str, key: str) -> str:
        if (found := self.find(name)) is None:
            if versions := [own for own in self.traits if own.startswith(f"{name}:")]:
                raise InputError(f"{key}: there is more than one {name!r}. Name one of {listing(versions)}.")
            raise InputError(f"{key}: there is no column {name!r}. {suggest(name, [*self.traits, *self.names])}")
        return found

    def check_numbers(self, columns: Iterable[int]) -> None:
        if doubtful := self.doubts.keys() & columns:
            raise InputError(self.doubts[min(doubtful)])

    def columns_named(self, *names: str | None) -> set[int]:
        """Traits and None are passed over."""
        return {self.names.index(name) for name in names if name not in self.traits and name in self.names}


def distinct(names: Sequence[str]) -> list[str]:
    """The second `age` becomes `age#2`."""
    taken = set(names)
    repeats: dict[str, int] = {}
    result = []
    for name in names:
        unique = name
        while name in repeats and unique in taken:
            repeats[name] += 1
            unique = f"{name}#{repeats[name]}"
        repeats.setdefault(name, 1)
        taken.add(unique)
        result.append(unique)
    return result


def matching(pattern: str, names: Sequence[str]) -> set[int]:
    """The position of a name, or else those of all the names that a shell-style pattern fits."""
    [position] = match([pattern], names)
    if position >= 0:
        return {position}
    return {index for index, name in enumerate(names) if fnmatchcase(name, pattern)}


def kept_type(dtype: np.dtype) -> np.dtype:
    """The type in which a dense table of such numbers is held."""
    if dtype.kind in "iu" and dtype.itemsize < 8:
        return dtype.newbyteorder("=")
    return np.dtype(np.uint8 if dtype.kind == "b" else np.float32 if dtype == np.float32 else np.float64)


def from_matrix(matrix: np.ndarray | sparse.sparray, names: list[str] | None = None) -> Source:
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"The features must be real numbers in rows and columns, not {matrix.dtype} of shape {matrix.shape}."
        )
    rows, columns = matrix.shape
    check_shape(rows, columns, None if isinstance(matrix, np.ndarray) else matrix.nnz)
    if isinstance(matrix, np.ndarray):
        numbers = np.asarray(matrix, dtype=kept_type(matrix.dtype))
    else:
        dtype = np.float32 if matrix.dtype == np.float32 else np.float64
        numbers = sparse.csc_array(matrix, dtype=dtype, copy=True)
        numbers.check_format()  # indices out of range would crash compiled code
        numbers.sum_duplicates()
    return Source(numbers, [f"x{column}" for column in range(columns)] if names is None else names)


def as_slice(which: slice | np.ndarray) -> slice | np.ndarray:
    """A mask or ascending numbers as a slice, where they have no gap. An array is cut by a slice without a copy."""
    if isinstance(which, slice):
        return which
    places = np.flatnonzero(which) if which.dtype == bool else which
    return slice(places[0], places[-1] + 1) if len(places) and places[-1] - places[0] < len(places) else which


def dense(matrix: Matrix) -> np.ndarray:
    """As floats."""
    return as_floats(matrix) if isinstance(matrix, np.ndarray) else matrix.toarray()


def well_filled(matrix: Matrix, least: int) -> tuple[np.ndarray, np.ndarray]:
    """Indices and dense values of the columns, less those of a sparse matrix that store under `least` cells."""
    if isinstance(matrix, np.ndarray):
        return np.arange(matrix.shape[1]), matrix
    columns = np.flatnonzero(np.diff(matrix.indptr) >= least)
    return columns, matrix[:, columns].toarray()


def with_columns(matrix: Matrix, columns: dict[int, np.ndarray]) -> Matrix:
    """With these columns replaced. A dense matrix of floats is changed in place."""
    if not columns:
        return matrix
    matrix = as_floats(matrix)
    block = np.column_stack(list(columns.values())).astype(matrix.dtype)
    if isinstance(matrix, np.ndarray):
        matrix[:, list(columns)] = block
        return matrix
    order = np.arange(matrix.shape[1])
    order[list(columns)] = len(order) + np.arange(len(columns))
    return sparse.hstack([matrix, sparse.csc_array(block)], format="csc")[:, order]
