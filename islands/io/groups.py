"""Which rows stay together in every split."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from islands.errors import InputError
from islands.io.equal_rows import copied_rows
from islands.io.group_ids import LEAST_GROUPS, repeated_ids
from islands.io.near_rows import near_copies
from islands.io.source import Source
from islands.io.spelling import categorise, counted
from islands.io.table import Table

_FEW_GROUPS = 30  # more are individuals, who are expected to have one class each


def with_named_groups(table: Table, cells: np.ndarray) -> Table:
    """A row without a group is a group of its own."""
    numbers, names, _ = categorise(cells)
    alone = numbers < 0
    numbers[alone] = len(names) + np.arange(alone.sum())
    if not numbers.any():
        raise InputError("data.groups: all rows are in one group, so none can be held out. Name another column.")
    return replace(table, groups=numbers)


def with_found_groups(table: Table, source: Source, rows: np.ndarray) -> Table:
    """Rows are joined by their repeated ids, and then by being copies. `rows` are the source's that the table has."""
    for name, codes, is_measured in repeated_ids(table, source, rows):
        joined = _joined(table, _pairs(codes), f"Rows with the same {'name' if name is None else repr(name)}")
        table = joined if joined is table or is_measured else joined.without(name)
    if (copies := copied_rows(table)) is None:
        return table
    repeats = counted(len(rows) - len(np.unique(copies)), "row")
    return _joined(table, _pairs(copies), f"{repeats} repeat others, which is more than chance explains. Copies")


def with_near_copies_joined(table: Table) -> Table:
    rows = np.arange(len(table.labels)) if table.groups is None else np.unique(table.groups, return_index=True)[1]
    pairs = near_copies(table, rows)
    if pairs is None:
        return table
    joined = _joined(table, pairs, "Many rows nearly repeat others, as replicates do. They")
    return table if _swallows(joined.groups, table.groups) else joined  # close rows can form one long chain


def _swallows(groups: np.ndarray | None, before: np.ndarray | None) -> bool:
    """Whether one group has grown to hold most rows."""
    largest = [1 if own is None else np.bincount(own).max() for own in (groups, before)]
    return groups is not None and bool(largest[0] > max(len(groups) / 2, largest[1]))


def _pairs(codes: np.ndarray) -> np.ndarray:
    """Each row that has a code, with the first row of that code."""
    rows = np.flatnonzero(codes >= 0)
    _, firsts, places = np.unique(codes[rows], return_index=True, return_inverse=True)
    return np.array([rows, rows[firsts[places]]])


def _joined(table: Table, pairs: np.ndarray, which: str) -> Table:
    """The table with each pair of rows in one group, unless that leaves too little to split.

    That befalls an id that cuts across the groups, such as samples numbered 1, 2, 3 for each patient.
    """
    from scipy.sparse.csgraph import connected_components  # which most tables are spared

    before = np.arange(len(table.labels)) if table.groups is None else table.groups
    size = before.max() + 1
    links = sparse.coo_array((np.ones(pairs.shape[1], bool), tuple(before[pairs])), (size, size))
    count, merged = connected_components(links, directed=False)
    groups = merged[before].astype(np.int64)
    if count == size or count < LEAST_GROUPS or (table.groups is not None and _swallows(groups, before)):
        return table
    note = f"{which} stay together in every split, which makes {count:,} groups. data.groups overrides this."
    return replace(table, groups=groups, notes=[*table.notes, note])


def confounding_notes(table: Table, name: str) -> list[str]:
    if table.task != "classification" or table.groups is None or table.groups.max() >= _FEW_GROUPS:
        return []
    count, classes = table.groups.max() + 1, len(table.classes)
    counts = np.bincount(table.groups * classes + table.labels, minlength=count * classes).reshape(count, classes)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(table.labels)
    # Chi-squared, which must be both far beyond chance and large (Cramer's V of 0.5 for two classes).
    surprise, freedom = np.sum((counts - expected) ** 2 / expected), (count - 1) * (classes - 1)
    if surprise < max(freedom + 4 * np.sqrt(2 * freedom), len(table.labels) / 4):
        return []
    pure = np.count_nonzero(np.count_nonzero(counts, axis=1) == 1)
    how = f"{pure} of the {count} groups hold one class alone" if pure else "the classes' shares differ widely by group"
    return [f"{name} and the class go together: {how}. So a feature may tell the groups apart, and not the classes."]
