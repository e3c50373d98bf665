"""Rows that are not independent: the job's groups and time order, or those that the table shows."""

from dataclasses import replace

import numpy as np

from islands.errors import InputError
from islands.io.groups import confounding_notes, with_found_groups, with_named_groups, with_near_copies_joined
from islands.io.quantities import quarters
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
    if table.time is not None and named.get("data.order") == table.time:
        raise InputError(
            f"data.order: {table.time!r} is the follow-up time, not when a row began. Name another column."
        )
    if name := named.get("data.groups"):
        groups = source.cells(name)
    given = table if groups is None else with_named_groups(table, groups[rows])
    if "data.order" in named:
        given = with_named_order(given, source, rows, named["data.order"], settings.dates)
    if given.outcome is not None and given.labels.all():  # where every row has the event, only the times differ
        given = replace(given, labels=quarters(given.outcome))
    table = replace(_with_all_found(given, source, rows, settings), labels=table.labels)
    return replace(table, notes=table.notes + confounding_notes(table, repr(name) if name else "The group"))


def _with_all_found(given: Table, source: Source, rows: np.ndarray, settings: DataSettings) -> Table:
    """Adjacent replicates look like a series, and a series has stretches that look like replicates.

    It is a series if it runs on where the label changes, or if rows still resemble their neighbours once the
    replicates are joined. That holds even where the job lets the replicates part.
    """

    def ordered(table: Table) -> Table:
        return with_found_order(table, source, rows, settings.dates) if settings.order == AUTO else table

    finds_groups = settings.groups == AUTO
    table = with_found_groups(given, source, rows) if finds_groups else given
    series = ordered(table)
    if runs_on(series) or (series is table and not finds_groups):
        return series
    joined = with_near_copies_joined(with_found_groups(table, source, rows) if not finds_groups else table)
    if series is not table and (joined is table or ordered(joined) is not joined):
        return series
    return joined if finds_groups else table
