"""Rows that nearly repeat one another, such as replicates, or copies with noise added.

Among independent rows in D dimensions, a row's next neighbour is r times as far as its m-th with a chance of
r^(-mD). A row whose neighbours' distances leap by more than that has near copies.
"""

from collections.abc import Iterator

import numpy as np

from islands.io.resemblance import cells_at, evenly, measurements, ranked, usable_features
from islands.io.table import Table

_LEAF_ROWS = 600  # a row's neighbours are sought among so many
_PASSES = 3  # over a taller table, each with other leaves
_PROBES, _PROBED_CLASSES = 100, 8
_LEAST_ROWS = 15  # of a class
_LEAST_FEATURES, _ENOUGH_FEATURES = 3, 8  # rows that are close in a few measurements may differ in all their categories
_LEAST_LEAP = 1.2
_SIGNS = {0.04: 0.6, 1e-3: 0.3, 1e-8: 0.1}  # a leap of this chance, in this share of a class's rows, shows near copies
_LEAST_FOUND = 8
_CHANCES_TO_JOIN = (
    0.01,
    0.25,
)  # once near copies are known to be there, weaker signs count: the more, the looser they are


def near_copies(table: Table, rows: np.ndarray) -> np.ndarray | None:
    """Pairs of these rows, as (2, pairs); None unless some class has many."""
    features, random, pairs = measurements(table), np.random.default_rng(0), []
    least = np.clip(len(usable_features(table)) / 4, _LEAST_FEATURES, _ENOUGH_FEATURES)
    if len(features) < least or (chance := _usual_chance(table, rows, features, random)) is None:
        return None
    chance = np.clip(100 * chance, *_CHANCES_TO_JOIN)
    for _ in range(1 if len(rows) <= _LEAF_ROWS else _PASSES):
        for leaf in _leaves(table, rows, features, random):
            pairs.append(leaf[_close_pairs(cells_at(table, leaf, features), chance)])
    return np.hstack(pairs)


def _usual_chance(table: Table, rows: np.ndarray, features: np.ndarray, random: np.random.Generator) -> float | None:
    """Of the leaps that show near copies, if there are any.

    Each class is probed apart, the smallest first, so that a class that is merely compact does not count.
    """
    counts = np.bincount(table.labels[rows])
    by_size = np.argsort(counts, kind="stable")
    for label in by_size[counts[by_size] >= _LEAST_ROWS][:_PROBED_CLASSES]:
        leaf = next(_leaves(table, rows[table.labels[rows] == label], features, random))
        cells = cells_at(table, leaf, features)
        if len(features) < _ENOUGH_FEATURES:  # a few rounded measurements are often equal by chance
            cells = np.unique(cells, axis=0)
        if len(cells) < _LEAST_ROWS:
            continue
        probes = evenly(np.arange(len(cells)), _PROBES)
        chances = _leaps(cells, probes)[2].min(axis=1)
        for chance, share in _SIGNS.items():
            if len(found := chances[chances < chance]) >= max(share * len(probes), _LEAST_FOUND):
                return float(np.median(found))
    return None


def _leaves(table: Table, rows: np.ndarray, features: np.ndarray, random: np.random.Generator) -> Iterator[np.ndarray]:
    """The rows, halved again and again at the median of a random feature, which seldom parts two that are close."""
    if len(rows) <= _LEAF_ROWS:
        yield rows
        return
    middle = len(rows) // 2
    rows = rows[np.argsort(cells_at(table, rows, random.choice(features, 1))[:, 0], kind="stable")]
    yield from _leaves(table, rows[:middle], features, random)
    yield from _leaves(table, rows[middle:], features, random)


def _leaps(cells: np.ndarray, probes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each probe: its squared distances to all rows, and the leap after each of the nearest, with its chance."""
    points = ranked(cells)
    lengths = np.sum(points**2, axis=1)
    step = 2 / np.median(1 + np.count_nonzero(np.diff(np.sort(points, axis=0), axis=0), axis=0))
    squares = lengths[probes, None] + lengths - 2 * points[probes] @ points.T
    squares = (squares + step**2).astype(np.float32)  # rounding hides a distance of less than a step
    squares[np.arange(len(probes)), probes] = np.inf
    ordered, quarter = np.sort(squares, axis=1), len(cells) // 4
    logs = np.log(ordered[:, :quarter]) / 2
    doubling = np.median(np.log(ordered[:, 2 * quarter - 1]) / 2 - logs[:, -1])  # twice the rows lie so much farther
    dimensions, leaps = min(np.log(2) / max(doubling, 1e-6), cells.shape[1]), np.diff(logs, axis=1)
    return squares, leaps, np.exp(-np.arange(1, quarter) * dimensions * leaps * (leaps > np.log(_LEAST_LEAP)))


def _close_pairs(cells: np.ndarray, chance: float) -> np.ndarray:
    """(2, pairs): each row, with those that lie before the greatest of its unlikely leaps."""
    squares, leaps, chances = _leaps(cells, np.arange(len(cells)))
    is_unlikely = chances < chance
    reach = np.sort(squares, axis=1)[np.arange(len(cells)), np.argmax(leaps * is_unlikely, axis=1)]
    return np.array(np.nonzero((squares <= reach[:, None]) & is_unlikely.any(axis=1, keepdims=True)))
