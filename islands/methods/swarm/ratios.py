"""Signal-to-noise ratios: the graph's node weights, and the cut to the best genes."""

import math

import numpy as np

from islands.compiled.jit import inline, kernel
from islands.prepare.problem import Columns, Problem, stored_cells

_LEAST_NOISE = 0.1  # in standard deviations of the column, so that a perfect split has a finite ratio


@inline
def _deviation(count: float, total: float, squares: float) -> float:
    return math.sqrt(max(squares - total * total / count, 0.0) / max(count - 1, 1))


@kernel
def signed_ratios(columns: Columns, labels: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """(columns, classes): (m1 - m2) / (s1 + s2) of each class against the rest. `counts` has each class's rows."""
    ratios, sparse = np.zeros((len(columns.starts) - 1, len(counts)), np.float32), len(columns.blanks) > 0
    sums, squares = np.zeros(len(counts)), np.zeros(len(counts))
    for column in range(len(ratios)):
        start, origin = columns.starts[column], columns.blanks[column] if sparse else 0.0
        sums[:] = squares[:] = all_sums = all_squares = 0.0
        cells = stored_cells(columns, column, len(labels))
        for cell in range(len(cells)):
            label, value = labels[columns.rows[start + cell] if sparse else cell], cells[cell] - origin
            sums[label] += value
            squares[label] += value * value
            all_sums, all_squares = all_sums + value, all_squares + value * value
        for label, inside in enumerate(counts):
            outside, rest = len(labels) - inside, all_sums - sums[label]
            if inside and outside:
                noise = _deviation(inside, sums[label], squares[label])
                noise += _deviation(outside, rest, all_squares - squares[label])
                ratios[column, label] = (sums[label] / inside - rest / outside) / max(noise, _LEAST_NOISE)
    return ratios


def feature_ratios(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """The column that stands for each feature, which for a text feature is its best level's, and its signed ratios."""
    counts, firsts = np.bincount(problem.adjusted.labels), problem.columns.of_feature[:-1]
    ratios = signed_ratios(problem.columns, problem.adjusted.labels, counts)[:, counts > 0]
    owners = np.repeat(np.arange(len(firsts)), np.diff(problem.columns.of_feature))
    columns = np.lexsort((-node_weights(ratios), owners))[firsts]
    return columns, ratios[columns]


def node_weights(ratios: np.ndarray) -> np.ndarray:
    return np.abs(ratios).mean(axis=1)


def best_first(ratios: np.ndarray) -> np.ndarray:
    """An order in which the classes take turns to name the gene that is most raised in them."""
    turns = np.argsort(-ratios, axis=0, kind="stable").ravel()
    return turns[np.sort(np.unique(turns, return_index=True)[1])]
