"""Rows that follow one another in time, and resemble their neighbours in both their features and their label."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from islands.errors import InputError
from islands.io.reading import DATES
from islands.io.resemblance import (
    MOST_FEATURES,
    cells_at,
    evenly,
    label_agreement,
    measurements,
    ranked,
    usable_features,
)
from islands.io.source import Source, dense
from islands.io.spelling import MISSING
from islands.io.table import Table
from islands.io.times import Times, read_times

_TIME_NAME = re.compile(
    r"t|ts|(?:.*[\W_]|.*(?-i:[a-z](?=[A-Z])))?(?:time|date|datetime|timestamp|timestep|day|week|month|quarter|year|hour|minute|second|step"
    r"|period|epoch|tick|frame|cycle)s?(?:[\W_].*|(?-i:[A-Z][a-z]).*)?",
    re.IGNORECASE,
)
_CALENDAR = ("year", "month", "day", "hour", "minute")
_UNIX_TIMES = np.outer([3e8, 3e9], [1, 1e3, 1e6, 1e9])  # from 1979 to 2065, in seconds down to nanoseconds
_LEAST_PAIRS, _MOST_PAIRS = 40, 1000  # of neighbours
_LEAST_TIMES = 20
_MOST_TRIED = 8
_LEAST_AGREEMENT, _LEAST_CORRELATION = 0.15, 0.4
# Tables sorted by place or by chemical family pass those two. A series passes one of these as well.
_STRONG = 0.5  # the agreement times the correlation
_WIDESPREAD = 0.6  # the median feature's correlation


def with_named_order(table: Table, source: Source, rows: np.ndarray, name: str, dates: str) -> Table:
    """`dates` is data.dates."""
    source.check_numbers(source.columns_named(name))
    if name in source.traits and (read := _dates(source.traits[name], dates)) and read.doubt:
        raise InputError(
            f"data.order: in {name!r}, {read.doubt!r} may have the day or the month first. Set data.dates."
        )
    times = _times(source, name, dates)[rows]
    if np.isnan(times).any():
        cell = source.cells(name)[rows][np.isnan(times)][0]
        fault = "a missing cell" if cell in MISSING else repr(cell)
        raise InputError(f"data.order: {name!r} has {fault}. Give every row a number or a date, or leave the row out.")
    if times.min() == times.max():
        raise InputError(f"data.order: {name!r} is the same in every row, so none is later. Name another column.")
    note = f"Rows are ordered by {name!r}, and each test is on rows later than its training rows."
    return replace(table, order=np.unique(times, return_inverse=True)[1], notes=[*table.notes, note])


def with_found_order(table: Table, source: Source, rows: np.ndarray, dates: str) -> Table:
    """The time in which neighbours are most alike: a column's, or else the file's own order."""
    if len(rows) <= _LEAST_PAIRS or not len(features := measurements(table)):
        return table
    places = np.arange(len(rows))
    # A column that does about as well as the file's order is preferred, since it also says which way time runs.
    best = 0.9 * _likeness_as_filed(table, features, places)
    order, name, how = places, None, "in the file's order"
    for own, times in _candidates(table, source, rows, dates):
        # Numbers for names, such as the index of a sample from a frame, may only recall the order of a file.
        is_filed = own is None and not _dates(np.array(source.row_ids, object), dates)
        measure, favour = (_likeness_as_filed, 0.95) if is_filed else (_likeness, 1.0)
        likeness = favour * max(measure(table, features, sequence) for sequence in _sequences(table, times))
        if likeness > best:
            best, order, name, how = likeness, times, own, f"in the order of {repr(own) if own else 'their names'}"
    if not best:
        return table
    note = (
        f"The rows are a time series: {how}, they resemble their neighbours. So each test is on rows later than its "
        "training rows. data.order overrides this."
    )
    return replace(table.without(name), order=order, notes=[*table.notes, note])


def runs_on(table: Table) -> bool:
    """Whether the table has a time order in which neighbours are close even where the label changes."""
    if table.order is None:
        return False
    sequence = np.argsort(table.order, kind="stable")
    changes = evenly(np.flatnonzero(np.diff(table.labels[sequence])), _MOST_PAIRS)
    if not len(changes):
        return False
    rows = sequence[np.concatenate([changes, changes + 1, (changes + len(sequence) // 2) % len(sequence)])]
    before, after, distant = np.split(ranked(cells_at(table, rows, measurements(table))), 3)
    return bool(np.sum((before - after) ** 2) < np.sum((before - distant) ** 2) / 4)


def _dates(cells: np.ndarray, dates: str) -> Times | None:
    return read_times(cells, order=dates if dates in DATES else DATES[0])


def _times(source: Source, name: str | None, dates: str) -> np.ndarray:
    """A column, a trait or, for None, the rows' names, as numbers. NaN is neither a number nor a time."""
    if (columns := source.columns_named(name)) - source.text:
        return dense(source.numbers[:, list(columns)])[:, 0].astype(float)
    cells = np.array(source.row_ids, object) if name is None else source.cells(name)
    return read.values if (read := _dates(cells, dates)) else pd.to_numeric(cells, errors="coerce").astype(float)


