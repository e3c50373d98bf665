"""The master's part in cooperative co-evolution: rewards, shares of the features, and the archive of elites."""

import math
import statistics
from typing import NamedTuple

import numpy as np

from islands.compiled.jit import kernel
from islands.search.epoch import State
from islands.search.space import Prices, Space
from islands.search.subsets import costs, key_of, size_of

_ARCHIVE_ROOM = 10
_CROWDING = 0.5  # features' worth of penalty for each better elite in the same cell
_SETTLED = 0.01  # a best score that moves by a smaller share has stopped differing
_MOST_LINKS = 32


class Part(NamedTuple):
    """What one subpopulation is given."""

    features: np.ndarray  # those of all subpopulations, most relevant first
    owned: np.ndarray  # whether each is in this one's share
    elites: list[np.ndarray]  # the master's archive, once there is one
    members: int


@kernel
def fitness(prices: Prices, subsets: np.ndarray, losses: np.ndarray, penalty: float) -> np.ndarray:
    """The cost, in features of mean price, and the penalty on the loss. Lower is better."""
    values, features, total = costs(prices, subsets), 0, 0.0
    for index in range(len(values)):
        features, total = features + size_of(subsets[index]), total + values[index]
    for index in range(len(values)):
        values[index] = values[index] * (features / max(total, 1e-9)) + penalty * losses[index]
    return values


@kernel
def _crowded(subsets: np.ndarray, losses: np.ndarray, values: np.ndarray, order: np.ndarray) -> np.ndarray:
    """The values in this order, each raised for those before it in its cell. A subset's repeats are infinite."""
    crowded, cells, keys = np.empty(len(order)), np.empty(len(order), np.int64), np.empty(len(order), np.uint64)
    for place, index in enumerate(order):
        cells[place], keys[place] = (
            size_of(subsets[index]) * 4096 + math.frexp(losses[index])[1],
            key_of(subsets[index]),
        )
        neighbours, is_repeat = 0, False
        for before in range(place):
            neighbours += cells[before] == cells[place] and crowded[before] < np.inf
            is_repeat |= keys[before] == keys[place]
        crowded[place] = np.inf if is_repeat else values[index] + _CROWDING * neighbours
    return crowded


def archive(space: Space, subsets: np.ndarray, losses: np.ndarray, penalty: float) -> np.ndarray:
    """The indices of the best different subsets, best first, on a grid of size against doublings of the loss."""
    values = fitness(space.prices, subsets, losses, penalty)
    order = len(values) - 1 - values[::-1].argsort(kind="stable")  # of equals, the newest comes first
    crowded = _crowded(subsets, losses, values, order)
    best = crowded.argsort(kind="stable")[:_ARCHIVE_ROOM]
    return order[best[crowded[best] < np.inf]]


def _first_owners(features: np.ndarray, peers: int) -> np.ndarray:
    return np.arange(len(features)) % peers


def part_of(notice: State, features: np.ndarray, nth: int, peers: int, population: int) -> Part:
    if not notice:
        return Part(features, _first_owners(features, peers) == nth, [], population)
    members = max(2, round(population * peers * _quotas(notice["rewards"])[nth]))
    return Part(features, notice["owners"] == nth, [notice["elites"]], members)


def _quotas(rewards: np.ndarray) -> np.ndarray:
    """Half of all rewards is shared out evenly."""
    shared = rewards + rewards.mean() + 1e-12
    return shared / shared.sum()


def reassign(
    owners: np.ndarray, quotas: np.ndarray, settled: np.ndarray, links: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Merge the shares of the settled subpopulations, and split them anew so that all shares meet their quotas.

    `links` are pairs of places in `owners`, and stay together.
    """
    groups = np.arange(len(owners))
    for one, other in links.tolist():
        groups[groups == groups[one]] = groups[other]
    seats = np.where(settled[owners], len(quotas) * random.random(len(owners)), owners + random.random(len(owners)))
    ranks = np.argsort(np.argsort(seats[groups], kind="stable"))
    return np.searchsorted(np.cumsum(quotas)[:-1] * len(owners), ranks + 0.5)[groups]


def settle(
    space: Space, features: np.ndarray, notice: State, messages: list[State], gains: list[float], seed: int
) -> State:
    """The next notice, from the subpopulations' messages and what each gained for the front."""
    bests, penalty = (np.array([message[name] for message in messages]) for name in ("best", "penalty"))
    links = np.concatenate([notice.get("links", messages[0]["links"][:0]), *(message["links"] for message in messages)])
    rewards = (notice.get("rewards", 0) + np.array(gains)) / 2
    settled = np.abs(bests - notice.get("bests", np.inf)) <= _SETTLED * bests
    owners, links = notice.get("owners", _first_owners(features, len(messages))), links[-_MOST_LINKS:]
    subsets, losses = (
        np.concatenate([message[name][:_ARCHIVE_ROOM] for message in messages]) for name in ("subsets", "losses")
    )
    middle = float(statistics.median(penalty))
    contenders = fitness(space.prices, subsets, losses, middle).argsort(kind="stable")[:200]
    return {
        "elites": subsets[contenders[archive(space, subsets[contenders], losses[contenders], middle)]],
        "owners": reassign(owners, _quotas(rewards), settled, links, np.random.default_rng(seed)),
        "rewards": rewards,
        "bests": bests,
        "links": links,
    }
