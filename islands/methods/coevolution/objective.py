"""The rough objective, as a search and as the referee see it."""

import numpy as np

from islands.methods.coevolution.counting import Decisions, score
from islands.methods.coevolution.neighbourhood import scoring_work, walk
from islands.search.objective import Objective
from islands.search.space import Space

_CALL_WORK = 1e6  # Python's part


class Shortfall(Objective):
    """The lost rows of a sample, each counted by its block's impurity. It is 0 where no row is lost, and unlike the
    dependency it falls as blocks get purer, before any is pure."""

    def __init__(self, sample: Decisions, all_rows: int) -> None:
        self.sample, self.share = sample, len(sample.labels) / all_rows

    def __call__(self, subsets: np.ndarray) -> np.ndarray:
        rows = len(self.sample.labels)
        self.evaluations += len(subsets) * self.share
        self.work += _CALL_WORK + len(subsets) * scoring_work(rows, np.count_nonzero(subsets[:1] >= 0))
        return score(self.sample, subsets, rows)[:, 2].copy()

    def explore(
        self, space: Space, start: np.ndarray, limit: int, reach: np.ndarray, work: float, random: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The best subset at each size up to `limit`, and its loss, from a search around `start` within `reach`."""
        subsets, losses, spent = walk(self.sample, space, start, limit, reach, work, random)
        self.work, self.evaluations = self.work + _CALL_WORK + spent[0], self.evaluations + spent[1] * self.share
        met = np.flatnonzero(np.isfinite(losses[1:])) + 1
        return subsets[met], losses[met]


class RoughReferee(Objective):
    """The share of the first rows that a subset loses from the whole table's positive region."""

    def __init__(self, table: Decisions, rows: int) -> None:
        self.table, self.rows = table, rows

    def __call__(self, subsets: np.ndarray) -> np.ndarray:
        all_rows = len(self.table.labels)
        self.evaluations += len(subsets) * self.rows / all_rows
        self.work += len(subsets) * scoring_work(all_rows, subsets.shape[1])  # what enumerating them would take
        return score(self.table, subsets, self.rows)[:, 1] / self.rows
