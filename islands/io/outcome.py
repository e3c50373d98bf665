"""Which task a target sets, and its outcome: classes, numbers, or events with their times."""

import re
from typing import Any

import numpy as np
import pandas as pd

from islands.errors import InputError
from islands.io.classes import Labels, classes_in, classes_of
from islands.io.events import CLASSES, events_in, words_in
from islands.io.frames import source_of
from islands.io.identifiers import find_identifiers
from islands.io.limits import MIN_ROWS
from islands.io.quantities import outcome_in, quarters, times_in
from islands.io.reshaping import column_alone
from islands.io.roles import Roles
from islands.io.source import Source, dense
from islands.io.spelling import counted, match, spell, spell_all
from islands.io.target import LABEL_NAME, advice, default_target, rival_labels
from islands.settings import DataSettings

_QUANTITY = re.compile(
    r"age|count|price|cost|salary|wage|income|amount|total|sales|score|points|weight|height|length|duration"
    r"|(?:second|minute|hour|day|week|month|year)s"
)
_CODE = {"class", "label", "group", "type", "category", "code", "id", "bin", "band", "range"}  # as in `age_group`
_FEW_VALUES, _MANY_VALUES = 10, 20
_PLAIN_CLASSES = 4  # more numbered classes than this may be a scale


def labels_in(source: Source, settings: DataSettings, roles: Roles) -> Labels:
    if settings.target is not None:
        return _labels(source, source.require(settings.target, "data.target"), settings)
    groups = [] if source.targets is None else [roles.named.get("data.groups", "")]
    target, notes = default_target(source, roles.never_targets + groups, "survival" if settings.time else settings.task)
    try:
        labels = _labels(source, target, settings)
        if labels.task == "regression" and settings.task == "auto" and source.targets is None:
            _check_meant(source, target)
    except InputError as error:
        if source.targets is not None or repr(target) not in str(error):
            raise
        raise InputError(f"{error} {advice(source, target)}") from None
    labels.notes[:0] = notes
    return labels


def labels_of(y: np.ndarray, target: str, source: Source, settings: DataSettings) -> Labels:
    """Of an array from `vector_of`. With data.time, `source` holds the times and `y` the events."""
    if y.dtype.names:
        if settings.task not in ("auto", "survival"):
            raise InputError(f"y holds events and times, which {settings.task} cannot use. Pass one value a row.")
        event, time = y.dtype.names
        return _survival(source_of(pd.DataFrame({time: y[time]})), time, spell_all(y[event]), event, settings, True)
    if _is_survival(settings):
        return _survival(source, _time_in(source, settings), spell_all(y), target, settings)
    if settings.task == "regression" or (y.dtype.kind in "iufO" and not _are_classes(target, settings)):
        cells = pd.Series(y).infer_objects()
        if settings.task == "regression" or cells.dtype.kind in "iuf":
            column = source_of(cells.to_frame(target))
            numbers = dense(column.numbers)[:, 0]
            if settings.task == "regression" or (numbers > np.floor(numbers)).any() or _is_quantity(column):
                return _regression(column, settings)
    return classes_of(y, target, settings)


def vector_of(y: Any) -> np.ndarray:
    """One value for each row, or scikit-survival's pair of an event and a time."""
    cells = np.asarray(y)
    if cells.ndim == 2 and cells.shape[1] == 1:
        cells = cells[:, 0]
    if cells.ndim != 1:
        raise InputError(f"y must hold one label for each row, but its shape is {cells.shape}.")
    if cells.dtype.names and (len(cells.dtype.names) != 2 or cells.dtype[0].kind != "b"):
        raise InputError("A structured y must have two fields: the event as a bool, and then the time.")
    return cells


def _labels(source: Source, target: str, settings: DataSettings) -> Labels:
    if _is_survival(settings):
        return _survival(source, _time_in(source, settings), source.cells(target), target, settings)
    if _are_classes(target, settings):
        return classes_in(source.cells(target), target, settings)
    column = column_alone(source, target)
    if settings.task == "regression" or _is_quantity(column):
        return _regression(column, settings)
    labels = classes_in(source.cells(target), target, settings)
    if not column.text and len(labels.classes) > _PLAIN_CLASSES and _CODE.isdisjoint(words_in(target)):
        labels.notes.append(
            f"The {len(labels.classes)} numbers in {target!r} are taken as classes. "
            "If they measure or count something, set data.task to regression."
        )
    return labels


