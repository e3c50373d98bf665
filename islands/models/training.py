"""What a model is fitted on, and what a fit gives back."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from islands.parallel.plans import Shared
from islands.prepare.folds import deal
from islands.targets.target import Target

Arrays = dict[str, np.ndarray]
_INNER_FOLDS = 5


@dataclass(frozen=True)
class Training(Shared):
    """Rows in a problem's order, so the first ones are a sample, which has more than its share of a rare class."""

    x: np.ndarray  # (rows, columns), encoded; or (rows, features), raw, for a model that `takes_raw`
    target: Target
    groups: np.ndarray  # as in a Problem
    seed: int
    text: tuple[int, ...] = ()  # the places of the text features
    payload: tuple[int, ...] = ()  # of the front's point

    def first(self, rows: int) -> Training:
        return replace(self, x=self.x[:rows], target=self.target.sample(slice(rows)), groups=self.groups[:rows])

    def inner_folds(self) -> list[np.ndarray]:
        """The rows of each fold for tuning. No group is split, unless there is only one."""
        groups = self.groups if (self.groups != self.groups[:1]).any() else None
        fold_of = deal(self.target.labels, groups, _INNER_FOLDS, self.seed)
        return [np.flatnonzero(fold_of == fold) for fold in np.unique(fold_of)]


def in_row_order(folds: list[np.ndarray], parts: list[np.ndarray]) -> np.ndarray:
    """The folds' outputs, each (..., its rows, outputs), as one array."""
    return np.concatenate(parts, axis=-2)[..., np.argsort(np.concatenate(folds)), :]


class Fit(NamedTuple):
    arrays: Arrays
    held_out: np.ndarray  # (first rows, outputs): those for training rows, each from a fit that did not see it
    is_calibrated: bool = False  # by the target's own likelihood; the fit may then have seen the rows
