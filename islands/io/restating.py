"""Features that may be the outcome in another form."""

import numpy as np
from scipy.special import gammaln

from islands.io.identifiers import ORDERED_ROWS
from islands.io.resemblance import evenly, ranked
from islands.io.source import dense, well_filled
from islands.io.table import Table

BY_CHANCE = 0.01  # the most that any of a table's columns may be expected to match the outcome by luck
SAMPLE_ROWS = 48
ROWS_PER_VALUE = 4  # with fewer, a column may tell the classes apart by chance
_RESTATES = 0.995  # Spearman's correlation; days that are rounded to months stay above it
_MOST_RANGES = 20


def restating_numbers(table: Table) -> list[int]:
    """The features that rank the rows as the outcome does, or in reverse: its logarithm, or it in other units."""
    assert table.outcome is not None
    if len(table.outcome) < ORDERED_ROWS:
        return []
    # Few features rise or fall through rows whose outcomes are far apart, which spares ranking the others.
    sample = evenly(np.unique(table.outcome, return_index=True)[1], ORDERED_ROWS)
    columns, block = well_filled(table.values[sample], len(sample) // 2)
    rises, falls = (block[1:] > block[:-1]).sum(axis=0), (block[1:] < block[:-1]).sum(axis=0)
    found = []
    for column in columns[(np.minimum(rises, falls) == 0) & (rises + falls >= (len(sample) - 1) / 3)].tolist():
        pairs = np.column_stack([dense(table.values[:, [column]]), table.outcome])
        pairs = ranked(pairs[~np.isnan(pairs[:, 0])])
        is_enough = column not in table.levels and len(pairs) >= ORDERED_ROWS
        if is_enough and abs(np.corrcoef(pairs.T)[0, 1]) >= _RESTATES:
            found.append(column)
    return found


def restating_ranges(table: Table) -> list[int]:
    """The features whose few values each stand for one range of the outcome, as a price band does."""
    assert table.outcome is not None
    rows = np.argsort(table.outcome, kind="stable")
    columns, block = well_filled(table.values[evenly(rows, SAMPLE_ROWS)], 1)
    changes = (block[1:] != block[:-1]).sum(axis=0)
    found = []
    for column in columns[(changes > 0) & (changes < _MOST_RANGES) & (changes == _different(block) - 1)].tolist():
        cells = dense(table.values[:, [column]])[rows, 0]
        cells = cells[~np.isnan(cells)]
        counts = np.unique(cells, return_counts=True)[1]
        luck = gammaln(len(counts) + 1) + gammaln(counts + 1).sum() - gammaln(len(cells) + 1)
        if np.count_nonzero(cells[1:] != cells[:-1]) < len(counts) and np.exp(luck) * len(table.names) < BY_CHANCE:
            found.append(column)
    return found


def restating_classes(table: Table) -> list[int]:
    """The features of few values, none of which occurs in two classes."""
    rows = len(table.labels)
    most = min(max(20, len(table.classes)), rows // ROWS_PER_VALUE)
    each = max(2, SAMPLE_ROWS // len(table.classes))
    sample = np.concatenate([np.flatnonzero(table.labels == label)[:each] for label in range(len(table.classes))])
    zeros = int(np.bincount(table.labels[sample]).max())  # zero can stand for one class only
    columns, block = well_filled(table.values[sample], len(sample) - zeros)
    columns = columns[_decides(block, table.labels[sample], most)]
    block = dense(table.values[:, columns])
    informative = (_different(block) > 1) & (np.isnan(block).mean(axis=0) < 0.5)
    return columns[informative & _decides(block, table.labels, most)].tolist()


def _decides(block: np.ndarray, labels: np.ndarray, most: int) -> np.ndarray:
    """For each column, whether it has at most `most` values and none occurs in two classes."""
    different = _different(block)
    few = different <= most
    block = block[:, few]
    few[few] = sum(_different(block[labels == label]) for label in np.unique(labels)) == different[few]
    return few


def _different(block: np.ndarray) -> np.ndarray:
    ordered = np.sort(block.T, axis=1)
    return (ordered[:, 1:] > ordered[:, :-1]).sum(axis=1) + ~np.isnan(ordered[:, 0])
