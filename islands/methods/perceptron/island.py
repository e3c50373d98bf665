"""The `perceptron` kind, a genetic search on accuracy against cost, and the `perceptron` referee."""

from dataclasses import replace
from typing import Any

import numpy as np

from islands.compiled.randomness import derive
from islands.io.table import Table
from islands.methods.berth import Berth, Task
from islands.methods.perceptron.objective import PerceptronObjective, deal_folds
from islands.methods.referee import Referee
from islands.search.front import Point
from islands.search.genetic import evolve
from islands.search.operators import unfitness
from islands.search.subsets import costs, pack, undominated, unpack
from islands.search.turn import SHORTLIST, Harvest, State, Turn

_REFEREE_ROWS = 5000
_RANKED = 100


def prepare(task: Task, table: Table, rows: np.ndarray) -> State:
    """The folds, which the islands share with the referee, and what a unit of cost weighs in the fitness."""
    own, overhead, group = (field[task.space.allowed] for field in task.space.prices)
    overheads = np.zeros(group.max() + 2)
    np.maximum.at(overheads, group, overhead)
    pressure = task.settings.section("perceptron").cost_weight / (own.sum() + overheads.sum() or 1)
    folds = deal_folds(task.problem, derive(task.settings.seed, task.fold, "perceptron"))
    return folds | {"pressure": np.array([pressure])}


def _pressure(task: Task) -> float:
    return float(task.prepared["perceptron"]["pressure"][0])


def _fitness(task: Task, losses: Any, prices: Any) -> np.ndarray:
    pressure = _pressure(task)
    return np.array([1 / unfitness(loss, cost, pressure, True) for loss, cost in zip(losses, prices, strict=True)])


class PerceptronReferee(PerceptronObjective, Referee):
    def __init__(self, task: Task, rows: range) -> None:
        super().__init__(task.problem, rows, task.prepared["perceptron"], task.settings.section("perceptron"))
        self.task = task

    def choose(self, front: list[Point]) -> Point:
        """The fittest point; of equals, the cheapest."""
        return front[_fitness(self.task, [point.loss for point in front], [point.cost for point in front]).argmax()]


def referee(task: Task, seed: int) -> PerceptronReferee:
    """A perceptron starts from zero, so there are no random weights to draw."""
    return PerceptronReferee(task, range(min(len(task.problem.labels), _REFEREE_ROWS)))


def _shortlist(berth: Berth, harvest: Harvest) -> np.ndarray:
    """The island's own front, fittest first, and then its fittest others, less what the merged front has."""
    task = berth.task
    prices = costs(task.space.prices, harvest.candidates)
    best = undominated(prices, harvest.losses)
    fittest = np.argsort(-_fitness(task, harvest.losses.tolist(), prices.tolist()), kind="stable")
    order = sorted(fittest.tolist(), key=set(best.tolist()).__contains__, reverse=True)
    is_judge = task.settings.referee == "perceptron"
    if is_judge and len(berth.rows) == len(task.problem.labels) <= _REFEREE_ROWS:
        order = best.tolist()  # the referee will agree
    known = {point.subset for point in berth.bulletin.front}
    places = {unpack(harvest.candidates[at]): at for at in order}
    listed = [at for subset, at in places.items() if subset not in known]
    return np.array(listed[: max(SHORTLIST, len(best) * is_judge)], np.int64)


def epoch(berth: Berth, turn: Turn) -> tuple[Harvest, PerceptronObjective]:
    task, objective = berth.task, PerceptronReferee(berth.task, berth.rows)
    turn = replace(turn, pressure=_pressure(task))
    harvest = evolve(objective, turn, task.settings.section("perceptron"), by_accuracy=True)
    kept = _shortlist(berth, harvest)
    return replace(harvest, candidates=harvest.candidates[kept], losses=harvest.losses[kept]), objective


def findings(task: Task, states: list[State], front: list[Point]) -> dict[str, dict[str, Any]]:
    """The paper's ranking: the front and the fittest of the islands' last populations, by the perceptron's fitness."""
    bred = [unpack(subset) for state in states for subset in state["population"][:_RANKED]]
    subsets = list(dict.fromkeys([point.subset for point in front] + bred))
    packed = pack(subsets, task.space)
    losses, prices = referee(task, 0)(packed), costs(task.space.prices, packed)
    fitness = _fitness(task, losses, prices)
    order = np.lexsort((prices, -fitness))
    order = order[(np.arange(len(order)) < _RANKED) | (order < len(front))]
    ranking = {"fitness": fitness[order], "accuracy": 1 - losses[order], "cost": prices[order]}
    return {"ranking": ranking | {"features": [subsets[at] for at in order]}}
