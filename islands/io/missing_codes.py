"""Numbers such as -999 and 9999 that stand for a missing value, where they lie far outside their column."""

from collections.abc import Iterator

import numpy as np

from islands.io.table import Matrix, as_floats, stored

_NINES = [10**digits - less for digits in range(2, 10) for less in (1, 2, 3)]
_REPEATS = [digit * (10**digits // 9) for digit in (7, 8) for digits in range(2, 7)]
_DECIMALS = [round(10**digits - 10**-places, places) for digits in range(2, 6) for places in (1, 2)]
_EITHER_SIGN = [*_NINES, *_REPEATS, *_DECIMALS, 32767, 2147483647, 1e20, 1e30, 9.96921e36, 1e38, 1e99]
_NEGATIVE = [1, 9, 666, 999.25, 32768, 2147483648, *(10**power for power in range(3, 11))]
_DAYS = [-25569, -25567, 2932896]  # 1899-12-30, 1900-01-01 and 9999-12-31
CODES = sorted(map(float, [*_EITHER_SIGN, *(-code for code in _EITHER_SIGN + _NEGATIVE), *_DAYS, 65535]))
# A table of single precision holds 999.9 a little off, and a new table of double precision may repeat that.
_SINGLE = [float(np.float32(code)) for code in CODES if code % 1 or 1e15 < abs(code) <= 1e38]
_KNOWN = np.unique(CODES + _SINGLE)
_REPEATED = 3  # cells of one code in a column
_COMMON = 0.001  # or such a share of all cells
_CHUNK_CELLS = 1 << 20


def is_code(cells: np.ndarray) -> np.ndarray:
    return _KNOWN[np.searchsorted(_KNOWN[:-1], cells)] == cells


def of_cells(matrix: Matrix, by_column: np.ndarray) -> np.ndarray:
    """A value for each column, shaped to go with the stored cells."""
    return by_column if isinstance(matrix, np.ndarray) else np.repeat(by_column, np.diff(matrix.indptr))


def owners_of(matrix: Matrix, cells: np.ndarray) -> np.ndarray:
    """The column of each stored cell that the mask marks."""
    return np.broadcast_to(of_cells(matrix, np.arange(matrix.shape[1])), cells.shape)[cells]


def extremes(matrix: Matrix) -> np.ndarray:
    """(2, columns): the least and the greatest value, or NaN where there is none."""
    if isinstance(matrix, np.ndarray):
        return np.array([np.fmin.reduce(matrix), np.fmax.reduce(matrix)], float)
    counts = np.diff(matrix.indptr)
    found = np.tile(np.where(counts < matrix.shape[0], 0, np.nan), (2, 1))
    for side, best in zip(found, (np.fmin, np.fmax), strict=True):
        side[counts > 0] = best(side[counts > 0], best.reduceat(matrix.data, matrix.indptr[:-1][counts > 0]))
    return found


def _blocks(matrix: Matrix, columns: np.ndarray) -> Iterator[tuple[np.ndarray, Matrix]]:
    step = _CHUNK_CELLS // matrix.shape[0] + 1 if isinstance(matrix, np.ndarray) else len(columns) + 1
    for start in range(0, len(columns), step):
        yield columns[start : start + step], as_floats(matrix[:, columns[start : start + step]])


def _bounds(ranges: np.ndarray, is_repeated: np.ndarray | bool) -> np.ndarray:
    """Small codes need more evidence than large ones, since -1, -9 and 99 are often real."""
    low, high = np.clip(ranges, -1e300, 1e300)
    span = high - low
    lone = [np.minimum(low - 10 * span, -100), np.maximum(high + 10 * span, 100)]
    # In a column that is otherwise never negative, -9 and below need no distance.
    least = np.where(low > span, 0, np.where(low >= 0, -1, np.minimum(low - span, -1)))
    repeated = [least, np.maximum(high + span, np.minimum(high + 4 * span, 100))]
    # Beside one other value, a code is as good as any number.
    return np.where(span > 0, np.where(is_repeated, repeated, lone), [[-np.inf], [np.inf]])


def learn_bounds(matrix: Matrix, ranges: np.ndarray, wanted: np.ndarray, pooled: np.ndarray) -> np.ndarray:
    """For Reading.bounds, from the matrix's `extremes`. The `pooled` columns are on one scale, and share theirs."""
    ranges, found = ranges.copy(), [np.empty((2, 0))]
    for columns, block in _blocks(matrix, np.flatnonzero(wanted & (is_code(ranges) | np.isinf(ranges)).any(axis=0))):
        cells = stored(block)
        codes = is_code(cells)
        found.append(np.array([columns[owners_of(block, codes)], cells[codes]]))
        cells[codes | np.isinf(cells)] = np.nan
        ranges[:, columns] = extremes(block)
    if pooled.any():
        ranges[:, pooled] = [[np.fmin.reduce(ranges[0, pooled])], [np.fmax.reduce(ranges[1, pooled])]]
    owners, codes = np.hstack(found)
    least, most = _bounds(ranges, True)[:, owners.astype(int)]
    far = (codes < least) | (codes > most)
    pairs = owners[far].astype(int) * len(_KNOWN) + _KNOWN.searchsorted(codes[far])
    pairs, counts = np.unique(pairs, return_counts=True)
    owners, codes = np.divmod(pairs, len(_KNOWN))
    in_table = np.bincount(codes, counts)[codes] >= max(_REPEATED, _COMMON * matrix.shape[0] * wanted.sum())
    is_repeated = np.isin(np.arange(len(wanted)), owners[(counts >= _REPEATED) | in_table])
    is_repeated[pooled] = is_repeated[pooled].any()
    return np.where(wanted, _bounds(ranges, is_repeated), [[-np.inf], [np.inf]])


def coded_cells(matrix: Matrix, bounds: np.ndarray) -> np.ndarray:
    """A mask of the stored cells that hold a code outside their column's bounds."""
    cells = stored(matrix)
    far = (cells < of_cells(matrix, bounds[0])) | (cells > of_cells(matrix, bounds[1]))
    far[far] = is_code(cells[far])
    return far
