"""Subsets, the currency of all islands.

A subset is a row of ascending int32 feature indices, padded with -1 to the space's largest size.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from islands.compiled.jit import inline, kernel
from islands.compiled.randomness import scramble, uniform
from islands.search.space import Prices, Space


def pack(subsets: Iterable[Sequence[int] | np.ndarray], space: Space) -> np.ndarray:
    listed = list(subsets)
    packed = np.full((len(listed), space.most), -1, np.int32)
    for row, subset in zip(packed, listed, strict=True):
        row[: len(subset)] = subset
    return packed


def unpack(subset: np.ndarray) -> tuple[int, ...]:
    return tuple(subset[subset >= 0].tolist())


@inline
def size_of(subset: np.ndarray) -> int:
    size = 0
    for feature in subset:
        size += feature >= 0
    return size


@inline
def key_of(subset: np.ndarray) -> np.uint64:
    key = np.uint64(1)
    for feature in subset:
        key += scramble(feature)
    return key


@inline
def holds(subset: np.ndarray, size: int, feature: int) -> bool:
    found = False
    for place in range(size):
        found |= subset[place] == feature
    return found


@inline
def insert(subset: np.ndarray, size: int, feature: int) -> None:
    while size > 0 and subset[size - 1] > feature:
        subset[size], size = subset[size - 1], size - 1
    subset[size] = feature


@inline
def remove(subset: np.ndarray, size: int, place: int) -> None:
    for later in range(place, size - 1):
        subset[later] = subset[later + 1]
    subset[size - 1] = -1


@inline
def add_one(space: Space, subset: np.ndarray, size: int, random: np.ndarray) -> None:
    """Add a feature that the subset lacks, favouring the relevant ones."""
    while True:
        chance, low, high = uniform(random), 0, len(space.odds) - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if space.odds[middle] <= chance else (low, middle)
        if not holds(subset, size, space.free[low]):
            insert(subset, size, space.free[low])
            return


@inline
def drop_one(space: Space, subset: np.ndarray, size: int, random: np.ndarray) -> None:
    """Drop a random feature, other than those that must be included."""
    while True:
        place = int(uniform(random) * size)
        if not holds(space.include, len(space.include), subset[place]):
            remove(subset, size, place)
            return


@inline
def resize(space: Space, subset: np.ndarray, size: int, wanted: int, random: np.ndarray) -> int:
    """Bring a subset to the allowed size that is nearest to `wanted`, and return it."""
    wanted = min(max(wanted, space.least), space.most)
    for longer in range(size, wanted, -1):
        drop_one(space, subset, longer, random)
    for shorter in range(size, wanted):
        add_one(space, subset, shorter, random)
    return wanted


@inline
def cost_of(prices: Prices, subset: np.ndarray) -> float:
    total = 0.0
    for place in range(size_of(subset)):
        feature = subset[place]
        total += prices.own[feature]
        if prices.group[feature] >= 0:
            paid = 0.0
            for earlier in subset[:place]:
                paid = max(paid, prices.overhead[earlier] if prices.group[earlier] == prices.group[feature] else 0.0)
            total += max(0.0, prices.overhead[feature] - paid)
    return np.rint(total * 1e9) / 1e9  # so that 0.1 + 0.2 is within a budget of 0.3


@kernel
def costs(prices: Prices, subsets: np.ndarray) -> np.ndarray:
    totals = np.empty(len(subsets))
    for index in range(len(subsets)):
        totals[index] = cost_of(prices, subsets[index])
    return totals


@inline
def afford(space: Space, subset: np.ndarray, size: int, random: np.ndarray) -> int:
    """Drop features until the subset is within max_cost or, at the least size, trade them for the cheapest subset's."""
    while space.max_cost < np.inf and cost_of(space.prices, subset) > space.max_cost:
        if size > space.least:
            drop_one(space, subset, size, random)
            size -= 1
            continue
        place, cheap = int(uniform(random) * size), space.cheapest[int(uniform(random) * size)]
        if not holds(space.cheapest, size, subset[place]) and not holds(subset, size, cheap):
            remove(subset, size, place)
            insert(subset, size - 1, cheap)
    return size


@kernel
def legalise(space: Space, subsets: np.ndarray, sizes: np.ndarray, random: np.ndarray) -> np.ndarray:
    """Allowed subsets near these, which may have any width. Where `sizes` is not 0, it is the size to aim for."""
    legal = np.empty((len(subsets), space.most), np.int32)
    subset = np.empty(subsets.shape[1] + space.most + 1, np.int32)
    for index in range(len(subsets)):
        subset[:], size = -1, 0
        for source in (space.include, subsets[index]):
            for feature in source:
                if feature >= 0 and space.allowed[feature] and not holds(subset, size, feature):
                    insert(subset, size, feature)
                    size += 1
        afford(space, subset, resize(space, subset, size, sizes[index] or size, random), random)
        for place in range(space.most):
            legal[index, place] = subset[place]
    return legal


def nearest(space: Space, subsets: np.ndarray, random: np.ndarray) -> np.ndarray:
    """Allowed subsets near these, and of their sizes where the space allows that."""
    return legalise(space, subsets, np.zeros(len(subsets), np.int64), random)


def draw(space: Space, count: int, largest: int, random: np.ndarray) -> np.ndarray:
    """Random subsets with up to `largest` features besides those included, where the space allows that."""
    sizes = len(space.include) + 1 + (np.arange(count) + int(random[0] >> np.uint64(40))) % largest
    return legalise(space, np.empty((count, 0), np.int32), sizes, random)


def undominated(costs: np.ndarray, losses: np.ndarray) -> np.ndarray:
    """The indices, by rising cost, of the points that beat every point as cheap. Of equals, the first is kept."""
    order = np.lexsort((losses, costs))
    kept = np.ones(len(order), bool)
    kept[1:] = losses[order][1:] < np.minimum.accumulate(losses[order])[:-1]
    return order[kept]
