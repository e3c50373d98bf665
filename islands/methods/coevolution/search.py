"""One subpopulation's epoch in a cooperative search for the cheapest subset that loses nothing."""

import math

import numpy as np

from islands.methods.coevolution.objective import Shortfall
from islands.methods.coevolution.shares import Part, archive, fitness
from islands.parallel import halting
from islands.search.epoch import Epoch, EpochResult
from islands.search.objective import Objective
from islands.search.operators import Breeding, breed
from islands.search.space import Space
from islands.search.subsets import costs, draw, nearest, undominated

ARCHIVE, _MEMBERS, _PENALTY = "reduct_archive", "reduct_members", "reduct_penalty"
_LEAST_PENALTY, _MOST_PENALTY = 1 / 64, 4.0
_REACH = 64  # features that an elite tries for each place
_ROUND_WORK = 1e9  # between two looks for a signal
_OWN_WORK = 2.4e7  # of the Python in an epoch
_PROBES = 4  # pairs of features tested for interaction
_SYNERGY = 0.05  # a pair interacts if it gains this share of the loss more than its two features do apart


def _share_space(space: Space, share: np.ndarray) -> Space:
    allowed, odds = np.zeros_like(space.allowed), np.arange(1, len(share) + 1) / max(len(share), 1)
    allowed[share] = True
    most, nothing = min(space.most, len(share)), space.include[:0]
    return space._replace(least=0, most=most, include=nothing, free=share, odds=odds, allowed=allowed, max_cost=np.inf)


def _among(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """np.isin for indices, without its overhead. Padding of -1 in `others` matches nothing."""
    return np.bincount(others.ravel() + 1, minlength=values.max(initial=0) + 2)[values + 1] > 0


def _reach(part: Part, elites: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """A draw that favours the elites' features, the island's own share, and the relevant."""
    odds = np.where(part.owned, 4, 1) / np.arange(8, len(part.features) + 8) + _among(part.features, elites)
    return part.features[np.sort(np.argsort(generator.exponential(size=len(odds)) / odds)[:_REACH])]


def _links(objective: Objective, part: Part, elite: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Pairs of the elite's features that interact, as places among the part's."""
    places = generator.permutation(np.flatnonzero(_among(part.features, elite)))[: 2 * _PROBES]
    pairs = places[: len(places) // 2 * 2].reshape(-1, 2)
    probes = np.full((1 + 3 * len(pairs), 2), -1, np.int32)
    probes[1::3] = part.features[pairs]
    probes[2::3, 0], probes[3::3, 0] = probes[1::3, 0], probes[1::3, 1]
    losses = objective(probes)
    return pairs[losses[2::3] + losses[3::3] - losses[1::3] - losses[0] > _SYNERGY * losses[0]]


def cooperate(objective: Shortfall, space: Space, epoch: Epoch, part: Part) -> EpochResult:
    random, generator = epoch.random, np.random.default_rng(epoch.random)
    space = space._replace(least=max(1, len(space.include)))  # the caller fills up what is too short
    own, penalty = _share_space(space, part.features[part.owned]), float(epoch.state.get(_PENALTY, [1.0])[0])
    subsets = np.concatenate([epoch.arrivals, epoch.state.get(ARCHIVE, draw(space, 1, 2, random)), *part.elites])
    losses, members = objective(subsets), nearest(own, epoch.state.get(_MEMBERS, subsets), random)
    links, reach = _links(objective, part, subsets[-1], generator), _reach(part, subsets, generator)
    seen, rates = np.zeros(256, np.uint64), Breeding(part.members, 0.6, 0.5, False, np.empty(0, np.int64))
    met = np.arange(len(subsets))
    rounds = math.ceil(epoch.work / _ROUND_WORK)
    for left in range(rounds, 0, -1):
        halting.check()
        elites = subsets[met][archive(space, subsets[met], losses[met], penalty)]
        partner = elites[generator.integers(len(elites))]
        others = np.where(own.allowed[partner], -1, partner)
        children, _ = breed(own, members, np.ones((len(members), 3)), rates, part.members, seen, random)
        members = np.concatenate([members, children])
        completed = nearest(space, np.hstack([members, np.tile(others, (len(members), 1))]), random)
        found = [(subsets[met], losses[met]), (completed, objective(completed))]
        order = np.argsort(fitness(space.prices, *found[1], penalty), kind="stable")[: part.members]
        members = members[order]
        # The best member is made whole, and then the best elite looks for better at its own size.
        work = (epoch.work - _OWN_WORK - objective.work) / left / 2
        for start, limit in ((completed[order[0]], space.most), (elites[0], int(np.sum(elites[0] >= 0)))):
            found.append(objective.explore(space, start, limit, reach, work, random))
        subsets, losses = (np.concatenate(column) for column in zip(*found, strict=True))
        kept, front = archive(space, subsets, losses, penalty), undominated(costs(space.prices, subsets), losses)
        met = np.append(kept, front[~_among(front, kept)])
    best = float(fitness(space.prices, subsets[kept], losses[kept], 1.0).min())
    admitted = epoch.arrived_in(subsets[kept])
    # The penalty keeps the best elite near the line between the subsets that lose something and those that do not.
    penalty = min(max(penalty * (2 if losses[kept[0]] > 0 else 0.5), _LEAST_PENALTY), _MOST_PENALTY)
    state = {ARCHIVE: subsets[kept], _MEMBERS: members, _PENALTY: np.array([penalty])}
    message = {"subsets": subsets[met], "losses": losses[met], "links": links}
    message |= {"best": np.array(best), "penalty": np.array(penalty)}
    elites, loss, met = subsets[kept], losses[kept[0]], met[::-1]
    return EpochResult(state, elites, loss, subsets[met], losses[met], admitted, objective.evaluations, message=message)
