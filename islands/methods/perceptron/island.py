"""The `perceptron` kind, a genetic search on accuracy against cost, and the `perceptron` referee."""

from dataclasses import replace
from typing import Any

import numpy as np

from islands.compiled.randomness import derive
from islands.io.table import Table
from islands.methods.method import Findings, Method, Search
from islands.methods.perceptron.objective import PerceptronObjective, deal_folds
from islands.prepare.sampling import mixed_rows
from islands.search.epoch import SHORTLIST, Epoch, EpochResult, State
from islands.search.front import Point
from islands.search.genetic import evolve
from islands.search.operators import unfitness
from islands.search.subsets import costs, pack, undominated, unpack

_REFEREE_ROWS = 5000
_RANKED = 100


def prepare(search: Search, table: Table, rows: np.ndarray) -> State:
    """The folds, which the islands share with the referee, and what a unit of cost weighs in the fitness."""
    own, overhead, group = (field[search.space.allowed] for field in search.space.prices)
    overheads = np.zeros(group.max() + 2)
    np.maximum.at(overheads, group, overhead)
    pressure = search.settings.section("perceptron").cost_weight / (own.sum() + overheads.sum() or 1)
    folds = deal_folds(search.problem, derive(search.settings.seed, search.fold, "perceptron"))
    return folds | {"pressure": np.array([pressure])}


def _pressure(search: Search) -> float:
    return float(search.prepared["perceptron"]["pressure"][0])


def _fitness(search: Search, losses: Any, prices: Any) -> np.ndarray:
    pressure = _pressure(search)
    return np.array([1 / unfitness(loss, cost, pressure, True) for loss, cost in zip(losses, prices, strict=True)])


class PerceptronReferee(PerceptronObjective):
    def __init__(self, search: Search, rows: range) -> None:
        super().__init__(search.problem, rows, search.prepared["perceptron"], search.settings.section("perceptron"))
        self.search = search

    def choose(self, front: list[Point]) -> Point:
        """The fittest point; of equals, the cheapest."""
        return front[_fitness(self.search, [point.loss for point in front], [point.cost for point in front]).argmax()]


def _referee_rows(search: Search) -> int:
    """A perceptron learns in order, and would forget a rare class over rows that lack it."""
    return min(mixed_rows(search.problem.target.counts), _REFEREE_ROWS)


def referee(search: Search, seed: int) -> PerceptronReferee:
    """A perceptron starts from zero, so there are no random weights to draw."""
    return PerceptronReferee(search, range(_referee_rows(search)))


def _shortlist(search: Search, epoch: Epoch, result: EpochResult) -> np.ndarray:
    """The island's own front, fittest first, and then its fittest others, less what the merged front has."""
    prices = costs(search.space.prices, result.candidates)
    best = undominated(prices, result.losses)
    fittest = np.argsort(-_fitness(search, result.losses.tolist(), prices.tolist()), kind="stable")
    order = sorted(fittest.tolist(), key=set(best.tolist()).__contains__, reverse=True)
    is_judge = search.settings.referee == "perceptron"
    if is_judge and len(epoch.rows) == len(search.problem.target) == _referee_rows(search):
        order = best.tolist()  # the referee will agree
    known = {point.subset for point in epoch.front}
    places = {unpack(result.candidates[at]): at for at in order}
    listed = [at for subset, at in places.items() if subset not in known]
    return np.array(listed[: max(SHORTLIST, len(best) * is_judge)], np.int64)


def run_epoch(search: Search, epoch: Epoch) -> EpochResult:
    objective = PerceptronReferee(search, epoch.rows)
    epoch = replace(epoch, pressure=_pressure(search))
    result = evolve(objective, search.space, epoch, search.settings.section("perceptron"), by_accuracy=True)
    kept = _shortlist(search, epoch, result)
    return replace(result, candidates=result.candidates[kept], losses=result.losses[kept])


def findings(search: Search, states: list[State], front: list[Point]) -> Findings:
    """The paper's ranking: the front and the fittest of the islands' last populations, by the perceptron's fitness."""
    bred = [unpack(subset) for state in states for subset in state["population"][:_RANKED]]
    subsets = list(dict.fromkeys([point.subset for point in front] + bred))
    packed = pack(subsets, search.space)
    losses, prices = referee(search, 0)(packed), costs(search.space.prices, packed)
    fitness = _fitness(search, losses, prices)
    order = np.lexsort((prices, -fitness))
    order = order[(np.arange(len(order)) < _RANKED) | (order < len(front))]
    ranking = {"fitness": fitness[order], "accuracy": 1 - losses[order], "cost": prices[order]}
    return {"ranking": ranking | {"features": packed[order]}}


METHOD = Method(run_epoch, prepare=prepare, findings=findings, referee=referee)
