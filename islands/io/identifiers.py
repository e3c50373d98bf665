"""Columns that name or number the rows. In a file sorted by class they would pass for perfect features."""

import re
from collections import Counter

import numpy as np

from islands.io.source import Source, dense, well_filled
from islands.io.spelling import MISSING
from islands.io.table import Matrix

UNIT = r"patient|subject|participant|sample|specimen|case|record|row|serial|accession|person|customer|user|obs"
ID_NAME = re.compile(
    rf"(?i:(?:{UNIT})(?:[\W_]?code)?(?:[\W_]?(?:id|no|nr|num|number|name|index|#)\.?)?|s[lr]?\W+no\.?"
    r"|(?:.*[\W_])?(?:id|identifier|uid|uuid|mrn)|id[\W_]+[a-z]+|index|idx|#|unnamed: 0|rownames?)"
    r"|.*[a-z](?:ID|Id)"
)
RANK_NAME = re.compile(r"x?0|.*(?:rank|percentile).*", re.IGNORECASE)  # x0 and 0 are a plain array's first column
OLDEST_AGE = 120
ORDERED_ROWS = 10  # one column in two million starts with so many in order by chance


def named_like_ids(names: list[str]) -> list[int]:
    # Most names in a wide table end in a digit, which spares them the pattern.
    return [
        column
        for column, name in enumerate(names)
        if (not name[-1:].isdigit() or name == "Unnamed: 0") and ID_NAME.fullmatch(name)
    ]


def find_identifiers(source: Source) -> set[int]:
    found = {column for column in named_like_ids(source.names) if _holds_ids(source, column)}
    for column in source.text - found:
        counts = _counts(source.spelt(column))
        different, present = len(counts), sum(counts)
        if different == present > max(3, source.rows / 2) or counts.count(1) > max(20, present / 2):
            found.add(column)
    return found | (_row_numbers(source) - source.text)


def row_ids_in(source: Source, identifiers: set[int]) -> list[str] | None:
    """The source's own row names, or else the first of `identifiers` that tells all rows apart."""
    if source.row_ids is not None:
        return source.row_ids
    columns = (source.spelt(column) for column in sorted(identifiers))
    return next((cells.tolist() for cells in columns if _variety(cells)[0] == source.rows), None)


def starting_in_order(matrix: Matrix) -> list[int]:
    """The columns that rise, or fall, all through the first rows."""
    columns, block = well_filled(matrix[:ORDERED_ROWS], ORDERED_ROWS - 1)
    return columns[is_ordered(block)].tolist()


def is_ordered(block: np.ndarray) -> np.ndarray:
    return np.logical_or((block[1:] > block[:-1]).all(axis=0), (block[1:] < block[:-1]).all(axis=0))


def _counts(cells: np.ndarray) -> list[int]:
    return [count for cell, count in Counter(cells.tolist()).items() if cell not in MISSING]


def _variety(cells: np.ndarray) -> tuple[int, int]:
    counts = _counts(cells)
    return len(counts), sum(counts)


def _holds_ids(source: Source, column: int) -> bool:
    """A name alone is not enough: `site_id` may be a category, and `ID` a measurement."""
    numbers = dense(source.numbers[:, [column]])
    if column not in source.text and (numbers > np.floor(numbers)).any():
        return False
    different, present = _variety(source.spelt(column))
    names_a_unit = re.match(UNIT, source.names[column], re.IGNORECASE)
    return different > min(present / 2, 5 if names_a_unit else 20)


def _row_numbers(source: Source) -> set[int]:
    """Whole numbers that count the rows, perhaps with gaps: in order, or shuffled in a named first column."""
    if not source.names or source.rows < 2:
        return set()
    ordered = starting_in_order(source.numbers) if source.rows >= ORDERED_ROWS else []
    found = set()
    for column in {0, *ordered}:
        numbers = dense(source.numbers[:, [column]])[:, 0]
        numbers = numbers[np.isfinite(numbers)]
        if len(numbers) <= source.rows / 2 or (numbers % 1).any() or len(np.unique(numbers)) < len(numbers):
            continue
        low, high = numbers.min(), numbers.max()
        close = high - low < len(numbers) * (2 if len(numbers) >= 20 else 1)
        counts = close and low >= 0 and (low <= 1 or high > OLDEST_AGE)
        if counts and (column > 0 or is_ordered(numbers) or not _holds_ranks(source, numbers)):
            found.add(column)
    return found


def _holds_ranks(source: Source, first: np.ndarray) -> bool:
    """Whether the first column is named as ranks or not at all, or the next one has the same values."""
    second = dense(source.numbers[:, 1:2]).ravel()
    is_alike = np.array_equal(np.sort(first), np.sort(second)) and not np.array_equal(first, second)
    return bool(RANK_NAME.fullmatch(source.names[0])) or is_alike
