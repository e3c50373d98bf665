"""Rows that are not independent: the job's groups and time order, or those that the table shows."""

from dataclasses import replace

import numpy as np

from islands.io.groups import confounding_notes, with_found_groups, with_named_groups, with_near_copies_joined
from islands.io.source import Source
from islands.io.table import Table
from islands.io.time_order import runs_on, with_found_order, with_named_order
from islands.settings import AUTO, DataSettings


def row_columns(source: Source, settings: DataSettings) -> dict[str, str]:
    """The job's columns of groups and of times, as the source spells them, by job key."""
    return {key: source.require(name, key) for key, name in settings.row_columns.items()}


def with_groups_and_order(
    table: Table, source: Source, rows: np.ndarray, groups: np.ndarray | None, settings: DataSettings
) -> Table:
    """`rows` are the source's rows that the table has. `groups` are cells that a caller gave in place of a column."""
    named = row_columns(source, settings)
    if name := named.get("data.groups"):
        groups = source.cells(name)
    if groups is not None:
        table = with_named_groups(table, groups[rows])
    elif settings.groups == AUTO:
        table = with_found_groups(table, source, rows)

    def ordered(table: Table) -> Table:
        if "data.order" in named:
            return with_named_order(table, source, rows, named["data.order"], settings.dates)
        return with_found_order(table, source, rows, settings.dates) if settings.order == AUTO else table

    # Adjacent replicates look like a series, and a series has stretches that look like replicates. It is a series if
    # it runs on where the label changes, or if rows still resemble their neighbours once the replicates are joined.
    result = ordered(table)
    if settings.groups == AUTO and not runs_on(result) and (joined := with_near_copies_joined(table)) is not table:
        joined = ordered(joined)
        result = joined if joined.order is None or "data.order" in named else result
    return replace(result, notes=result.notes + confounding_notes(result, repr(name) if name else "The group"))
