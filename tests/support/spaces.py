"""Small random spaces of subsets, and naive twins of what is computed on them."""

from itertools import combinations

import numpy as np
from hypothesis import strategies as st

from islands.job.pricing import cheapest_subset
from islands.search.space import Prices, Space
from islands.search.subsets import pack, unpack

seeds = st.integers(0, 2**32)


def naive_cost(prices, subset):
    overheads = {}
    for feature in subset:
        if (group := prices.group[feature]) >= 0:
            overheads[group] = max(overheads.get(group, 0), prices.overhead[feature])
    return round(sum(prices.own[feature] for feature in subset) + sum(overheads.values()), 9)


def random_space(seed):
    """Up to nine features, some included and some barred, with groups, free ones and mostly a tight budget."""
    random = np.random.default_rng(seed)
    count = int(random.integers(1, 10))
    group = random.integers(-1, 3, count)
    prices = Prices(random.integers(0, 30, count) / 10, random.integers(0, 40, count) / 10 * (group >= 0), group)
    usable = random.permutation(count)[: max(1, count - random.integers(3))].astype(np.int32)
    included = random.integers(min(3, len(usable) + 1))
    include, free = np.sort(usable[:included]), usable[included:]
    least, most = sorted(random.integers(max(1, included), len(usable) + 1, 2).tolist())
    cheapest, cost = cheapest_subset(prices, include, free, least)
    budget, odds = cost + random.choice([0, 1, 4, np.inf]), np.arange(1, len(free) + 1) / max(len(free), 1)
    return Space(least, most, include, free, odds, np.isin(np.arange(count), usable), prices, budget, cheapest)


def allowed_subsets(space, within_budget=True):
    features = np.flatnonzero(space.allowed).tolist()
    return {
        subset
        for size in range(space.least, space.most + 1)
        for subset in combinations(features, size)
        if set(space.include) <= set(subset)
        and (naive_cost(space.prices, subset) <= space.max_cost or not within_budget)
    }


def assert_allowed(space, subsets):
    listed = list(map(unpack, subsets))
    assert set(listed) <= allowed_subsets(space)
    np.testing.assert_array_equal(subsets, pack(listed, space))


def naive_front(pairs):
    best = [a for a in set(pairs) if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in pairs)]
    return [pairs.index(pair) for pair in sorted(best)]
