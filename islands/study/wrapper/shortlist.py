"""The best subset of the chosen size: shortlists for the estimator to judge, and steered epochs between them."""

from dataclasses import replace
from itertools import count

import numpy as np

from islands.compiled.randomness import stream
from islands.methods.method import Search
from islands.parallel.plans import Plan, Task, call
from islands.prepare.folds import Split
from islands.search import exhaustive
from islands.search.front import Point
from islands.search.subsets import costs, nearest, pack, unpack
from islands.study.assessment import Piece
from islands.study.candidates import consensus
from islands.study.inner import Once
from islands.study.preparation import Fold
from islands.study.study import Study
from islands.study.wrapper import steering
from islands.study.wrapper.steering import Subset
from islands.study.wrapper.verdicts import Losses, judge, usable

SAVED_AS = "shortlist "
# By default, a tenth of the subsets that forward selection would try, within these bounds.
_SHARE, _FEWEST, _MOST = 0.1, 8, 40


def _narrowed(search: Search, point: Point) -> Search:
    """To subsets of this one's size or, with prices, of at most its cost."""
    space, size = search.space, len(point.subset)
    if not search.settings.data.costs:
        return replace(search, space=space._replace(least=size, most=size))
    least_cost = costs(space.prices, pack([space.cheapest], space))[0]
    is_open = isinstance(search.settings.select.size, str)
    return replace(search, space=space._replace(max_cost=max(point.cost, least_cost))) if is_open else search


def _allowance(search: Search, size: int, spent: int, splits: int) -> int:
    """How many subsets may be judged."""
    if isinstance(fits := search.settings.estimator.fits, int):
        return (fits - spent) // splits
    forward = sum(len(search.space.free) - step for step in range(size - len(search.space.include)))
    return int(np.clip(_SHARE * forward, _FEWEST, _MOST))


def _starts(search: Search, offers: list[Point], allowance: int) -> tuple[list[Subset], bool]:
    """The first subsets to judge, and whether they are all that there are."""
    space, random = search.space, stream(search.settings.seed, search.fold, "shortlist")
    subsets = nearest(space, pack([point.subset[: space.most] for point in offers], space), random)
    if is_whole := exhaustive.count(space) <= allowance:
        subsets = np.concatenate([subsets, exhaustive.share(space, 0, 1)])
    return list(dict.fromkeys(map(unpack, subsets))), is_whole


def best_subset(
    study: Study, fold: Fold, front: list[Point], offers: list[Point], splits: list[Split], known: Losses, once: Once
) -> Plan[tuple[Subset, int]]:
    """Of the size of the first offer, with the number of fits in all. `known` has those that chose the size."""
    search = _narrowed(fold.search, offers[0])
    allowance = _allowance(search, len(offers[0].subset), len(known), len(splits))
    if allowance < 2 or exhaustive.count(search.space) == 1:
        return offers[0].subset, len(known)
    (starts, is_whole), ranking = yield [Task(_starts, (search, offers, allowance)), Task(consensus, (fold, front))]
    subsets, losses, weights = list[Subset](), np.empty((0, len(splits))), [] if is_whole else steering.FIRST_WEIGHTS

    def shortlist() -> Plan[Piece]:
        listed = [*subsets] or [*starts]
        for own in (yield [Task(steering.nominees, (search, one, listed, at)) for at, one in enumerate(weights)]):
            listed += [subset for subset in own if subset not in listed][:1]
        new = listed[len(subsets) : allowance]
        return {
            "subsets": pack(new, search.space),
            "losses": np.array((yield from judge(study, fold, splits, new, known))),
        }

    for nth in count():
        piece = yield from once(f"{SAVED_AS}{nth}", shortlist())
        if len(piece["subsets"]):
            subsets, losses = subsets + list(map(unpack, piece["subsets"])), np.vstack([losses, piece["losses"]])
            best, weights = yield from call(steering.learn, search, ranking, subsets, usable(losses))
        if is_whole or len(subsets) == allowance or not len(piece["subsets"]):
            break
    return best, len(known.keys() | {(subset, nth) for subset in subsets for nth in range(len(splits))})
