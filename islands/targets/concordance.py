"""Harrell's concordance, in n log n steps."""

import numpy as np

from islands.compiled.jit import kernel
from islands.targets.scores import Figure


@kernel
def _earlier_and_higher(turns: np.ndarray, ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For rows in the order of their turns: the weight of the rows of earlier turns that rank higher. A tie is half.

    A Fenwick tree holds the weight at each rank so far.
    """
    tree, tied = np.zeros(len(ranks) + 1), np.zeros(len(ranks))
    found, added, total = np.empty(len(ranks)), 0, 0.0
    for row in range(len(ranks)):
        while turns[added] < turns[row]:
            node = ranks[added] + 1
            while node < len(tree):
                tree[node] += weights[added]
                node += node & -node
            tied[ranks[added]] += weights[added]
            total, added = total + weights[added], added + 1
        node, lower = ranks[row], 0.0
        while node > 0:
            lower += tree[node]
            node -= node & -node
        found[row] = total - lower - tied[ranks[row]] / 2
    return found


def _pairs(turns: np.ndarray, risks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(2, rows): the weight of the earlier rows that have a higher risk, and of all earlier rows."""
    order, ranks = np.argsort(turns, kind="stable"), np.unique(risks, return_inverse=True)[1]
    turns, weights, found = turns[order], weights[order], np.empty((2, len(turns)))
    found[0, order] = _earlier_and_higher(turns, ranks[order], weights)
    found[1, order] = np.append(0, np.cumsum(weights))[np.searchsorted(turns, turns)]
    return found


def concordance(slots: np.ndarray, events: np.ndarray, risks: np.ndarray, weights: np.ndarray) -> Figure:
    """Of the pairs whose first event is known, the share in which that row has the higher risk.

    `slots` rank the times. A row that is censored at the time of an event has outlived it.
    """
    turns = 2 * slots - events
    as_later, as_earlier = _pairs(turns, risks, weights * events), events * _pairs(-turns, -risks, weights)
    right, pairs = as_later @ weights
    if pairs <= 0:
        return Figure(np.nan, np.zeros(len(slots)), 1)
    own_right, own_pairs = (as_later + as_earlier) * weights / pairs
    return Figure(right / pairs, own_right - right / pairs * own_pairs, float(own_pairs @ own_pairs) / 2)
