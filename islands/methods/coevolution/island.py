"""The `coevolution` kind, one of several subpopulations that look for reducts together, and the `rough` referee."""

from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from islands.compiled.randomness import derive
from islands.methods.berth import Berth, Bulletin, Task
from islands.methods.coevolution.decisions import attributes_of, decisions_of, is_referee, is_sampled, prepare
from islands.methods.coevolution.mapreduce import check
from islands.methods.coevolution.objective import RoughReferee, Shortfall
from islands.methods.coevolution.reducts import CORE, findings, verify
from islands.methods.coevolution.search import cooperate
from islands.methods.coevolution.shares import part_of, settle
from islands.methods.ranks import Ranks
from islands.search.front import Point
from islands.search.space import Space
from islands.search.turn import SHORTLIST, Harvest, State, Turn
from islands.settings import Settings

__all__ = ["confer", "epoch", "findings", "prepare", "price", "referee", "rehearse"]

PACE = 0.86


def price(space: Space, settings: Settings) -> Space:
    """Under `favour_relevant`, a feature costs the bits that name its rank by relevance: Elias's gamma code, unrounded.

    The further down a search looks, the more features it has tried, and the likelier one is to fit by chance.
    """
    if not settings.section("coevolution").favour_relevant or settings.referee != "rough" or settings.data.costs:
        return space
    bits = space.prices.own.copy()
    bits[space.free] = 1 + 2 * np.log2(np.arange(1, len(space.free) + 1))
    return space._replace(prices=space.prices._replace(own=bits))


def _objective(berth: Berth, notice: State) -> Shortfall:
    task, table = berth.task, decisions_of(berth.task)
    if is_sampled(task):
        table = table.on(np.union1d(np.arange(task.settings.section("coevolution").sample), notice.get("refuters", 0)))
    elif not is_referee(task) and len(berth.rows) < len(table.labels):
        first = berth.rows.start % (len(table.labels) - len(berth.rows) + 1)
        table = table.on(slice(first, first + len(berth.rows)))
    return Shortfall(table, len(task.problem.labels))


def _free(task: Task) -> np.ndarray:
    return attributes_of(task)[len(task.space.include) :]


def epoch(berth: Berth, turn: Turn) -> tuple[Harvest, Shortfall]:
    task, notice = berth.task, berth.bulletin.notices.get("coevolution", {})
    islands, objective = task.settings.islands, _objective(berth, notice)
    peers = list(islice(cycle(islands.kinds), islands.total)).count("coevolution")
    part = part_of(notice, _free(task), berth.island.nth, peers, task.settings.section("coevolution").population)
    harvest = cooperate(objective, turn, part)
    kept = slice(None if is_referee(task) else -SHORTLIST, None)
    return replace(
        harvest,
        state=harvest.state | ({CORE: notice[CORE]} if CORE in notice else {}),
        post=harvest.post | {"island": np.array(berth.island.index)},
        candidates=harvest.candidates[kept],
        losses=harvest.losses[kept],
    ), objective


def referee(task: Task, seed: int) -> RoughReferee:
    table, is_provisional = decisions_of(task), is_sampled(task) and not task.exhaustive
    return RoughReferee(table, task.settings.section("coevolution").sample if is_provisional else len(table.labels))


def confer(
    task: Task, bulletin: Bulletin, posts: list[State], gains: list[float], crew: Ranks
) -> tuple[State, list[Point]]:
    notice, seed = bulletin.notices.get("coevolution", {}), derive(task.settings.seed, task.fold, bulletin.epoch)
    shares = settle(task.space, _free(task), notice, posts, gains, seed) if posts else {}
    ledger, front = verify(task, bulletin, posts, crew) if is_sampled(task) else ({}, bulletin.front)
    return shares | ledger, front


def rehearse(task: Task) -> None:
    if is_referee(task):
        crew = Ranks()
        crew.share(task)
        check(task, crew, attributes_of(task), True)
