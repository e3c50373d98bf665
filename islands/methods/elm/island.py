"""The `elm` kind, a genetic search on an ELM's cross-validated loss, and the `elm` referee."""

from dataclasses import replace

import numpy as np

from islands.compiled.randomness import derive
from islands.methods.elm.layer import Network
from islands.methods.elm.objective import ElmObjective
from islands.methods.elm.shrinkage import RIDGE_FACTORS, tariff
from islands.methods.method import Method, Search
from islands.search.epoch import Epoch, EpochResult, State
from islands.search.genetic import evolve
from islands.search.subsets import nearest, pack
from islands.settings import ACTIVATIONS, Activation
from islands.targets.target import TASKS

_GAINS = {"sine": 1.2, "cosine": 1.2, "sigmoid": 3.6, "tanh": 1.8}  # each then bends about as much
_REFEREE_ROWS = 20_000


def prepare(search: Search, *_: object) -> State:
    return tariff(search.problem, search.space, search.settings.section("elm").shrinkage)


def _arguments(search: Search, rows: range, seed: int, activation: Activation, hidden: int, copies: int) -> tuple:
    """Of an ElmObjective."""
    elm, prepared = search.settings.section("elm"), search.prepared["elm"]
    gain, ridge = _GAINS[activation], float(elm.ridge) * RIDGE_FACTORS.get(search.problem.target.task, 1)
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


def referee(search: Search, seed: int) -> ElmObjective:
    """Several larger networks together: more of them where rows are few, and so cheap."""
    rows = min(len(search.problem.target), _REFEREE_ROWS)
    hidden, copies = min(max(rows // 4, 48), 96), min(max(4000 // rows, 2), 8)
    return ElmObjective(*_arguments(search, range(rows), seed, "cosine", hidden, copies))


def rehearse(search: Search) -> None:
    """With more units than rows and next to no ridge, the kernel needs its float64 form."""
    rows = len(search.problem.target)
    ElmObjective(search.problem, range(rows), Network(0, 0, 2 * rows, 1.0, 1e-6, True, 1))(np.zeros((1, 1), np.int32))


def attach_gpu(place: int, neighbours: int) -> None:
    from islands.methods.elm import gpu

    gpu.attach(place, neighbours)


METHOD = Method(
    run_epoch,
    TASKS,
    takes_weights=True,
    prepare=prepare,
    rehearse=rehearse,
    attach_gpu=attach_gpu,
    referee=referee,
    proxy=own_objective,
    is_blind_to_copies=True,
    has_own_answer=False,
)
