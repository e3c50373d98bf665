"""Subsets, fronts and enumeration, against naive twins."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from spaces import allowed_subsets, assert_allowed, naive_cost, naive_front, random_space, seeds

from islands.compiled.randomness import stream
from islands.search import exhaustive
from islands.search.front import Point, gain, loss_within, merge
from islands.search.subsets import costs, draw, legalise, pack, undominated, unpack

points = st.lists(st.tuples(st.integers(0, 6).map(float), st.integers(1, 6).map(float)), max_size=15)


@given(seeds)
def test_a_group_pays_its_largest_overhead_once(seed):
    space = random_space(seed)
    every = sorted(allowed_subsets(space, within_budget=False))
    assert costs(space.prices, pack(every, space)).tolist() == [naive_cost(space.prices, subset) for subset in every]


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
