"""What is established on all rows: the nominees' true losses, the reducts and the core."""

import numpy as np

from islands.compiled.randomness import stream
from islands.methods.coevolution.decisions import attributes_of, decisions_of, is_referee
from islands.methods.coevolution.mapreduce import Verdict, check
from islands.methods.coevolution.search import ARCHIVE
from islands.methods.method import Findings, Search
from islands.parallel import halting
from islands.parallel.plans import Plan, run_here
from islands.search.epoch import State
from islands.search.front import Point, merge
from islands.search.subsets import costs, nearest, pack, unpack

CORE = "reduct_core"
_MOST_REDUCTS = 10
_MOST_TRIED = 200


def core(search: Search, suspects: np.ndarray) -> Plan[np.ndarray]:
    """Those of the suspects that the whole table cannot do without. Any reduct holds all such attributes."""
    every = attributes_of(search)
    if len(suspects) == 0 or not (yield from check(search, every[~np.isin(every, suspects)])).lost:
        return suspects[:0]
    if len(suspects) == 1:
        return suspects
    return np.concatenate((yield [core(search, half) for half in np.array_split(suspects, 2)]))


def _points(search: Search, subsets: np.ndarray, losses: np.ndarray, origins: np.ndarray) -> list[Point]:
    columns = costs(search.space.prices, subsets).tolist(), losses.tolist(), *origins.T.tolist()
    return [Point(*fields) for fields in zip(map(unpack, subsets), *columns, strict=True)]


def verify(
    search: Search, epoch: int, ledger: State, front: list[Point], messages: list[State]
) -> Plan[tuple[State, list[Point]]]:
    """Check the best new nominee at each cost on all rows. Gives a ledger of all checks, and the front they make."""
    space, nominees = search.space, []
    checked = _points(search, ledger["checked"], ledger["losses"], ledger["origins"]) if ledger else []
    refuters, known = ledger.get("refuters", np.empty(0, int)), {point.subset for point in checked}
    for message in messages:  # the islands' own losses take account of the refuting rows, which the referee's cannot
        random = stream(search.settings.seed, search.fold, epoch)
        origins = np.tile([message["island"], epoch], (len(message["losses"]), 1))
        nominees += _points(search, nearest(space, message["subsets"], random), message["losses"], origins)
    cheapest = min((point.cost for point in checked if point.loss == 0), default=np.inf)
    for source in (nominees, front):
        for point in merge([], [point for point in source if point.subset not in known and point.cost < cheapest]):
            verdict = yield from check(search, np.array(point.subset, np.int32), point.loss == 0)
            refuters = np.append(refuters, np.setdiff1d(verdict.refuters, refuters))
            checked.append(point._replace(loss=verdict.lost / len(search.problem.target)))
            known.add(point.subset)
    front = merge([], checked)
    found = {CORE: ledger[CORE]} if CORE in ledger else {}
    if search.fold == 0 and not found and front and front[-1].loss == 0:
        found[CORE] = yield from core(search, np.array(front[-1].subset, np.int32))
    return found | {
        "checked": pack([point.subset for point in checked], space),
        "losses": np.array([point.loss for point in checked]),
        "origins": np.array([(point.island, point.epoch) for point in checked], int).reshape(-1, 2),
        "refuters": refuters[-search.settings.section("coevolution").sample :],
    }, front


def _verdict(search: Search, subset: np.ndarray) -> Verdict:
    halting.check()
    return run_here(check(search, subset))


def _irreducible(search: Search, subset: np.ndarray) -> np.ndarray:
    for feature in np.setdiff1d(subset, search.space.include) if len(subset) > 1 else ():
        if not _verdict(search, subset[subset != feature]).lost:
            return _irreducible(search, subset[subset != feature])
    return subset


def findings(search: Search, states: list[State], front: list[Point]) -> Findings:
    if not is_referee(search):
        return {}
    best = front[-1]
    offered = dict.fromkeys([best.subset, *(unpack(subset) for state in states for subset in state[ARCHIVE])])
    reducts: dict[tuple[int, ...], float] = {}
    for subset in [subset for subset in offered if len(subset) == len(best.subset)][:_MOST_TRIED]:
        if len(reducts) < _MOST_REDUCTS and not _verdict(search, features := np.array(subset, np.int32)).lost:
            reduct = _irreducible(search, features)
            reducts[unpack(reduct)] = _verdict(search, reduct).dependency
    listed = sorted(reducts, key=len)
    if states and CORE in states[0]:
        needed = states[0][CORE]
    else:
        needed = run_here(core(search, np.array(listed[0], np.int32) if listed else np.sort(attributes_of(search))))
    return {
        "reducts": {
            "size": np.array([len(reduct) for reduct in listed], int),
            "dependency": np.array([reducts[reduct] for reduct in listed], float),
            "features": pack(listed, search.space),
        },
        "core": {"features": needed[None], "dependency": np.array([1 - decisions_of(search).spare.mean()])},
    }
