"""What an island kind is told about its search, and what it must offer."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from islands.parallel.plans import Plan, Shared
from islands.prepare.problem import Problem
from islands.search.epoch import Epoch, EpochResult, State
from islands.search.front import Point
from islands.search.objective import Objective
from islands.search.space import Space
from islands.settings import Settings

if TYPE_CHECKING:
    from islands.io.table import Table

Findings = dict[str, State]  # tables by name; a column of two dimensions holds subsets
Coordinate = Callable[["Search", int, State, list[Point], list[State], list[float]], Plan[tuple[State, list[Point]]]]


@dataclass(frozen=True)
class Search(Shared):
    """All that stays the same through one search. Its arrays must not be written to."""

    problem: Problem
    space: Space
    settings: Settings
    fold: int  # 0 is the search on all rows
    prepared: dict[str, State] = field(default_factory=dict)  # by kind, from its `prepare`
    exhaustive: bool = False
    seeds: list[np.ndarray] = field(default_factory=list)  # subsets that arrive at every island in the first epoch


@dataclass(frozen=True)
class Method:
    """An island kind. docs/development.md says when each function is called."""

    epoch: Callable[[Search, Epoch], EpochResult]
    tasks: tuple[str, ...] = ("classification",)  # of the targets that it supports
    takes_weights: bool = False  # of rows
    screen: Callable[[Problem, Settings, np.ndarray], np.ndarray] = lambda problem, settings, free: free[:0]
    price: Callable[[Space, Settings], Space] = lambda space, settings: space
    prepare: Callable[[Search, Table, np.ndarray], State] = lambda search, table, rows: {}
    coordinate: Coordinate | None = None
    findings: Callable[[Search, list[State], list[Point]], Findings] = lambda search, states, front: {}
    rehearse: Callable[[Search], object] = lambda search: None
    attach_gpu: Callable[[int, int], None] | None = None
    # These matter only where the job's referee is this kind's.
    referee: Callable[[Search, int], Objective] | None = None
    proxy: Callable[[Search, Epoch], Objective] | None = None  # a cheap form of the referee, which picks the nominees
    is_blind_to_copies: bool = False  # its referee scores near copies alike, so only one of them need be searched
    has_own_answer: bool = True  # its referee's `choose` sets the size, and not held-out rows
    needs_payloads: bool = False  # its referee cannot score a bare subset, so subsets cannot be enumerated
