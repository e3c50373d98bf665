"""Rows to predict, coded as the training table was."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from islands.errors import InputError, suggest
from islands.io.annotation import probe_of
from islands.io.classes import missing_labels
from islands.io.events import new_events
from islands.io.identifiers import find_identifiers, named_like_ids, row_ids_in
from islands.io.meaning import as_in_training, without_known_codes, without_named
from islands.io.quantities import outcome_in, times_in
from islands.io.reading import Reading
from islands.io.reshaping import with_traits_as_columns
from islands.io.source import Source, dense, matching
from islands.io.spelling import MISSING, counted, folded, listing, match
from islands.io.transform import BY_ROW, finite_and_transformed, measured_columns
from islands.io.weights import weights_in, without_weightless
from islands.settings import DataSettings

_LEAST_RANKED = 0.9  # the share of the columns that were ranked in training which a new table must have
_ANSWERS = dict.fromkeys(["true", "yes", "y"], "1") | dict.fromkeys(["false", "no", "n"], "0")


@dataclass(frozen=True)
class NewRows:
    values: np.ndarray  # (rows, chosen features), float64; NaN is missing, and -1 a category that training never saw
    row_ids: list[str] | None
    labels: list[str | None] | None
    notes: list[str]  # on how the table was read
    outcome: np.ndarray | None = None  # (rows,), a regression's numbers or the follow-up times; NaN where absent
    events: np.ndarray | None = None  # (rows,), 1 for an event, 0 for a censored row, -1 for unknown
    weights: np.ndarray | None = None  # (rows,), if the new table has the job's column of them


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
    reading: Reading | None = None,
    task: str = "classification",
    time: str | None = None,
) -> NewRows:
    """The labels are in the column settings.target, which must exist, or else in `target`, which need not.

    Those that differ from one of `classes` only in spelling are spelt as that class. `time` names the column
    of a survival study's times, which need not exist either.
    """
    if not source.rows:
        raise InputError("The new table has no rows, so there is nothing to predict.")
    target = source.require(settings.target, "--target") if settings.target else target
    reading, found = reading or Reading(), source.find(target)
    if settings.covariates:
        traits = list(source.traits)
        source = with_traits_as_columns(source, [traits[at] for at in match(names, traits) if at >= 0])
    time = time and source.find(time)
    source = without_named(source, reading.missing, source.columns_named(found, time))
    columns = _columns(source, settings, names)
    numeric = {feature: column for feature, column in enumerate(columns) if column >= 0 and feature not in levels}
    # A model of format 1, which has no bounds, does not transform numbers that come as text, or match loosely.
    plain = source.text if reading.bounds is None else [columns[feature] for feature in reading.times]
    source = as_in_training(source, reading, numeric, settings.dates)
    measured = measured_columns(source, settings, target, plain)
    if settings.transform == "rank":
        source, measured = _ranked_columns(source, reading.ranked)
    if settings.transform == "log-cpm" and measured.sum() <= len(names):
        raise InputError(
            "The model uses log-cpm, which needs each sample's total count. Give all genes, not only its own."
        )
    if reading.bounds is not None:
        source = without_known_codes(source, reading.bounds, numeric, measured & (settings.transform in BY_ROW))
    numbers, _ = finite_and_transformed(source, settings.transform, measured)
    values = np.zeros((source.rows, len(names)))
    for feature, column in enumerate(columns):
        if column < 0:
            values[:, feature] = match(["0"], levels[feature]) if feature in levels else 0
        elif feature in levels:
            values[:, feature] = _coded(source.spelt(column), levels[feature], reading.bounds is not None)
        else:
            values[:, feature] = dense(numbers[:, [column]])[:, 0]
    identifiers = find_identifiers(source) | set(named_like_ids(source.names)) | (source.text & {0})
    row_ids = row_ids_in(source, identifiers - set(columns) - source.columns_named(found, time))
    weights = _weights(source, settings)
    if task == "classification":
        labels = None if found is None else _labels(source.cells(found), settings, classes)
        return NewRows(values, row_ids, labels, source.notes, weights=weights)
    outcome = _numbers(source, time if task == "survival" else found, settings, task == "survival")
    events = None
    if task == "survival" and found is not None:
        events, notes = new_events(source.cells(found), found, settings.positive)
        source.notes += notes
    return NewRows(values, row_ids, None, source.notes, outcome, events, weights)


def _weights(source: Source, settings: DataSettings) -> np.ndarray | None:
    """A fault in them costs the scores, and not the predictions."""
    if settings.weights is None or source.find(settings.weights) is None:
        return None
    try:
        weights = weights_in(source, settings)
        without_weightless(replace(source, notes=[]), weights)  # for its checks
    except InputError as error:
        weights = np.full(source.rows, np.nan)
        source.notes.append(f"The rows are not scored. {error}")
    return weights


def _numbers(source: Source, name: str | None, settings: DataSettings, are_times: bool) -> np.ndarray | None:
    """A fault in them costs the scores, and not the predictions."""
    if name is None:
        return None
    try:
        numbers, notes = (times_in if are_times else outcome_in)(source, name, settings)
    except InputError as error:
        numbers, notes = np.full(source.rows, np.nan), [f"The rows are not scored. {error}"]
    source.notes += notes
    return numbers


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
            + (
                "Covariates may also come in a sample sheet, with --labels."
                if any(matching(pattern, absent) for pattern in settings.covariates)
                else suggest(absent[0], source.names)
            )
        )
    return columns


def _ranked_columns(source: Source, ranked: list[str]) -> tuple[Source, np.ndarray]:
    """A mask of the columns that were ranked in training, in a source that has those which its format leaves out."""
    found = np.array(match(ranked, source.names))
    absent = [name for name, column in zip(ranked, found, strict=True) if column < 0]
    if absent and source.implied_zeros:
        numbers = sparse.hstack([source.numbers, sparse.csc_array((source.rows, len(absent)))], format="csc")
        return _ranked_columns(replace(source, numbers=numbers, names=source.names + absent), ranked)
    if len(absent) > (1 - _LEAST_RANKED) * len(ranked):
        raise InputError(
            f"The model ranks each sample's values among {len(ranked):,} columns, and the new table lacks "
            f"{listing(absent)}. Give all of them, not only the chosen ones."
        )
    if absent:
        source.notes.append(f"Ranks were taken without {counted(len(absent), 'column')}: {listing(absent)}.")
    source.check_numbers(found.tolist())
    return source, np.isin(np.arange(len(source.names)), np.setdiff1d(found, list(source.text)))


def _coded(cells: np.ndarray, levels: list[str], is_loose: bool) -> np.ndarray:
    """If `is_loose`, cells may be spelt as another program would: 1 for True or yes, and 7 for 07."""
    codes, words = pd.factorize(cells)
    found = np.array(match(words, levels))
    if is_loose and (found < 0).any():
        plain = _as_answer if set(map(_as_answer, levels)) <= {"0", "1"} else _unpadded
        if len(known := {plain(level): at for at, level in enumerate(levels)}) == len(levels):
            found[found < 0] = [known.get(plain(word), -1) for word in words[found < 0]]
    return np.where([word in MISSING for word in words], np.nan, found)[codes]


def _as_answer(word: str) -> str:
    return _ANSWERS.get(folded(word), folded(word))


def _unpadded(word: str) -> str:
    return re.sub(r"^0+(?=\d+$)", "", folded(word))


def _labels(cells: np.ndarray, settings: DataSettings, classes: Sequence[str]) -> list[str | None] | None:
    missing = missing_labels(cells, settings).difference(classes)
    words = list(set(cells) - missing)
    spelt = {word: classes[at] if at >= 0 else word for word, at in zip(words, match(words, classes), strict=True)}
    return [spelt.get(cell) for cell in cells] if words else None
