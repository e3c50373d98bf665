"""One island's epoch: search, choose nominees, and have the referee score them. It runs on any rank."""

from dataclasses import replace
from time import thread_time

import numpy as np

from islands.compiled.randomness import derive
from islands.methods import kinds
from islands.methods.method import Search
from islands.parallel import halting
from islands.search import exhaustive
from islands.search.epoch import Epoch, EpochResult
from islands.search.front import Point, loss_within
from islands.search.objective import Objective
from islands.search.subsets import costs, nearest, pack, undominated, unpack

_BATCH = 64  # nominees scored between two looks for a signal


def referee_of(search: Search) -> Objective:
    """Its random weights are the same for every island, and no search has seen them."""
    referee = kinds.method(kinds.refereeing(search.settings)).referee
    assert referee, "a kind that names a referee must have one"
    return referee(search, derive(search.settings.seed, search.fold, "referee"))


def _promising(
    search: Search, front: list[Point], candidates: np.ndarray, losses: np.ndarray, proxy: Objective
) -> np.ndarray:
    """The few candidates whose losses, by the proxy, most improve on the front."""
    space = search.space
    known, prices = [point.subset for point in front], costs(space.prices, candidates)
    offered = loss_within(np.array([point.cost for point in front]), proxy(pack(known, space)), prices)
    is_best = np.isin(np.arange(len(losses)), undominated(prices, losses))  # of the candidates, at its cost
    # Where the front has nothing so cheap, the cheapest of the best come first, and they have the highest losses.
    promise = np.where(np.isinf(offered), np.where(is_best, -losses, np.inf), losses / np.maximum(offered, 1e-12))
    promise[is_best] -= 0.02  # near ties go to different sizes
    count = 1 if prices.min() == prices.max() else 3
    count = max(count, round(count * search.settings.budget.effort**0.5))
    nominees: list[tuple[int, ...]] = []
    for index in np.argsort(promise, kind="stable"):
        if len(nominees) == count:
            break
        if (subset := unpack(candidates[index])) not in known + nominees:
            nominees.append(subset)
    return pack(nominees, space)


def _searched(search: Search, epoch: Epoch) -> EpochResult:
    """The method's result, within the job's constraints, and with only the candidates that the referee is to see."""
    result, refereeing = kinds.method(epoch.island.kind).epoch(search, epoch), kinds.refereeing(search.settings)
    elites = nearest(search.space, result.elites[: search.settings.migration.elites], epoch.random)
    candidates, evaluations = nearest(search.space, result.candidates, epoch.random), result.evaluations
    if (proxy_for := kinds.method(refereeing).proxy) and len(candidates):
        proxy = proxy_for(search, epoch)
        losses = result.losses if epoch.island.kind == refereeing else proxy(candidates)
        candidates = _promising(search, epoch.front, candidates, losses, proxy)
        evaluations += proxy.evaluations
    return replace(result, elites=elites, candidates=candidates, evaluations=evaluations)


def _enumerated(search: Search, epoch: Epoch) -> EpochResult:
    share = exhaustive.share(search.space, epoch.island.index, search.settings.islands.total)
    return EpochResult({}, share[:0], np.nan, share, np.empty(0), np.empty(0, bool), 0.0)


def run_island(search: Search, epoch: Epoch) -> EpochResult:
    started, referee = thread_time(), referee_of(search)
    result = (_enumerated if search.exhaustive else _searched)(search, epoch)
    subsets, payloads = result.candidates, result.payloads or [()] * len(result.candidates)
    prices, losses = costs(search.space.prices, subsets), np.empty(len(subsets))
    for start in range(0, len(subsets), _BATCH):
        halting.check()
        batch = slice(start, start + _BATCH)
        losses[batch] = referee.judge(subsets[batch], payloads[batch])
    nominees = [
        Point(unpack(subsets[at]), float(prices[at]), float(losses[at]), epoch.island.index, epoch.number, payloads[at])
        for at in undominated(prices, losses)
        if np.isfinite(losses[at])
    ]
    return replace(
        result,
        candidates=subsets[:0],  # the coordinator needs only the nominees
        losses=losses[:0],
        payloads=[],
        nominees=nominees,
        evaluations=result.evaluations + referee.evaluations,
        seconds=thread_time() - started,
    )
