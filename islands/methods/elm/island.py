"""The `elm` kind, a genetic search on an ELM's cross-validated loss, and the `elm` referee."""

from dataclasses import replace

import numpy as np

from islands.compiled.randomness import derive
from islands.methods.elm.layer import Network
from islands.methods.elm.objective import ElmObjective
from islands.methods.elm.shrinkage import tariff
from islands.methods.method import Method, Search
from islands.search.epoch import Epoch, EpochResult, State
from islands.search.front import Point
from islands.search.genetic import evolve
from islands.search.subsets import nearest, pack
from islands.settings import ACTIVATIONS, Activation

_GAINS = {"sine": 1.2, "cosine": 1.2, "sigmoid": 3.6, "tanh": 1.8}  # each then bends about as much
_MOST_LUCK = 0.025  # with few rows the shrinkage guards against luck, and more than this would drop real features
_REFEREE_ROWS = 20_000


def prepare(search: Search, *_: object) -> State:
    return tariff(
        search.problem.relevance, search.space, len(search.problem.target), search.settings.section("elm").shrinkage
    )


def _arguments(search: Search, rows: range, seed: int, activation: Activation, hidden: int, copies: int) -> tuple:
    """Of an ElmObjective."""
    elm, prepared = search.settings.section("elm"), search.prepared["elm"]
    gain, ridge = _GAINS[activation], float(elm.ridge)
    network = Network(seed >> 1, ACTIVATIONS.index(activation), hidden, gain, ridge, elm.direct, copies)
    charges = prepared["charges"], prepared["least_charges"]
    return search.problem, rows, network, elm.loss == "hinge", charges, search.settings.device


def own_objective(search: Search, epoch: Epoch) -> ElmObjective:
    """The island's own network. Its weights change each epoch, so that a lucky one is not rewarded for long."""
    island = epoch.island
    seed = derive(island.seed, "weights", epoch.number if search.settings.section("elm").fresh_weights else 0)
    return ElmObjective(*_arguments(search, epoch.rows, seed, island.activation, island.hidden, 1))


def run_epoch(search: Search, epoch: Epoch) -> EpochResult:
    objective, space = own_objective(search, epoch), search.space
    if epoch.island.nth == 0 and not epoch.state and search.prepared["elm"]["charges"].any():
        sizes = np.geomspace(space.least, space.most, 20).round().astype(int) - len(space.include)
        most_relevant = pack((space.free[:size] for size in np.unique(sizes)), space)  # where the charge is nil
        epoch = replace(epoch, state={"population": nearest(space, most_relevant, epoch.random)})
    return evolve(objective, space, epoch, search.settings.section("elm"))


class ElmReferee(ElmObjective):
    def choose(self, front: list[Point]) -> Point:
        """The cheapest point that is as good as the best, within half the standard error of their difference.

        The best is found after charging each feature twice what the luckiest of so many useless ones would gain in a
        linear model, since a network has more ways to be lucky.
        """
        luck = min(4 * np.log(len(self.problem.relevance)) / len(self.rows), _MOST_LUCK)
        best = min(front, key=lambda point: point.loss * (1 + luck) ** len(point.subset))
        best_losses, groups = self.row_losses(np.array(best.subset, np.int32)), self.problem.groups[: len(self.rows)]
        units = groups if len(groups) else np.arange(len(self.rows))
        for point in front[: front.index(best)]:
            excess = self.row_losses(np.array(point.subset, np.int32)) - best_losses
            error = np.linalg.norm(np.bincount(units, excess - excess.mean())) / len(self.rows)
            if point.loss - best.loss <= error / 2:
                return point
        return best


def referee(search: Search, seed: int) -> ElmReferee:
    """Several larger networks together: more of them where rows are few, and so cheap."""
    rows = min(len(search.problem.target), _REFEREE_ROWS)
    hidden, copies = min(max(rows // 4, 48), 96), min(max(4000 // rows, 2), 8)
    return ElmReferee(*_arguments(search, range(rows), seed, "cosine", hidden, copies))


def rehearse(search: Search) -> None:
    """With more units than rows and next to no ridge, the kernel needs its float64 form."""
    rows = len(search.problem.target)
    ElmObjective(search.problem, range(rows), Network(0, 0, 2 * rows, 1.0, 1e-6, True, 1))(np.zeros((1, 1), np.int32))


def attach_gpu(place: int, neighbours: int) -> None:
    from islands.methods.elm import gpu

    gpu.attach(place, neighbours)


METHOD = Method(
    run_epoch,
    prepare=prepare,
    rehearse=rehearse,
    attach_gpu=attach_gpu,
    referee=referee,
    proxy=own_objective,
    is_blind_to_copies=True,
)