def _is_survival(settings: DataSettings) -> bool:
    if settings.time is not None and settings.task not in ("auto", "survival"):
        raise InputError(f"data.time is for survival, but data.task is {settings.task}. Remove one of them.")
    return settings.time is not None or settings.task == "survival"


def _time_in(source: Source, settings: DataSettings) -> str:
    if settings.time is None:
        raise InputError("Survival needs each row's follow-up time. Name its column with --time, or data.time.")
    return source.require(settings.time, "data.time")


def _are_classes(target: str, settings: DataSettings) -> bool:
    """Whether the job says so."""
    is_listed = bool(settings.classes) or match([target], settings.categorical) != [-1]
    return settings.task == "classification" or (settings.task == "auto" and is_listed)


def _is_quantity(column: Source) -> bool:
    numbers = dense(column.numbers)[:, 0]
    values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    if column.text:
        return False
    if len(values) > max(counts.sum() / 2, 3):
        return True
    words = words_in(column.names[0])
    if (values % 1).any() or (any(map(_QUANTITY.fullmatch, words)) and _CODE.isdisjoint(words)):
        return len(values) > _FEW_VALUES
    # Ages and counts thin out towards their extremes; numbered classes rarely do.
    return len(values) > _MANY_VALUES and bool(column.units or counts.min() == 1 or counts.max() > 10 * counts.min())


def _check_meant(source: Source, target: str) -> None:
    """Any table ends in some column, so numbers there are no outcome if the table shows a likelier one."""
    if source.columns_named(target) & find_identifiers(source):
        raise InputError(f"The target {target!r} only names or numbers the rows.")
    if not LABEL_NAME.fullmatch(target) and (rivals := rival_labels(source, target)):
        raise InputError(
            f"The target {target!r} is continuous, and {rivals[0]!r} is named like a label. "
            f"To predict {target!r}, name it with --target."
        )


def _regression(column: Source, settings: DataSettings) -> Labels:
    [target] = column.names
    for key in ("classes", "positive"):
        if getattr(settings, key):
            raise InputError(
                f"data.{key} is for classes, but {target!r} is predicted as a number. "
                "Remove it, or set data.task to classification."
            )
    numbers, notes = outcome_in(column, target, settings)
    rows = _present(~np.isnan(numbers), f"a number in {target!r}", notes)
    values = np.unique(numbers[rows])
    if len(values) == 1:
        raise InputError(f"The target {target!r} is constant: every row has {spell(values[0])}. Name one that varies.")
    if settings.task == "auto" and len(values) <= max(rows.sum() / 2, _FEW_VALUES) and not (values % 1).any():
        notes.append(
            f"The {len(values):,} whole numbers in {target!r} are taken as a quantity, for regression. "
            "If they are classes, set data.task to classification."
        )
    codes = np.full(len(rows), -1)
    codes[rows] = quarters(numbers[rows])
    return Labels(target, codes, [], notes, "regression", numbers)


def _survival(
    source: Source, time: str, cells: np.ndarray, target: str, settings: DataSettings, is_bool: bool = False
) -> Labels:
    if settings.classes:
        raise InputError("data.classes is for classification. Remove it; data.positive names a survival study's event.")
    if time == target:
        raise InputError(f"data.time: {time!r} is the target. Name the column of events with --target.")
    times, notes = times_in(source, time, settings)
    codes = np.full(len(times), -1)
    is_timed = ~np.isnan(times)
    if is_bool:
        codes[is_timed] = cells[is_timed] == "True"
    else:
        codes[is_timed], coding = events_in(cells[is_timed], target, settings.positive)
        notes += coding
    rows = _present(codes >= 0, f"both a time in {time!r} and a value in {target!r}", notes)
    if not codes[rows].any():
        raise InputError(
            f"There are no events in {target!r}: every row is censored, so there is nothing to learn. "
            "Check the column, or name the event's value with data.positive."
        )
    if np.ptp(times[rows]) == 0:
        raise InputError(f"The time {time!r} is constant, so no event is earlier than another. Name one that varies.")
    return Labels(target, codes, [*CLASSES], notes, "survival", times, time)


def _present(rows: np.ndarray, what: str, notes: list[str]) -> np.ndarray:
    if rows.sum() < MIN_ROWS:
        raise InputError(f"{counted(int(rows.sum()), 'sample')} with {what}: at least {MIN_ROWS} are needed.")
    if not rows.all():
        notes.append(f"Left out {counted(int((~rows).sum()), 'row')} without {what}.")
    return rows
