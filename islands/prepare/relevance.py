"""Relevance: how much each feature says about the outcome, alone and together with others."""

import numpy as np

from islands.compiled.jit import kernel
from islands.compiled.randomness import stream
from islands.parallel import halting
from islands.parallel.plans import Plan, call
from islands.prepare.problem import Columns, Problem, columns_of, gather, stored_cells
from islands.prepare.sampling import mixed_rows
from islands.prepare.trees import importances
from islands.targets.numeric import Numeric
from islands.targets.target import Target

_TREE_CELLS = 8_000_000  # the trees see at most so many cells
_TREE_ROWS = 600  # drawn for each tree
_FOREST_WORK = 2e6  # trees x rows x splits tried at a node
_LAST_FOREST = 15  # columns


@kernel
def explained(columns: Columns, labels: np.ndarray, weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The share of each column's variance that lies between the classes, or that goes with any centred `values`."""
    sparse, sizes, spread = len(columns.blanks) > 0, np.zeros(labels.max() + 1), 0.0
    for row, label in enumerate(labels):
        sizes[label] += weights[row]
        spread += weights[row] * values[row] ** 2 if len(values) else 0.0
    shares, sums, weight = np.zeros(len(columns.starts) - 1), np.zeros(len(sizes)), sizes.sum()
    for column in range(len(shares)):
        start, cells = columns.starts[column], stored_cells(columns, column, len(labels))
        origin = columns.blanks[column] if sparse else cells[0]
        sums[:] = squares = product = 0.0
        for cell in range(len(cells)):
            row, value = columns.rows[start + cell] if sparse else cell, cells[cell] - origin
            sums[labels[row]] += weights[row] * value
            squares += weights[row] * value * value
            product += weights[row] * value * values[row] if len(values) else 0.0
        common, between = sums.sum() ** 2 / weight, 0.0
        for label in range(len(sizes)):
            between += sums[label] ** 2 / sizes[label] if sizes[label] else 0.0
        part = product**2 / max(spread, 1e-300) if len(values) else max(between - common, 0.0)
        shares[column] = part / (squares - common) if squares > common else np.nan
    return shares


def _numbers(target: Target, weights: np.ndarray) -> np.ndarray:
    """The centred values of a target that has no real classes, or else none."""
    if not isinstance(target, Numeric):
        return np.empty(0)
    return target.values[:, 0] - np.average(target.values[:, 0], weights=weights)


def f_test(columns: Columns, target: Target, weights: np.ndarray) -> np.ndarray:
    """Each feature's best column's explained share; NaN for a constant feature."""
    shares = explained(columns, target.labels, weights, _numbers(target, weights))
    return np.fmax.reduceat(shares, columns.of_feature[:-1])


def _tree_importance(problem: Problem, features: np.ndarray, seed: int) -> np.ndarray:
    """Importance in random trees, summed over forests that each keep the better half, so that interactions stand out.

    `features` come best first; on a large table the last are left out, and get 0.
    """
    columns, target = problem.columns, problem.adjusted
    rows = min(len(target), max(2000, _TREE_CELLS // (2 * len(features))), 20_000)
    # Each tree draws a rare class as often as the first rows have it.
    labels, values = target.labels[:rows], _numbers(target, target.weights)[:rows]
    class_weights = target.classes.weights * target.sampling_weights(slice(mixed_rows(target.counts)))
    by_class = np.argsort(labels, kind="stable").astype(np.uint32)
    ends = np.cumsum((target.sample(slice(rows)).weights / class_weights[labels])[by_class])
    wanted, firsts = columns_of(columns, features)
    x = gather(columns, wanted[: _TREE_CELLS // rows], 0, rows)
    scores, kept, sample = np.zeros(len(wanted)), np.arange(len(x)), min(rows, _TREE_ROWS)
    generator, random = np.random.default_rng(seed), stream(seed)
    while True:
        halting.check()
        tries = max(2, round(1.5 * len(kept) ** 0.5))
        trees = int(np.clip(_FOREST_WORK / (sample * tries), 30, 500))
        samples = by_class[np.searchsorted(ends, np.sort(generator.random((trees, sample))) * ends[-1])]
        found = importances(x, kept, labels, class_weights, values, samples, tries, random)
        scores[kept] += found / max(found.sum(), 1e-300)
        if len(kept) <= _LAST_FOREST:
            return np.add.reduceat(scores, firsts)
        kept = np.sort(kept[np.argsort(-scores[kept], kind="stable")][: max(_LAST_FOREST, len(kept) // 2)])


def with_trees(problem: Problem, features: np.ndarray, seed: int) -> Plan[np.ndarray]:
    """Every feature's relevance, from 0 to 1, for a problem whose own is still the F-test.

    It is 0 outside `features`, which must not be constant.
    """
    alone = problem.relevance
    features, relevance = features[np.argsort(-alone[features], kind="stable")], np.zeros(len(alone))
    if len(features):
        together = np.sqrt((yield from call(_tree_importance, problem, features, seed)))
        for share, scores in ((0.15, alone[features]), (0.85, together)):
            relevance[features] += share * scores / max(scores.max(), 1e-12)
    return relevance
