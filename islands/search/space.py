"""The subsets that a job allows, and what they cost."""

from typing import NamedTuple

import numpy as np


class Prices(NamedTuple):
    """A subset costs its features' own prices, and for each group that it touches the largest overhead among them."""

    own: np.ndarray  # (features,)
    overhead: np.ndarray
    group: np.ndarray  # -1 for none

    def usual(self) -> float:
        """A feature's mean price, which is never 0."""
        return max(self.own.mean() + self.overhead.mean(), 1e-9)


class Constraints(NamedTuple):
    """What the job allows, before any row has been looked at. The fields are as in a Space."""

    least: int
    most: int
    include: np.ndarray
    free: np.ndarray
    prices: Prices
    max_cost: float
    cheapest: np.ndarray

    @property
    def allowed(self) -> np.ndarray:
        return np.union1d(self.include, self.free)


class Space(NamedTuple):
    least: int
    most: int
    include: np.ndarray  # in every subset
    free: np.ndarray  # the features that a search may add, most relevant first
    odds: np.ndarray  # the running sum of their chances to be drawn, which ends at 1
    allowed: np.ndarray  # (features,), whether each is included or free
    prices: Prices  # 1 each, in a job without costs
    max_cost: float
    cheapest: np.ndarray  # a subset of the least size that is within max_cost

    def drawn(self, chances: np.ndarray) -> np.ndarray:
        """A free feature for each chance from 0 to 1, by the odds."""
        return self.free[np.searchsorted(self.odds[:-1], chances)]


def unit_prices(features: int) -> Prices:
    return Prices(np.ones(features), np.zeros(features), np.full(features, -1))


def open_space(features: int, least: int, most: int) -> Space:
    """Every subset of these sizes, with no feature favoured."""
    every = np.arange(features, dtype=np.int32)
    odds, allowed = (every + 1) / features, np.ones(features, bool)
    return Space(least, most, every[:0], every, odds, allowed, unit_prices(features), np.inf, every[:least])
