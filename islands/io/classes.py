"""The classes that a target holds."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from islands.errors import InputError, suggest
from islands.io.limits import MAX_CLASSES, MAX_ROWS_TIMES_CLASSES, MIN_ROWS
from islands.io.missing_codes import is_code
from islands.io.numerals import Kind, read_words
from islands.io.positive import default_positive
from islands.io.small_classes import too_small
from islands.io.spelling import MISSING, categorise, counted, listing, match, merge_note
from islands.settings import DataSettings


@dataclass
class Labels:
    target: str
    codes: np.ndarray  # (rows of the source,), indices into classes; -1 for a row that is left out
    classes: list[str]
    notes: list[str] = field(default_factory=list)
    task: str = "classification"
    outcome: np.ndarray | None = None  # (rows of the source,), as in Table
    time: str | None = None


def classes_in(cells: np.ndarray, target: str, settings: DataSettings) -> Labels:
    codes, classes, merged = categorise(cells, missing_labels(cells, settings))
    values, _ = read_words(classes)
    if not np.isnan(values).any():
        order = np.argsort(values, kind="stable")
        codes, classes = _renumbered(codes, order, len(classes)), [classes[index] for index in order]
    notes = merge_note(target, merged)
    if markers := sorted(set(cells[codes < 0]) - {"", "?"}):
        notes.append(
            f"{listing(markers)} in {target!r} is read as no label; if it is a class, list it in data.classes."
        )
    return _checked(Labels(target, codes, classes, notes), settings)


def classes_of(cells: np.ndarray, target: str, settings: DataSettings) -> Labels:
    """The classes of an array in memory, in the order of `np.unique`."""
    present = ~pd.isna(cells)
    try:
        classes, found = np.unique(cells[present], return_inverse=True)
    except TypeError:
        raise InputError("y mixes labels of different types. Make them all text or all numbers.") from None
    codes = np.full(len(cells), -1)
    codes[present] = found
    return _checked(Labels(target, codes, [str(label) for label in classes]), settings)


def missing_labels(cells: np.ndarray, settings: DataSettings) -> frozenset[str]:
    """Among a few numbered classes, words such as `unknown` and codes such as -999 are no label either."""
    words = pd.unique(cells)
    values, kinds = read_words(words.tolist())
    is_gap = (kinds <= Kind.GAP) & np.array([word.casefold() != "none" for word in words], bool)
    is_gap |= is_code(values) & ((values <= -9) | (values >= 999)) & settings.missing_codes
    are_numbered = np.count_nonzero(~is_gap) > 1 and (abs(values[~is_gap]) < 9).all()
    return MISSING.union(words[is_gap] if are_numbered else []) - {*settings.classes, settings.positive} | {""}


def positive_class(labels: Labels, settings: DataSettings) -> int:
    """The class that the job names, or else one that is large enough to learn."""
    if labels.task != "classification":
        return int(labels.task == "survival")
    if settings.positive is not None:
        return _class_index(labels, settings.positive, "data.positive")
    counts = np.bincount(labels.codes[labels.codes >= 0])
    kept = np.flatnonzero(~too_small(labels.classes, counts, settings))
    return int(kept[default_positive([labels.classes[at] for at in kept], counts[kept])])


def _class_index(labels: Labels, name: str, key: str) -> int:
    [index] = match([name], labels.classes)
    if index < 0:
        raise InputError(f"{key}: {labels.target!r} has no class {name!r}. {suggest(name, labels.classes)}")
    return index


def _renumbered(codes: np.ndarray, kept: Any, classes: int) -> np.ndarray:
    """Codes as positions in `kept`; -1 for the rest."""
    position = np.full(classes + 1, -1)
    position[kept] = np.arange(len(kept))
    return position[codes]


def _checked(labels: Labels, settings: DataSettings) -> Labels:
    """The labels of the wanted classes, if they can be learnt."""
    if unlabelled := int((labels.codes < 0).sum()):
        labels.notes.append(f"Left out {counted(unlabelled, 'row')} without a label.")
    if settings.classes:
        kept = sorted({_class_index(labels, name, "data.classes") for name in settings.classes})
        labels.codes = _renumbered(labels.codes, kept, len(labels.classes))
        labels.classes = [labels.classes[index] for index in kept]
        if others := int((labels.codes < 0).sum()) - unlabelled:
            labels.notes.append(f"Left out {counted(others, 'row')} of classes that data.classes does not name.")
    counts = np.bincount(labels.codes[labels.codes >= 0])
    target, classes, rows = labels.target, labels.classes, int(counts.sum())
    if rows < MIN_ROWS:
        raise InputError(f"{counted(rows, 'sample')} with a class in {target!r}: at least {MIN_ROWS} are needed.")
    if len(classes) == 1:
        raise InputError(
            f"The target {target!r} has only one class, {classes[0]!r}; two or more are needed. "
            + " ".join(note for note in labels.notes if "data.classes" in note)
        )
    if len(classes) > min(MAX_CLASSES, max(rows / 2, 3)):
        raise InputError(
            f"The target {target!r} has {len(classes):,} different values in {rows:,} rows, too many to be classes "
            f"(at most one for every two rows, and {MAX_CLASSES:,} in all)."
        )
    if rows * len(classes) > MAX_ROWS_TIMES_CLASSES:
        raise InputError(
            f"The target {target!r} has {len(classes):,} classes in {rows:,} rows, and the limit for rows times "
            f"classes is {MAX_ROWS_TIMES_CLASSES:,}. Take a sample of {MAX_ROWS_TIMES_CLASSES // len(classes):,} rows, "
            "or name fewer classes in data.classes."
        )
    return labels
