"""What is established on all rows: the nominees' true losses, the reducts and the core."""

from typing import Any

import numpy as np

from islands.compiled.randomness import stream
from islands.methods.berth import Bulletin, Task
from islands.methods.coevolution.decisions import attributes_of, decisions_of, is_referee
from islands.methods.coevolution.mapreduce import check
from islands.methods.coevolution.search import ARCHIVE
from islands.methods.ranks import Ranks
from islands.parallel import halting
from islands.search.front import Point, merge
from islands.search.subsets import costs, nearest, pack, unpack
from islands.search.turn import State

CORE = "reduct_core"
_MOST_REDUCTS = 10
_MOST_TRIED = 200


def core(task: Task, crew: Ranks, suspects: np.ndarray) -> np.ndarray:
    """Those of the suspects that the whole table cannot do without. Any reduct holds all such attributes."""
    every = attributes_of(task)
    if len(suspects) == 0 or not check(task, crew, every[~np.isin(every, suspects)]).lost:
        return suspects[:0]
    if len(suspects) == 1:
        return suspects
    return np.concatenate([core(task, crew, half) for half in np.array_split(suspects, 2)])


def _points(task: Task, subsets: np.ndarray, losses: np.ndarray, origins: np.ndarray) -> list[Point]:
    columns = costs(task.space.prices, subsets).tolist(), losses.tolist(), *origins.T.tolist()
    return [Point(*fields) for fields in zip(map(unpack, subsets), *columns, strict=True)]


def verify(task: Task, bulletin: Bulletin, posts: list[State], crew: Ranks) -> tuple[State, list[Point]]:
    """Check the best new nominee at each cost on all rows. Gives a ledger of all checks, and the front they make."""
    space, ledger, nominees = task.space, bulletin.notices.get("coevolution", {}), []
    checked = _points(task, ledger["checked"], ledger["losses"], ledger["origins"]) if ledger else []
    refuters, known = ledger.get("refuters", np.empty(0, int)), {point.subset for point in checked}
    for post in posts:  # the islands' own losses take account of the refuting rows, which the referee's cannot
        random = stream(task.settings.seed, task.fold, bulletin.epoch)
        origins = np.tile([post["island"], bulletin.epoch], (len(post["losses"]), 1))
        nominees += _points(task, nearest(space, post["subsets"], random), post["losses"], origins)
    cheapest = min((point.cost for point in checked if point.loss == 0), default=np.inf)
    for source in (nominees, bulletin.front):
        for point in merge([], [point for point in source if point.subset not in known and point.cost < cheapest]):
            halting.check()
            verdict = check(task, crew, np.array(point.subset, np.int32), point.loss == 0)
            refuters = np.append(refuters, np.setdiff1d(verdict.refuters, refuters))
            checked.append(point._replace(loss=verdict.lost / len(task.problem.labels)))
            known.add(point.subset)
    front = merge([], checked)
    found = {CORE: ledger[CORE]} if CORE in ledger else {}
    if task.fold == 0 and not found and front and front[-1].loss == 0:
        found[CORE] = core(task, crew, np.array(front[-1].subset, np.int32))
    return found | {
        "checked": pack([point.subset for point in checked], space),
        "losses": np.array([point.loss for point in checked]),
        "origins": np.array([(point.island, point.epoch) for point in checked], int).reshape(-1, 2),
        "refuters": refuters[-task.settings.section("coevolution").sample :],
    }, front


def _irreducible(task: Task, crew: Ranks, subset: np.ndarray) -> np.ndarray:
    for feature in np.setdiff1d(subset, task.space.include) if len(subset) > 1 else ():
        if not check(task, crew, subset[subset != feature]).lost:
            return _irreducible(task, crew, subset[subset != feature])
    return subset


def findings(task: Task, states: list[State], front: list[Point]) -> dict[str, dict[str, Any]]:
    if not is_referee(task):
        return {}
    crew, best = Ranks(), front[-1]
    crew.share(task)
    offered = dict.fromkeys([best.subset, *(unpack(subset) for state in states for subset in state[ARCHIVE])])
    reducts: dict[tuple[int, ...], float] = {}
    for subset in [subset for subset in offered if len(subset) == len(best.subset)][:_MOST_TRIED]:
        if len(reducts) < _MOST_REDUCTS and not check(task, crew, features := np.array(subset, np.int32)).lost:
            reduct = _irreducible(task, crew, features)
            reducts[unpack(reduct)] = check(task, crew, reduct).dependency
    listed = sorted(reducts, key=len)
    if states and CORE in states[0]:
        needed = states[0][CORE]
    else:
        needed = core(task, crew, np.array(listed[0], np.int32) if listed else np.sort(attributes_of(task)))
    return {
        "reducts": {
            "size": np.array([len(reduct) for reduct in listed], int),
            "dependency": np.array([reducts[reduct] for reduct in listed], float),
            "features": listed,
        },
        "core": {"features": [unpack(needed)], "dependency": np.array([1 - decisions_of(task).spare.mean()])},
    }
