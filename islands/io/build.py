"""From a Source and its labels to a Table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from islands.errors import InputError
from islands.io.classes import Labels, positive_class
from islands.io.covariates import check_filled, sheet_notes
from islands.io.dependence import with_groups_and_order
from islands.io.frames import source_of
from islands.io.identifiers import find_identifiers, row_ids_in
from islands.io.leaks import checked_against_labels
from islands.io.limits import MIN_ROWS
from islands.io.meaning import interpreted
from islands.io.new_rows import NewRows, new_rows_of
from islands.io.notes import missingness_notes, transform_notes
from islands.io.outcome import labels_of, vector_of
from islands.io.reading import Reading
from islands.io.roles import roles_in, selected
from islands.io.small_classes import learnable
from islands.io.source import Source, as_slice, with_columns
from islands.io.spelling import categorise, listing, match, merge_note, spell_all
from islands.io.table import Table, unless_equal
from islands.io.transform import finite_and_transformed, transformed_columns
from islands.io.weights import check_present, weights_in, weights_of, without_weightless
from islands.settings import DataSettings


def table_from_memory(X: Any, y: Any, groups: Any, settings: DataSettings, weights: Any = None) -> Table:
    """Feature i is column i of X: columns that a file would lose are listed as identifiers instead."""
    source, name = source_of(X), getattr(y, "name", None)
    y, target = vector_of(y), settings.target or ("y" if name is None else str(name))
    weights = weights_in(source, settings) if weights is None else weights_of(weights)
    if groups is not None:
        groups, settings = spell_all(np.ravel(groups)), settings.model_copy(update={"groups": None})
    if not source.rows:
        raise InputError(f"X has 0 samples: at least {MIN_ROWS} are needed.")
    for name, cells in (("y", y), ("groups", groups), ("sample_weight", weights)):
        if cells is not None and len(cells) != source.rows:
            raise InputError(f"X has {source.rows} rows, but {name} has {len(cells)}. They must be equally long.")
    if weights is not None:
        y, groups = y[weights != 0], None if groups is None else groups[weights != 0]
    source, weights = without_weightless(source, weights)
    labels, roles = labels_of(y, target, source, settings), roles_in(source, settings)
    if outside := [name for name in roles.covariates if name not in source.names]:
        raise InputError(f"data.covariates: {outside[0]!r} is in the index of X. Make it a column.")
    barred = roles.barred(source, settings.target, selected(settings.drop, "data.drop", source))
    return learnable(build_table(source, labels, groups, weights, settings, barred, remove_barred=False), settings)


def new_rows_from_memory(
    X: Any,
    names: list[str],
    levels: dict[int, list[str]],
    target: str,
    settings: DataSettings | None = None,
    classes: Sequence[str] = (),
    reading: Reading | None = None,
    task: str = "classification",
    time: str | None = None,
) -> NewRows:
    return new_rows_of(source_of(X), settings or DataSettings(), names, levels, target, classes, reading, task, time)


def build_table(
    source: Source,
    labels: Labels,
    groups: np.ndarray | None,
    weights: np.ndarray | None,
    settings: DataSettings,
    barred: set[int],
    remove_barred: bool = True,
) -> Table:
    """`barred` are the columns that must not be features: the target, those with a role, and those dropped."""
    rows = labels.codes >= 0
    if weights is not None:
        check_present(source, weights, rows)
    roles = roles_in(source, settings)
    covariates = source.columns_named(*roles.covariates)
    check_filled(source, covariates, rows)
    declared = selected(_without(settings.categorical, labels.target), "data.categorical", source)
    source, reading = interpreted(source, settings, labels.target, barred, declared)
    found = find_identifiers(source) - reading.times
    identifiers = found - barred - declared - covariates
    text = source.text | declared
    source.check_numbers(source.doubts.keys() - barred - identifiers - text)
    if len(barred | identifiers | covariates) == len(source.names):
        raise InputError(_why_no_features(source, identifiers))

    measured, reading = transformed_columns(source, settings, labels.target, reading, barred | identifiers)
    values, notes = finite_and_transformed(source, settings.transform, measured)
    notes = [*labels.notes, *source.notes, *notes]
    features = np.delete(np.arange(len(source.names)), list(barred) if remove_barred else [])
    values = values if rows.all() else values[rows]
    values = values if len(features) == len(source.names) else values[:, as_slice(features)]
    text_features = np.flatnonzero(np.isin(features, list(text))).tolist()
    if text_features and isinstance(values, np.ndarray):
        values = values.copy("K")  # their codes must not overwrite the caller's own array
    levels, codes = {}, {}
    for feature in text_features:
        column = int(features[feature])
        codes[feature], levels[feature], merged = categorise(source.spelt(column)[rows])
        if column not in identifiers and column not in barred:
            notes += merge_note(source.names[column], merged)
    if identifiers:
        names = listing(source.names[column] for column in sorted(identifiers))
        notes.append(f"Never chosen, as they name or number the rows: {names}. select.include overrides this.")

    row_ids = row_ids_in(
        source, found - source.columns_named(labels.target, labels.time, roles.named.get("data.weights"))
    )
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
        task=labels.task,
        outcome=None if labels.outcome is None else labels.outcome[rows],
        time=labels.time,
        weights=None if weights is None else unless_equal(weights[rows]),
        covariates=np.flatnonzero(np.isin(features, list(covariates))).tolist(),
    )
    notes += missingness_notes(table)
    table = replace(table, notes=notes + ([] if settings.transform else transform_notes(table)))
    table = with_groups_and_order(table, source, np.flatnonzero(rows), groups, settings)
    table = checked_against_labels(table, source, rows, settings, declared)
    used = {labels.target, *roles.named.values()}
    return replace(table, notes=table.notes + sheet_notes(table, source, np.flatnonzero(rows), used))


def _without(names: list[str], unwanted: str) -> list[str]:
    return [name for name, found in zip(names, match(names, [unwanted]), strict=True) if found < 0]


def _why_no_features(source: Source, identifiers: set[int]) -> str:
    if identifiers:
        names = listing(source.names[column] for column in sorted(identifiers))
        return f"No features are left: {names} only name or number the rows. Add columns of measurements."
    return "No features are left besides the columns that the job names or drops. Add columns, or drop fewer."
