"""The genetic operators."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spaces import assert_allowed, naive_cost, naive_front, random_space, seeds

from islands.compiled.randomness import stream
from islands.search.operators import COST, LOSS, UNFITNESS, Breeding, Survival, breed, survive
from islands.search.space import Prices, open_space
from islands.search.subsets import draw, pack, unpack


def children_of(space, parents, unfitness, count, cuts=(), roulette=False, crossover=1.0, breeders=10):
    """Each is bred with an empty cache, so that none is mutated for being a repeat."""
    rates, random = Breeding(breeders, crossover, 0.0, roulette, np.array(cuts, np.int64)), stream("children")
    population, scores = pack(parents, space), np.tile(np.array(unfitness, float)[:, None], 3)
    broods = (breed(space, population, scores, rates, 1, np.zeros(2, np.uint64), random)[0] for _ in range(count))
    return Counter(unpack(brood[0]) for brood in broods)


@pytest.mark.parametrize("cuts", [(1,), (2,), (3,), (1, 2, 3)])
def test_point_crossover_gives_the_children_that_bit_strings_would(cuts):
    parents = [(0, 1, 3, 6), (0, 2, 4, 5)]
    masks = [np.isin(np.arange(7), parent) for parent in parents]
    expected = set(parents)  # when one is drawn twice
    for places in (places for count in cuts for places in combinations(range(1, 7), count)):
        swapped = np.searchsorted(places, np.arange(7), side="right") % 2 == 1
        expected |= {unpack(np.flatnonzero(np.where(swapped, *pair))) for pair in (masks, masks[::-1])}
    assert set(children_of(open_space(7, 1, 7), parents, [1, 1], 3000, cuts)) == expected


def test_uniform_crossover_keeps_what_both_have_and_tosses_for_the_rest():
    children = children_of(open_space(7, 1, 7), [(0, 1, 5), (0, 3)], [1, 1], 1000)
    assert set(children) == {(0, *rest) for size in range(4) for rest in combinations((1, 3, 5), size)}


@pytest.mark.parametrize(
    ("roulette", "breeders", "shares"),
    [(True, 3, [4 / 7, 2 / 7, 1 / 7]), (True, 2, [2 / 3, 1 / 3, 0]), (False, 2, [1 / 2, 1 / 2, 0])],
)
def test_parents_chances(roulette, breeders, shares):
    parents = [(0,), (1,), (2,)]
    children = children_of(open_space(3, 1, 3), parents, [1, 2, 4], 4000, (), roulette, 0.0, breeders)
    assert [children[parent] / 4000 for parent in parents] == pytest.approx(shares, abs=0.025)


@given(seeds, st.booleans(), st.lists(st.integers(1, 3), max_size=3), st.sampled_from([0.0, 0.3, 0.9]))
def test_children_are_allowed_and_new(seed, roulette, cuts, mutation):
    space, random, seen = random_space(seed), stream(seed), np.zeros(1 << 20, np.uint64)
    rates = Breeding(4, 0.7, mutation, roulette, np.array(cuts, np.int64))
    children, _ = breed(space, draw(space, 6, 5, random), np.ones((6, 3)), rates, 30, seen, random)
    assert_allowed(space, children)
    assert len(set(map(unpack, children))) == len(children) > 0


def survivors(prices, subsets, losses, rule):
    """Half are there already, and half are children."""
    half, state = len(subsets) // 2, (subsets[:0], np.empty((0, 3)))
    state = survive(prices, *state, subsets[:half], losses[:half], rule._replace(room=100))
    return survive(prices, *state, subsets[half:], losses[half:], rule)


@given(seeds, st.integers(1, 25), st.booleans())
def test_the_fittest_survive(seed, room, by_accuracy):
    space, losses = random_space(seed), np.random.default_rng(seed).random(20)
    subsets = draw(space, 20, 5, stream(seed))
    prices = np.array([naive_cost(space.prices, unpack(subset)) for subset in subsets])
    fitness = (1 - losses) / (1 + 0.1 * prices) if by_accuracy else 1 / (losses * np.exp(0.1 * prices))
    kept, scores = survivors(space.prices, subsets, losses, Survival(room, 0.1, by_accuracy, False))
    best = np.argsort(-fitness)[:room]
    np.testing.assert_array_equal(kept, subsets[best])
    np.testing.assert_allclose(scores, np.column_stack([1 / fitness, losses, prices])[best], atol=1e-6)


def front_survivors(prices, losses, room):
    count = len(prices)
    own = Prices(np.array(prices, float), np.zeros(count), np.full(count, -1))
    subsets = np.arange(count, dtype=np.int32)[:, None].copy()
    return survivors(own, subsets, np.array(losses, float), Survival(room, 0.1, True, True))


@given(seeds, st.integers(1, 25))
def test_fronts_survive_one_after_another(seed, room):
    random = np.random.default_rng(seed)
    pairs = list(zip(random.integers(0, 8, 20).tolist(), (random.integers(0, 8, 20) / 10).tolist(), strict=True))
    _, scores = front_survivors(*zip(*pairs, strict=True), room)
    assert len(scores) == min(room, 20)
    assert (np.diff(scores[:, UNFITNESS]) >= 0).all()
    kept = Counter(zip(scores[:, COST], scores[:, LOSS], strict=True))
    while pairs and kept.total() >= len(front := Counter(pairs[at] for at in naive_front(pairs))):
        assert front <= kept
        kept, pairs = kept - front, list((Counter(pairs) - front).elements())
    assert kept <= Counter(pairs[at] for at in naive_front(pairs))


def test_a_front_that_is_too_long_keeps_its_ends_and_its_knee():
    kept, _ = front_survivors([1, 2, 3, 50, 51, 100], [0.5, 0.49, 0.2, 0.19, 0.185, 0.18], 3)
    assert sorted(kept[:, 0]) == [0, 2, 5]
