"""Extremely randomised trees (Geurts and others 2006), grown only for their importances.

A node is a run of row numbers, kept in order of class so that a split's classes are counted without branching.
"""

import numpy as np

from islands.compiled.jit import inline, kernel
from islands.compiled.randomness import below, uniform


@inline
def _gain(values: np.ndarray, cut: float, node: np.ndarray, counts: np.ndarray, class_weights: np.ndarray) -> float:
    """The fall in weighted Gini impurity from splitting a node at `cut`; negative if one side is empty."""
    ours = theirs = ours_squared = theirs_squared = squared = 0.0
    start = 0
    for label in range(len(counts)):
        count = 0
        for place in range(start, start + counts[label]):
            count += values[node[np.uint64(place)]] <= cut
        start += counts[label]
        left, right = count * class_weights[label], (counts[label] - count) * class_weights[label]
        ours, theirs, squared = ours + left, theirs + right, squared + (left + right) ** 2
        ours_squared, theirs_squared = ours_squared + left**2, theirs_squared + right**2
    if ours == 0 or theirs == 0:
        return -1.0
    return max(0.0, ours_squared / ours + theirs_squared / theirs - squared / (ours + theirs))


@inline
def _numeric_gain(values: np.ndarray, cut: float, node: np.ndarray, outcome: np.ndarray, weights: np.ndarray) -> float:
    """As `_gain`, in the weighted squared error of an outcome that is a number."""
    ours = total = ours_sum = total_sum = 0.0
    for row in node:
        weight = weights[row]
        own = weight * (values[row] <= cut)
        ours, ours_sum = ours + own, ours_sum + own * outcome[row]
        total, total_sum = total + weight, total_sum + weight * outcome[row]
    if ours == 0 or ours == total:
        return -1.0
    return (ours_sum - total_sum * ours / total) ** 2 * total / (ours * (total - ours))


@inline
def _random_cut(values: np.ndarray, node: np.ndarray, random: np.ndarray) -> np.float32:
    """A point between two different values of the node, if it has two."""
    one = other = values[node[below(random, len(node))]]
    place = below(random, len(node))
    for _ in range(len(node)):
        other = values[node[place]]
        if other != one:
            break
        place = place + 1 if place + 1 < len(node) else 0
    return np.float32(one + uniform(random) * (other - one))


@inline
def _partition(values: np.ndarray, cut: float, node: np.ndarray, spare: np.ndarray) -> int:
    kept = moved = 0
    for row in node:
        node[kept] = spare[moved] = row
        stays = int(values[row] <= cut)
        kept, moved = kept + stays, moved + 1 - stays
    for place in range(moved):
        node[kept + place] = spare[place]
    return kept


@kernel
def importances(
    x: np.ndarray,
    columns: np.ndarray,
    labels: np.ndarray,
    class_weights: np.ndarray,
    outcome: np.ndarray,
    samples: np.ndarray,
    tries: int,
    random: np.ndarray,
) -> np.ndarray:
    """Of these columns of x (columns, rows). Each row of `samples` is a tree's root; a node tries `tries` splits.

    With an `outcome` of numbers, the splits predict it, and the classes are its bands.
    """
    size, weights = samples.shape[1], class_weights[labels]
    found, counts = np.zeros(len(columns)), np.empty(len(class_weights), np.int64)
    spare, ends = np.empty(size, samples.dtype), np.empty(size + 1, np.int64)
    for rows in samples:
        start, depth, ends[0] = 0, 0, size
        while depth >= 0:
            node, best, best_column, best_cut = rows[start : ends[depth]], -0.5, -1, np.float32(0)
            if len(node) >= 4 + size // 100 and labels[node[0]] != labels[node[-1]]:
                counts[:] = 0
                for row in node:
                    counts[labels[row]] += 1
                for _ in range(tries):
                    column = below(random, len(columns))
                    cut = _random_cut(x[columns[column]], node, random)
                    if len(outcome):
                        gain = _numeric_gain(x[columns[column]], cut, node, outcome, weights)
                    else:
                        gain = _gain(x[columns[column]], cut, node, counts, class_weights)
                    if gain > best:
                        best, best_column, best_cut = gain, column, cut
            if best_column < 0:
                start, depth = ends[depth], depth - 1
            else:
                found[best_column] += best
                depth += 1
                ends[depth] = start + _partition(x[columns[best_column]], best_cut, node, spare)
    return found
