"""The `elm` kind, a genetic search on an ELM's cross-validated loss, and the `elm` referee."""

from dataclasses import replace

import numpy as np

from islands.compiled.randomness import derive
from islands.methods.berth import Berth, Task
from islands.methods.elm import kernel
from islands.methods.elm.layer import Network
from islands.methods.elm.objective import ElmObjective, outputs_for
from islands.methods.elm.shrinkage import tariff
from islands.methods.referee import Referee
from islands.prepare.problem import Problem
from islands.search.front import Point
from islands.search.genetic import evolve
from islands.search.subsets import nearest, pack
from islands.search.turn import Harvest, State, Turn
from islands.settings import ACTIVATIONS, Activation

_GAINS = {"sine": 1.2, "cosine": 1.2, "sigmoid": 3.6, "tanh": 1.8}  # each then bends about as much
_MOST_LUCK = 0.025  # with few rows the shrinkage guards against luck, and more than this would drop real features
_REFEREE_ROWS = 20_000


def prepare(task: Task, *_: object) -> State:
    return tariff(task.problem.relevance, task.space, len(task.problem.labels), task.settings.section("elm").shrinkage)


def _arguments(task: Task, rows: range, seed: int, activation: Activation, hidden: int, copies: int) -> tuple:
    """Of an ElmObjective."""
    elm, prepared = task.settings.section("elm"), task.prepared["elm"]
    gain, ridge = _GAINS[activation], float(elm.ridge)
    network = Network(seed >> 1, ACTIVATIONS.index(activation), hidden, gain, ridge, elm.direct, copies)
    charges = prepared["charges"], prepared["least_charges"]
    return task.problem, rows, network, elm.loss == "hinge", charges, task.settings.device


def own_objective(berth: Berth) -> ElmObjective:
    """The island's own network. Its weights change each epoch, so that a lucky one is not rewarded for long."""
    task, island = berth.task, berth.island
    seed = derive(island.seed, "weights", berth.bulletin.epoch if task.settings.section("elm").fresh_weights else 0)
    return ElmObjective(*_arguments(task, berth.rows, seed, island.activation, island.hidden, 1))


def epoch(berth: Berth, turn: Turn) -> tuple[Harvest, ElmObjective]:
    objective, space = own_objective(berth), turn.space
    if berth.island.nth == 0 and not turn.state and berth.task.prepared["elm"]["charges"].any():
        sizes = np.geomspace(space.least, space.most, 20).round().astype(int) - len(space.include)
        most_relevant = pack((space.free[:size] for size in np.unique(sizes)), space)  # where the charge is nil
        turn = replace(turn, state={"population": nearest(space, most_relevant, turn.random)})
    return evolve(objective, turn, berth.task.settings.section("elm")), objective


class ElmReferee(ElmObjective, Referee):
    def choose(self, front: list[Point]) -> Point:
        """The cheapest point that is as good as the best, within half the standard error of their difference.

        The best is found after charging each feature twice what the luckiest of so many useless ones would gain in a
        linear model, since a network has more ways to be lucky.
        """
        luck = min(4 * np.log(len(self.problem.relevance)) / len(self.rows), _MOST_LUCK)
        best = min(front, key=lambda point: point.loss * (1 + luck) ** len(point.subset))
        best_losses, starts = self.row_losses(np.array(best.subset, np.int32)), self.problem.group_starts
        units = starts[starts < len(self.rows)] if len(starts) else np.arange(len(self.rows))
        for point in front[: front.index(best)]:
            excess = self.row_losses(np.array(point.subset, np.int32)) - best_losses
            error = np.linalg.norm(np.add.reduceat(excess - excess.mean(), units)) / len(self.rows)
            if point.loss - best.loss <= error / 2:
                return point
        return best


def referee(task: Task, seed: int) -> ElmReferee:
    """Several larger networks together: more of them where rows are few, and so cheap."""
    rows = min(len(task.problem.labels), _REFEREE_ROWS)
    hidden, copies = min(max(rows // 4, 48), 96), min(max(4000 // rows, 2), 8)
    return ElmReferee(*_arguments(task, range(rows), seed, "cosine", hidden, copies))


def typical_work(problem: Problem, rows: int, size: int) -> float:
    """The work of scoring an ordinary subset: the unit in which every kind's epoch is measured."""
    inputs = round(size * min(4, (len(problem.columns.starts) - 1) / len(problem.relevance)))
    return kernel.work(rows, inputs, outputs_for(problem), Network(0, 0, 44, 1.0, 1.0, True, 1))


def rehearse(task: Task) -> None:
    """With more units than rows and next to no ridge, the kernel needs its float64 form."""
    rows = len(task.problem.labels)
    ElmObjective(task.problem, range(rows), Network(0, 0, 2 * rows, 1.0, 1e-6, True, 1))(np.zeros((1, 1), np.int32))
