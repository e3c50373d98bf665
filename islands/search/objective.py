"""What scores subsets: an island's own objective, or the referee by which all islands' nominees are compared."""

from abc import ABC, abstractmethod

import numpy as np

from islands.search.front import Point


class Objective(ABC):
    evaluations: float = 0.0  # subsets scored so far; one scored on a sample of the rows counts by that share
    work: float = 0.0  # their cost, in multiply-adds. It is counted and never timed, so that results repeat

    @abstractmethod
    def __call__(self, subsets: np.ndarray) -> np.ndarray:
        """Each subset's loss, which is 0 or more."""

    def judge(self, subsets: np.ndarray, payloads: list[tuple[int, ...]]) -> np.ndarray:
        """As a referee: the losses of nominees that carry payloads."""
        return self(subsets)

    def choose(self, front: list[Point]) -> Point:
        """As a referee that `has_own_answer`: that answer, under `select.size: auto`."""
        return front[-1]
