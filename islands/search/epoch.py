"""What an island is given for one epoch, and what it gives back."""

from dataclasses import dataclass, field

import numpy as np

from islands.search.front import Point
from islands.settings import Activation

SHORTLIST = 12  # the most candidates that an island offers to the referee of another kind
State = dict[str, np.ndarray]


@dataclass(frozen=True)
class Island:
    index: int
    kind: str
    nth: int  # among the islands of its kind
    seed: int
    activation: Activation
    hidden: int
    pressure: float  # the share of its loss that the island charges a subset for each feature of mean price


@dataclass(frozen=True)
class Epoch:
    island: Island
    number: int
    state: State  # from the island's last epoch; empty in the first
    arrivals: np.ndarray  # the elites of other islands
    front: list[Point]
    notice: State  # from its method's `coordinate`
    rows: range  # this epoch's sample of the problem's rows
    random: np.ndarray
    work: float  # the budget, in the unit of `Objective.work`
    pressure: float  # the island's pressure, for each unit of cost

    def arrived_in(self, subsets: np.ndarray) -> np.ndarray:
        """Whether each arrival is one of these."""
        return (self.arrivals[:, None] == subsets).all(axis=2).any(axis=1)


@dataclass(frozen=True)
class EpochResult:
    state: State
    elites: np.ndarray  # subsets, best first
    loss: float  # of the best, by the island's own objective
    candidates: np.ndarray  # the subsets from which nominees are chosen
    losses: np.ndarray  # theirs, by the island's own objective
    admitted: np.ndarray  # whether each arrival was taken in
    evaluations: float
    restarts: int = 0
    payloads: list[tuple[int, ...]] = field(default_factory=list)  # for each candidate, if the referee needs them
    message: State = field(default_factory=dict)  # a few numbers for its method's `coordinate`
    # The engine fills these in.
    nominees: list[Point] = field(default_factory=list)  # with the referee's losses
    seconds: float = 0.0  # of CPU time; it is recorded, and decides nothing
