"""Classes with too few rows to learn. Balanced scores count every class alike, so one such row would outweigh many."""

from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from islands.io.spelling import listing, match
from islands.io.table import Table
from islands.settings import DataSettings

FEW_ROWS = 5  # with fewer, some of the usual five folds test none of the class
SMALL_SHARE = 0.2  # of the mean class; where all classes have few rows, they are what the study is about
SLIPS = 10  # a label that is spelt nearly like another is taken for a slip if it has fewer rows than this,
ROWS_PER_SLIP = 50  # and the other has so many rows for each of them


def too_small(classes: list[str], counts: np.ndarray, settings: DataSettings) -> np.ndarray:
    """A mask of the classes. The two largest always stay, and so do those that the job names."""
    if settings.min_class_size == "auto":
        small = (counts == 1) | (counts < min(FEW_ROWS, SMALL_SHARE * counts.mean()))
        for at in np.flatnonzero(~small & (counts < SLIPS)):
            larger = [classes[other].casefold() for other in np.flatnonzero(counts >= ROWS_PER_SLIP * counts[at])]
            small[at] = bool(get_close_matches(classes[at].casefold(), larger, 1, 0.75))
    else:
        small = counts < settings.min_class_size
    named = match(filter(None, [*settings.classes, settings.positive]), classes)
    return small & (counts < np.sort(counts)[-2]) & ~np.isin(np.arange(len(classes)), named)


def small_classes(table: Table, settings: DataSettings) -> np.ndarray:
    if table.task != "classification":
        return np.zeros(len(table.classes), bool)
    return too_small(table.classes, np.bincount(table.labels), settings)


def learnable(table: Table, settings: DataSettings) -> Table:
    """The table without the rows of the classes that are too small."""
    small = small_classes(table, settings)
    if not small.any():
        return table
    part, renumbered = table.of_rows(np.flatnonzero(~small[table.labels])), np.cumsum(~small) - 1
    return replace(
        part,
        labels=renumbered[part.labels],
        classes=[name for name, is_small in zip(table.classes, small, strict=True) if not is_small],
        positive=int(renumbered[table.positive]),
    )


def small_class_notes(table: Table, settings: DataSettings, lines: np.ndarray | None, kept: np.ndarray) -> list[str]:
    """`lines` are where the source's rows stand in their file, and `kept` is the mask of those that the table has."""
    places, parts = np.flatnonzero(kept) + 1 if lines is None else lines[kept], []
    for label in np.flatnonzero(small_classes(table, settings)):
        rows = np.flatnonzero(table.labels == label)
        names = (str(places[row]) + (f" ({table.row_ids[row]})" if table.row_ids else "") for row in rows)
        parts.append(f"{table.classes[label]!r} in row {listing(names, SLIPS, quoted=False)}")
    if not parts:
        return []
    return [
        f"Left out of the search and the scores, as a class with too few rows to learn: {'; '.join(parts)}"
        + (", counting the samples from 1" if lines is None else " of the file")
        + ". Correct any label that is mistyped; data.min_class_size: 1 keeps every class."
    ]
