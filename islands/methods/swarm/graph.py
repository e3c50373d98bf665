"""The graph objective: a subset's mean node weight (relevance) and mean edge weight (dissimilarity)."""

import math

import numpy as np

from islands.compiled.jit import inline, kernel
from islands.methods.swarm.archive import FIRST, LOSS, SECOND
from islands.methods.swarm.particles import Pool
from islands.prepare.problem import Problem, gather
from islands.search.epoch import State
from islands.search.objective import Objective
from islands.search.space import Prices
from islands.search.subsets import costs

_MOST_ROWS = 1000  # for correlations, whose error is then about 0.03
_MOST_POOLED = 256  # by the referee, unless one subset has more
# Modelled work.
_CELL_WORK = 80
_PAIR_WORK = 30
_SUBSET_WORK = 300_000


@inline
def _merit(size: int, relevance: float, overlap: float) -> float:
    """About the ratio of the features' sum. The part of their overlap that the classes cause does not count."""
    within = max(overlap - (1 - overlap) * relevance**2, 0.0)
    return relevance * math.sqrt(size / (1 + (size - 1) * within))


@kernel
def score(subsets: np.ndarray, slots: np.ndarray, nodes: np.ndarray, edges: np.ndarray, widest: float) -> np.ndarray:
    """(subsets, 3): relevance, dissimilarity and loss. `edges` is for the pool alone, and at most `widest`."""
    scores, places = np.empty((len(subsets), 3)), np.empty(subsets.shape[1], np.uint32)
    for index in range(len(subsets)):
        size, relevance, apart = 0, 0.0, 0.0
        while size < len(places) and subsets[index, size] >= 0:
            relevance += nodes[subsets[index, size]]
            places[size], row = slots[subsets[index, size]], 0.0
            for earlier in range(size):
                row += edges[places[size], places[earlier]]
            size, apart = size + 1, apart + row
        relevance, apart = relevance / size, apart / (size * (size - 1) / 2) if size > 1 else 1.0
        merit = _merit(size, relevance, 1 - apart / widest)
        scores[index, FIRST], scores[index, SECOND], scores[index, LOSS] = relevance, apart, 1 / (1 + merit)
    return scores


@kernel
def _unit_rows(cells: np.ndarray) -> np.ndarray:
    """Each row centred, and of length 1."""
    x: np.ndarray = np.empty(cells.shape)
    for row in range(len(x)):
        total = squares = 0.0
        for cell in cells[row]:
            total, squares = total + cell, squares + np.float64(cell) ** 2
        mean = total / x.shape[1]
        scale = 1 / math.sqrt(max(squares - total * mean, 1e-9))
        for place in range(x.shape[1]):
            x[row, place] = (cells[row, place] - mean) * scale
    return x


@kernel
def _edges(correlations: np.ndarray, signed: bool) -> np.ndarray:
    """Rounding hides the order of BLAS's sums, which depends on what else is in the pool."""
    edges = np.empty(correlations.shape, np.float32)
    for row in range(len(edges)):
        for column in range(len(edges)):
            r = np.float32(correlations[row, column])
            edges[row, column] = np.float32(1) - (r if signed else abs(r))
    return edges


class Graph(Objective):
    """Edge weights exist only for the features in focus. With `prices`, the two objectives are low cost and loss."""

    def __init__(self, problem: Problem, prepared: State, signed: bool, prices: Prices | None = None) -> None:
        self.problem, self.nodes, self.columns, self.signed = problem, prepared["nodes"], prepared["columns"], signed
        self.rows, self.prices = min(len(problem.target), _MOST_ROWS), prices

    def focus(self, features: np.ndarray) -> Pool:
        x = _unit_rows(gather(self.problem.columns, self.columns[features], 0, self.rows))
        self._edges = _edges(x @ x.T.copy(), self.signed)  # without the copy, NumPy mirrors a triangle, and slowly
        self._slots = np.full(len(self.nodes), -1, np.int32)
        self._slots[features] = np.arange(len(features))
        self.work += x.size * (_CELL_WORK + len(features)) + self._edges.size * _PAIR_WORK
        return Pool(features, self._slots, features[np.argsort(-self.nodes[features], kind="stable")])

    def scores(self, subsets: np.ndarray) -> np.ndarray:
        """Of subsets of the features in focus."""
        self.evaluations += len(subsets) * self.rows / len(self.problem.target)
        scores = score(subsets, self._slots, self.nodes, self._edges, 1.0 + self.signed)
        if self.prices:
            scores[:, FIRST], scores[:, SECOND] = -costs(self.prices, subsets), -scores[:, LOSS]
        return scores

    def scores_anywhere(self, subsets: np.ndarray) -> np.ndarray:
        features = np.unique(subsets[subsets >= 0])
        if len(features) > max(_MOST_POOLED, 2 * subsets.shape[1]):
            return np.concatenate([self.scores_anywhere(half) for half in np.array_split(subsets, 2)])
        self.focus(features)
        return self.scores(subsets)

    def __call__(self, subsets: np.ndarray) -> np.ndarray:
        self.work += len(subsets) * _SUBSET_WORK
        return self.scores_anywhere(subsets)[:, LOSS]
