"""What a kind is told about its search, its island and its epoch."""

from dataclasses import dataclass
from typing import NamedTuple

from islands.prepare.problem import Problem
from islands.search.front import Point
from islands.search.space import Space
from islands.search.turn import State
from islands.settings import Activation, Settings


class Task(NamedTuple):
    """One search, as every rank knows it. Its arrays exist once on each node, and must not be written to."""

    problem: Problem
    space: Space
    settings: Settings
    fold: int  # 0 is the search on all rows
    prepared: dict[str, State]  # by kind, from its `prepare`
    exhaustive: bool = False


@dataclass(frozen=True)
class Island:
    index: int
    kind: str
    nth: int  # among the islands of its kind
    seed: int
    activation: Activation
    hidden: int
    pressure: float  # the share of its loss that the island charges a subset for each feature of mean price


class Bulletin(NamedTuple):
    """What every island is told before an epoch."""

    epoch: int
    front: list[Point]
    notices: dict[str, State]  # by kind, from its `confer`


@dataclass(frozen=True)
class Berth:
    task: Task
    island: Island
    bulletin: Bulletin
    rows: range  # this epoch's sample of the problem's rows
