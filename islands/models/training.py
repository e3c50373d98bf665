"""What a model is fitted on, and what a fit gives back."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from islands.parallel.plans import Shared
from islands.targets.classification import Classification

Arrays = dict[str, np.ndarray]
_INNER_FOLDS = 5


@dataclass(frozen=True)
class Training(Shared):
    """Rows in a problem's order, so any run of them is a fair sample."""

    x: np.ndarray  # (rows, columns), encoded; or (rows, features), raw, for a model that `takes_raw`
    target: Classification
    group_starts: np.ndarray
    seed: int
    text: tuple[int, ...] = ()  # the places of the text features
    payload: tuple[int, ...] = ()  # of the front's point

    def first(self, rows: int) -> "Training":
        return replace(self, x=self.x[:rows], target=self.target[:rows])

    def inner_folds(self) -> list[slice]:
        """Runs of rows for tuning, which split no group unless there is only one."""
        rows = len(self.x)
        starts = self.group_starts[self.group_starts < rows]
        starts = np.append(starts if len(starts) > 1 else np.arange(rows), rows)
        cuts = np.unique(starts[np.linspace(0, len(starts) - 1, _INNER_FOLDS + 1).round().astype(int)])
        return [slice(start, stop) for start, stop in pairwise(cuts.tolist())]


class Fit(NamedTuple):
    arrays: Arrays
    held_out: np.ndarray  # (first rows, classes): outputs for training rows, each from a fit that did not see it
