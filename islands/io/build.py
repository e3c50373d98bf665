"""From a Source and its labels to a Table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from islands.errors import InputError, suggest
from islands.io.dependence import row_columns, with_groups_and_order
from islands.io.frames import source_of
from islands.io.identifiers import find_identifiers, row_ids_in
from islands.io.leaks import checked_against_labels
from islands.io.meaning import interpreted
from islands.io.new_rows import NewRows, new_rows_of
from islands.io.notes import missingness_notes, transform_notes
from islands.io.reading import Reading
from islands.io.small_classes import learnable
from islands.io.source import Source, matching, with_columns
from islands.io.spelling import categorise, listing, match, merge_note, spell_all
from islands.io.table import Table
from islands.io.target import Labels, labels_of, positive_class
from islands.io.transform import finite_and_transformed, transformed_columns
from islands.settings import DataSettings


def table_from_memory(X: Any, y: Any, groups: Any, settings: DataSettings) -> Table:
    """Feature i is column i of X: columns that a file would lose are listed as identifiers instead."""
    source = source_of(X)
    labels = labels_of(y, settings)
    if groups is not None:
        groups, settings = spell_all(np.ravel(groups)), settings.model_copy(update={"groups": None})
    for name, cells in (("y", labels.codes), ("groups", groups)):
        if cells is not None and len(cells) != source.rows:
            raise InputError(f"X has {source.rows} rows, but {name} has {len(cells)}. They must be equally long.")
    barred = selected(settings.drop, "data.drop", source)
    barred |= source.columns_named(settings.target, *row_columns(source, settings).values())
    return learnable(build_table(source, labels, groups, settings, barred, remove_barred=False), settings)


def new_rows_from_memory(
    X: Any,
    names: list[str],
    levels: dict[int, list[str]],
    target: str,
    settings: DataSettings | None = None,
    classes: Sequence[str] = (),
    reading: Reading | None = None,
) -> NewRows:
    return new_rows_of(source_of(X), settings or DataSettings(), names, levels, target, classes, reading)


def selected(patterns: list[str], key: str, source: Source, *aliases: list[str]) -> set[int]:
    """The columns that `patterns` fit, by their own names or by any of their `aliases`."""
    columns: set[int] = set()
    for pattern in patterns:
        found = set().union(*(matching(pattern, names) for names in (source.names, *aliases)))
        if not found and source.find(pattern) is None:
            raise InputError(f"{key}: no column matches {pattern!r}. {suggest(pattern, source.names)}")
        columns |= found
    return columns


def build_table(
    source: Source,
    labels: Labels,
    groups: np.ndarray | None,
    settings: DataSettings,
    barred: set[int],
    remove_barred: bool = True,
) -> Table:
    """`barred` are the columns that must not be features: the target, the groups, the times and those dropped."""
    rows = labels.codes >= 0
    declared = selected(_without(settings.categorical, labels.target), "data.categorical", source)
    source, reading = interpreted(source, settings, labels.target, barred, declared)
    found = find_identifiers(source) - reading.times
    identifiers = found - barred - declared
    text = source.text | declared
    source.check_numbers(source.doubts.keys() - barred - identifiers - text)
    if len(barred | identifiers) == len(source.names):
        raise InputError(_why_no_features(source, identifiers))

    measured, reading = transformed_columns(source, settings, labels.target, reading, barred | identifiers)
    values, notes = finite_and_transformed(source, settings.transform, measured)
    notes = [*labels.notes, *source.notes, *notes]
    features = np.delete(np.arange(len(source.names)), list(barred) if remove_barred else [])
    values = values if rows.all() else values[rows]
    values = values if len(features) == len(source.names) else values[:, features]
    levels, codes = {}, {}
    for feature in np.flatnonzero(np.isin(features, list(text))).tolist():
        column = int(features[feature])
        codes[feature], levels[feature], merged = categorise(source.spelt(column)[rows])
        if column not in identifiers and column not in barred:
            notes += merge_note(source.names[column], merged)
    if identifiers:
        names = listing(source.names[column] for column in sorted(identifiers))
        notes.append(f"Never chosen, as they name or number the rows: {names}. select.include overrides this.")

    row_ids = row_ids_in(source, found - source.columns_named(labels.target))
    table = Table(
        values=with_columns(values, {feature: np.where(own < 0, np.nan, own) for feature, own in codes.items()}),
        names=[source.names[column] for column in features.tolist()],
        levels=levels,
        labels=labels.codes[rows],
        classes=labels.classes,
        positive=positive_class(labels, settings),
        target=labels.target,
        row_ids=None if row_ids is None else [row_ids[row] for row in np.flatnonzero(rows)],
        identifiers=np.flatnonzero(np.isin(features, list(identifiers | barred))).tolist(),
        reading=reading.of(features),
    )
    notes += missingness_notes(table)
    table = replace(table, notes=notes + ([] if settings.transform else transform_notes(table)))
    table = with_groups_and_order(table, source, np.flatnonzero(rows), groups, settings)
    return checked_against_labels(table, source, rows, settings, declared)


def _without(names: list[str], unwanted: str) -> list[str]:
    return [name for name, found in zip(names, match(names, [unwanted]), strict=True) if found < 0]


def _why_no_features(source: Source, identifiers: set[int]) -> str:
    if identifiers:
        names = listing(source.names[column] for column in sorted(identifiers))
        return f"No features are left: {names} only name or number the rows. Add columns of measurements."
    return "No features are left besides the target, the groups and data.drop. Add columns, or drop fewer."
