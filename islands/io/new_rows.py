"""Rows to predict, coded as the training table was."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from islands.errors import InputError, suggest
from islands.io.annotation import probe_of
from islands.io.identifiers import find_identifiers, named_like_ids, row_ids_in
from islands.io.numerals import Kind, read_words
from islands.io.source import Source, dense
from islands.io.spelling import MISSING, listing, match
from islands.io.target import missing_labels
from islands.io.transform import finite_and_transformed, measured_columns
from islands.settings import DataSettings

TRUTH = {"false": "0", "true": "1"}


@dataclass(frozen=True)
class NewRows:
    values: np.ndarray  # (rows, chosen features), float64; NaN is missing, and -1 a category that training never saw
    row_ids: list[str] | None
    labels: list[str | None] | None
    notes: list[str]  # on how the table was read


def file_names(names: list[str], settings: DataSettings) -> list[str]:
    """The features' names as a data file has them."""
    return [probe_of(name) for name in names] if settings.annotation else names


def new_rows_of(
    source: Source,
    settings: DataSettings,
    names: list[str],
    levels: dict[int, list[str]],
    target: str,
    classes: Sequence[str] = (),
) -> NewRows:
    """The labels are in the column settings.target, which must exist, or else in `target`, which need not.

    Those that differ from one of `classes` only in spelling are spelt as that class.
    """
    if not source.rows:
        raise InputError("The new table has no rows, so there is nothing to predict.")
    target = source.require(settings.target, "--target") if settings.target else target
    columns = _columns(source, settings, names)
    if settings.transform == "log-cpm" and measured_columns(source, settings, target).sum() <= len(names):
        raise InputError(
            "The model uses log-cpm, which needs each sample's total count. Give all genes, not only its own."
        )
    source.check_numbers(column for feature, column in enumerate(columns) if feature not in levels)
    numbers, _ = finite_and_transformed(source, settings, target)
    values = np.zeros((source.rows, len(names)))
    for feature, column in enumerate(columns):
        if column < 0:
            values[:, feature] = match(["0"], levels[feature]) if feature in levels else 0
        elif feature in levels:
            values[:, feature] = _coded(source.spelt(column), levels[feature])
        elif column in source.text:
            values[:, feature] = _as_numbers(source.spelt(column), names[feature])
        else:
            values[:, feature] = dense(numbers[:, [column]])[:, 0]
    found = source.find(target)
    identifiers = find_identifiers(source) | set(named_like_ids(source.names)) | (source.text & {0})
    row_ids = row_ids_in(source, identifiers - set(columns) - source.columns_named(found))
    labels = None if found is None else _labels(source.cells(found), settings, classes)
    return NewRows(values, row_ids, labels, source.notes)


def _columns(source: Source, settings: DataSettings, names: list[str]) -> list[int]:
    """Where each feature is; -1 for one that the format leaves out because it is zero."""
    wanted = file_names(names, settings)
    pairs = zip(match(wanted, source.names), match(names, source.names), strict=True)
    columns = [own if own >= 0 else annotated for own, annotated in pairs]
    absent = [name for name, column in zip(wanted, columns, strict=True) if column < 0]
    if source.implied_zeros:
        absent = [name for name in absent if not name.removeprefix("x").isdigit()]
    if absent:
        raise InputError(
            f"The model needs columns that the new table lacks: {listing(absent, 10)}. "
            + suggest(absent[0], source.names)
        )
    return columns


def _coded(cells: np.ndarray, levels: list[str]) -> np.ndarray:
    codes, words = pd.factorize(cells)
    return np.where([word in MISSING for word in words], np.nan, match(words, levels))[codes]


def _as_numbers(cells: np.ndarray, name: str) -> np.ndarray:
    values, kinds = read_words([TRUTH.get(cell.casefold()) or cell for cell in cells])
    if (wrong := np.isin(kinds, [Kind.WORD, Kind.EITHER_COMMA])).any():
        raise InputError(
            f"Column {name!r} held numbers in training, but here it has {cells[wrong][0]!r}. Correct or empty it."
        )
    return np.where(np.isinf(values), np.nan, values)


def _labels(cells: np.ndarray, settings: DataSettings, classes: Sequence[str]) -> list[str | None] | None:
    missing = missing_labels(settings).difference(classes)
    words = list(set(cells) - missing)
    spelt = {word: classes[at] if at >= 0 else word for word, at in zip(words, match(words, classes), strict=True)}
    return [spelt.get(cell) for cell in cells] if words else None