def _named_times(table: Table, source: Source, dates: str) -> Iterator[tuple[str | None, np.ndarray]]:
    """What may tell the time, for each of the source's rows."""
    parts = [name for name in map(source.find, _CALENDAR) if name and name not in (table.target, table.time)]
    if len(parts) > 1:
        yield ", ".join(parts), np.polyval([_times(source, part, dates) for part in parts], 100)
    names: list[str | None] = [table.names[feature] for feature in sorted(table.reading.times)]
    names += [
        name for name in (*source.names, *source.traits) if not name[-1:].isdigit() and _TIME_NAME.fullmatch(name)
    ]
    names += [name for name, cells in source.traits.items() if _dates(cells[:_LEAST_TIMES], dates)]
    names += [] if source.row_ids is None else [None]
    first = dense(source.numbers[:1]).T
    is_unix = ((first > _UNIX_TIMES[0]) & (first < _UNIX_TIMES[1]) & (first == np.floor(first))).any(axis=1)
    names += [source.names[column] for column in np.flatnonzero(is_unix)[:1]]
    for name in list(dict.fromkeys(names))[:_MOST_TRIED]:
        yield name, _times(source, name, dates)


def _candidates(table: Table, source: Source, rows: np.ndarray, dates: str) -> Iterator[tuple[str | None, np.ndarray]]:
    """Names, and each row's rank in time. The few rows without a time come first, so that they are never tested."""
    for name, times in _named_times(table, source, dates):
        is_missing = np.isnan(times[rows])
        if name not in {table.target, table.time} - {None} and is_missing.mean() <= 0.1:
            values, order = np.unique(np.where(is_missing, -np.inf, times[rows]), return_inverse=True)
            if len(values) >= _LEAST_TIMES:
                yield name, order


def _keys(table: Table, rows: np.ndarray) -> np.ndarray:
    """(features, rows): some features, by which the table may be sorted or divided into series."""
    features = np.union1d(evenly(usable_features(table), MOST_FEATURES), [*table.levels, *table.identifiers][:20])
    return np.nan_to_num(cells_at(table, rows, features.astype(int)).T, nan=-np.inf)


def _sections(table: Table, sequence: np.ndarray) -> np.ndarray:
    """For each row, its run of the finest category by which the file is sorted. A site's rows are alike, too."""
    places, starts = evenly(np.arange(len(sequence)), _MOST_PAIRS), np.empty(0, int)
    for key in _keys(table, sequence[places]):
        changes = places[1:][key[1:] != key[:-1]]
        if len(starts) < len(changes) < len(places) / 10 and len(np.unique(key)) == len(changes) + 1:
            starts = changes
    return np.searchsorted(starts, np.argsort(sequence), side="right")


def _likeness_as_filed(table: Table, features: np.ndarray, sequence: np.ndarray) -> float:
    """As `_likeness`, for an order that may be no more than a sorting by class or by a category."""
    changes = np.count_nonzero(np.diff(table.labels[sequence]))
    is_by_class = changes < 2 * len(np.unique(table.labels))  # perhaps in two parts
    return 0.0 if is_by_class else _likeness(table, features, sequence, _sections(table, sequence))


def _sequences(table: Table, times: np.ndarray) -> Iterator[np.ndarray]:
    """The rows in time order and, for a panel, one series after another."""
    places = np.arange(len(times))
    yield places[::-1] if (np.diff(times) <= 0).all() else np.argsort(times, kind="stable")
    count = times.max() + 1
    if count > len(times) / 2:
        return
    for key in _keys(table, places):
        series, names = pd.factorize(key)
        if len(names) <= 2 * len(times) / count and len(pd.unique(series * count + times)) > 0.9 * len(times):
            yield np.lexsort((times, series))
            return


def _likeness(table: Table, features: np.ndarray, sequence: np.ndarray, sections: np.ndarray | None = None) -> float:
    """The highest correlation of a feature between neighbours; 0 if it or their labels' agreement is weak.

    What a mere sorting would explain is taken out first: the classes' and the sections' means, and a smooth trend.
    """
    places = np.arange(len(sequence) - 1)
    if table.groups is not None:  # which stay together anyway
        places = places[np.diff(table.groups[sequence]) != 0]
    if len(places) < _LEAST_PAIRS:
        return 0.0
    agreement = label_agreement(table.labels, sequence[places], sequence[places + 1])
    if agreement < max(_LEAST_AGREEMENT, 3.5 / np.sqrt(len(places))):
        return 0.0
    places = evenly(places, _MOST_PAIRS)
    rows = sequence[np.append(places, places + 1)]
    cells = cells_at(table, rows, features)
    before, after = np.split(cells, 2)
    rises, falls = (after > before).sum(axis=0), (after < before).sum(axis=0)
    wanders = 4 * np.minimum(rises, falls) > np.maximum(rises, falls) + 20  # unlike a clock, or a key of the sorting
    kinds = [table.labels[rows]] + ([] if sections is None else [sections[rows]])
    trend = np.vander(np.tile(places / len(sequence) - 0.5, 2), 4)
    design = np.column_stack([trend, *(kind[:, None] == np.unique(kind) for kind in kinds)])
    ranks = ranked(cells[:, wanders])
    before, after = np.split(ranks - design @ np.linalg.lstsq(design, ranks)[0], 2)
    correlations = 2 * np.sum(before * after, axis=0) / (np.sum(before**2 + after**2, axis=0) + 1e-6)
    best = float(correlations.max(initial=0))
    if best < max(_LEAST_CORRELATION, 5 / np.sqrt(len(places))):
        return 0.0
    return best if best * agreement >= _STRONG or np.median(correlations) >= _WIDESPREAD else 0.0
