"""The `coevolution` kind, one of several subpopulations that look for reducts together, and the `rough` referee."""

from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from islands.compiled.randomness import derive
from islands.methods.coevolution.decisions import attributes_of, decisions_of, is_referee, is_sampled, prepare
from islands.methods.coevolution.mapreduce import check
from islands.methods.coevolution.objective import RoughReferee, Shortfall
from islands.methods.coevolution.reducts import CORE, findings, verify
from islands.methods.coevolution.search import cooperate
from islands.methods.coevolution.shares import part_of, settle
from islands.methods.method import Method, Search
from islands.parallel.plans import Plan, run_here
from islands.search.epoch import SHORTLIST, Epoch, EpochResult, State
from islands.search.front import Point
from islands.search.space import Space
from islands.settings import Settings
from islands.targets.target import TASKS


def price(space: Space, settings: Settings) -> Space:
    """Under `favour_relevant`, a feature costs the bits that name its rank by relevance: Elias's gamma code, unrounded.

    The further down a search looks, the more features it has tried, and the likelier one is to fit by chance.
    """
    if not settings.section("coevolution").favour_relevant or settings.referee != "rough" or settings.data.costs:
        return space
    bits = space.prices.own.copy()
    bits[space.free] = 1 + 2 * np.log2(np.arange(1, len(space.free) + 1))
    return space._replace(prices=space.prices._replace(own=bits))


def _objective(search: Search, epoch: Epoch) -> Shortfall:
    table = decisions_of(search)
    if is_sampled(search):
        table = table.on(
            np.union1d(np.arange(search.settings.section("coevolution").sample), epoch.notice.get("refuters", 0))
        )
    elif not is_referee(search) and len(epoch.rows) < len(table.labels):
        first = epoch.rows.start % (len(table.labels) - len(epoch.rows) + 1)
        table = table.on(slice(first, first + len(epoch.rows)))
    return Shortfall(table, len(search.problem.target))


def _free(search: Search) -> np.ndarray:
    return attributes_of(search)[len(search.space.include) :]


def run_epoch(search: Search, epoch: Epoch) -> EpochResult:
    notice = epoch.notice
    islands, objective = search.settings.islands, _objective(search, epoch)
    peers = list(islice(cycle(islands.kinds), islands.total)).count("coevolution")
    part = part_of(notice, _free(search), epoch.island.nth, peers, search.settings.section("coevolution").population)
    result = cooperate(objective, search.space, epoch, part)
    kept = slice(None if is_referee(search) else -SHORTLIST, None)
    return replace(
        result,
        state=result.state | ({CORE: notice[CORE]} if CORE in notice else {}),
        message=result.message | {"island": np.array(epoch.island.index)},
        candidates=result.candidates[kept],
        losses=result.losses[kept],
    )


def referee(search: Search, seed: int) -> RoughReferee:
    table, is_provisional = decisions_of(search), is_sampled(search) and not search.exhaustive
    return RoughReferee(table, search.settings.section("coevolution").sample if is_provisional else len(table.labels))


def coordinate(
    search: Search, epoch: int, notice: State, front: list[Point], messages: list[State], gains: list[float]
) -> Plan[tuple[State, list[Point]]]:
    seed, checks = derive(search.settings.seed, search.fold, epoch), State()
    shares = settle(search.space, _free(search), notice, messages, gains, seed) if messages else {}
    if is_sampled(search):
        checks, front = yield from verify(search, epoch, notice, front, messages)
    return shares | checks, front


def rehearse(search: Search) -> None:
    if is_referee(search):
        run_here(check(search, attributes_of(search), True))


METHOD = Method(
    run_epoch,
    TASKS,
    price=price,
    prepare=prepare,
    coordinate=coordinate,
    findings=findings,
    rehearse=rehearse,
    referee=referee,
)
