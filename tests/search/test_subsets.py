"""Subsets, fronts and enumeration, against naive twins."""

from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from islands.compiled.randomness import stream
from islands.job.pricing import cheapest_subset
from islands.search import exhaustive
from islands.search.front import Point, gain, loss_within, merge
from islands.search.space import Prices, Space
from islands.search.subsets import costs, draw, legalise, pack, undominated, unpack

seeds = st.integers(0, 2**32)
points = st.lists(st.tuples(st.integers(0, 6).map(float), st.integers(1, 6).map(float)), max_size=15)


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


@given(seeds)
def test_a_group_pays_its_largest_overhead_once(seed):
    space = random_space(seed)
    every = sorted(allowed_subsets(space, within_budget=False))
    assert costs(space.prices, pack(every, space)).tolist() == [naive_cost(space.prices, subset) for subset in every]


@given(seeds)
def test_no_subset_of_its_size_is_cheaper_than_the_cheapest(seed):
    space = random_space(seed)
    for size in range(space.least, space.most + 1):
        rivals = allowed_subsets(space._replace(least=size, most=size), within_budget=False)
        subset, cost = cheapest_subset(space.prices, space.include, space.free, size)
        assert unpack(subset) in rivals
        assert cost == naive_cost(space.prices, subset) == min(naive_cost(space.prices, rival) for rival in rivals)


@given(seeds, st.integers(1, 12))
def test_drawn_and_repaired_subsets_are_allowed(seed, width):
    space, random = random_space(seed), np.random.default_rng(seed)
    assert_allowed(space, draw(space, 20, width, stream(seed)))
    wild = random.integers(-1, len(space.allowed), (20, width)).astype(np.int32)
    assert_allowed(space, legalise(space, wild, random.integers(0, 12, 20), stream(seed)))


@given(seeds)
def test_repair_leaves_an_allowed_subset_alone(seed):
    space = random_space(seed)
    subsets = pack(sorted(allowed_subsets(space)), space)
    np.testing.assert_array_equal(legalise(space, subsets, np.zeros(len(subsets), np.int64), stream(seed)), subsets)


@given(seeds, st.integers(1, 20))
def test_the_islands_shares_hold_every_allowed_subset_once(seed, shares):
    space = random_space(seed)
    listed = [unpack(subset) for index in range(shares) for subset in exhaustive.share(space, index, shares)]
    assert sorted(listed) == sorted(allowed_subsets(space))
    assert exhaustive.count(space) == len(allowed_subsets(space, within_budget=False))


def naive_front(pairs):
    best = [a for a in set(pairs) if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in pairs)]
    return [pairs.index(pair) for pair in sorted(best)]


def as_points(pairs, island=0):
    return [Point((index,), cost, loss, island, 0) for index, (cost, loss) in enumerate(pairs)]


@given(points)
def test_undominated_keeps_the_first_of_equals(pairs):
    assert undominated(*np.array(pairs).reshape(-1, 2).T).tolist() == naive_front(pairs)


@given(points, points)
def test_merging_and_gain(first, second):
    front, nominees = merge([], as_points(first)), as_points(second, island=1)
    assert merge(front, nominees) == [(as_points(first) + nominees)[at] for at in naive_front(first + second)]
    offered = [min((loss for cost, loss in first if cost <= budget), default=np.inf) for budget, _ in second]
    prices, losses = np.array([(point.cost, point.loss) for point in front]).reshape(-1, 2).T
    assert loss_within(prices, losses, np.array([cost for cost, _ in second])).tolist() == offered
    assert gain(front, nominees) == max([0, *(1 - new[1] / old for new, old in zip(second, offered, strict=True))])
