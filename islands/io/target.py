"""Which column is the label, and the classes that it holds."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from islands.errors import InputError, suggest
from islands.io.limits import MAX_CLASSES, MIN_ROWS
from islands.io.missing_codes import is_code
from islands.io.numerals import Kind, read_words
from islands.io.positive import default_positive
from islands.io.small_classes import too_small
from islands.io.source import Source
from islands.io.spelling import MISSING, categorise, counted, listing, match, merge_note
from islands.settings import DataSettings

LABEL_NAME = re.compile(r"class(es)?|labels?|targets?|outcome|diagnosis|y", re.IGNORECASE)


@dataclass
class Labels:
    target: str
    codes: np.ndarray  # (rows of the source,), indices into classes; -1 for a row that is left out
    classes: list[str]
    notes: list[str] = field(default_factory=list)


def labels_in(source: Source, settings: DataSettings, groups: str | None) -> Labels:
    if settings.target is None:
        target, notes = default_target(source, groups)
    else:
        target, notes = source.require(settings.target, "data.target"), []
    cells = source.cells(target)
    codes, classes, merged = categorise(cells, missing_labels(cells, settings))
    values, _ = read_words(classes)
    if not np.isnan(values).any():
        order = np.argsort(values, kind="stable")
        codes, classes = _renumbered(codes, order, len(classes)), [classes[index] for index in order]
    notes += merge_note(target, merged)
    if markers := sorted(set(cells[codes < 0]) - {"", "?"}):
        notes.append(
            f"{listing(markers)} in {target!r} is read as no label; if it is a class, list it in data.classes."
        )
    try:
        return _checked(Labels(target, codes, classes, notes), settings)
    except InputError as error:
        if settings.target is not None or source.targets is not None:
            raise
        raise InputError(f"{error} {_advice(source, target)}") from None


def labels_of(y: Any, settings: DataSettings) -> Labels:
    """The classes of an array in memory, in the order of `np.unique`."""
    cells = np.asarray(y)
    if cells.ndim == 2 and cells.shape[1] == 1:
        cells = cells[:, 0]
    if cells.ndim != 1:
        raise InputError(f"y must hold one label for each row, but its shape is {cells.shape}.")
    present = ~pd.isna(cells)
    try:
        classes, found = np.unique(cells[present], return_inverse=True)
    except TypeError:
        raise InputError("y mixes labels of different types. Make them all text or all numbers.") from None
    codes = np.full(len(cells), -1)
    codes[present] = found
    name = getattr(y, "name", None)
    target = settings.target or ("y" if name is None else str(name))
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
    if settings.positive is not None:
        return _class_index(labels, settings.positive, "data.positive")
    counts = np.bincount(labels.codes[labels.codes >= 0])
    kept = np.flatnonzero(~too_small(labels.classes, counts, settings))
    return int(kept[default_positive([labels.classes[at] for at in kept], counts[kept])])


def default_target(
    source: Source, groups: str | None, remedy: str = "Name the label with --target"
) -> tuple[str, list[str]]:
    if source.targets is None:
        target = source.names[-1]
        notes = [f"The target is {target!r}, the last column; --target names another."]
        if not LABEL_NAME.fullmatch(target) and (rivals := list(filter(LABEL_NAME.fullmatch, source.names))):
            notes.append(f"Going by its name, {rivals[0]!r} may be the label; it is used as a feature.")
        return target, notes
    offered = [name for name in source.targets if name != groups]
    if not offered:
        raise InputError("The file holds no labels. Give a CLS file or a sample sheet with --labels.")
    if len(offered) == 1:
        return offered[0], []
    candidates = _candidates(source, offered)
    if len(candidates) == 1:
        [target] = candidates
        return target, [f"The target is {target!r}, the only label that comes with the data."]
    if not candidates:
        raise InputError(
            f"None of {listing(offered, 12)} divides the samples into classes. Give the labels with --labels."
        )
    raise InputError(f"{remedy}. The candidates are: {listing(candidates.values(), 20, False)}.")


def _candidates(source: Source, names: list[str]) -> dict[str, str]:
    """Those of `names` that could be a label, each with a glimpse of its classes."""
    levels = {name: categorise(source.cells(name))[1] for name in names}
    most = max(2, min(source.rows // 2, 50))
    return {name: f"{name!r} ({listing(own, 3, False)})" for name, own in levels.items() if 2 <= len(own) <= most}


def _advice(source: Source, target: str) -> str:
    names = [name for name in dict.fromkeys(source.names[:50] + source.names[-50:]) if name != target]
    worded = [name for name in names if source.names.index(name) in source.text]
    names.sort(key=lambda name: (not LABEL_NAME.fullmatch(name), name not in worded))
    candidates = list(_candidates(source, names))
    return (
        "It was taken because it is the last column: name another with --target"
        + (f", such as {listing(candidates, 3)}" if candidates else "")
        + ". If the samples are in columns, give their labels with --labels."
    )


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
    declared = bool(settings.classes) or match([target], settings.categorical) != [-1]
    if not declared and _is_continuous(classes, counts):
        raise InputError(
            f"The target {target!r} is continuous: it has {len(classes):,} different numbers in {rows:,} rows, and "
            "only classes can be predicted. Cut it into ranges, or list it in data.categorical if they are classes."
        )
    if len(classes) > min(MAX_CLASSES, max(rows / 2, 3)):
        raise InputError(
            f"The target {target!r} has {len(classes):,} different values in {rows:,} rows, too many to be classes "
            f"(at most one for every two rows, and {MAX_CLASSES:,} in all)."
        )
    return labels


def _is_continuous(classes: list[str], counts: np.ndarray) -> bool:
    values, _ = read_words(classes)
    if np.isnan(values).mean() > 0.1:
        return False
    if len(classes) > max(counts.sum() / 2, 3):
        return True
    if (values > np.floor(values)).any():
        return len(classes) > 10
    # Ages and counts thin out towards their extremes; numbered classes rarely do.
    return len(classes) > 20 and (counts.min() == 1 or counts.max() > 10 * counts.min())
