import numpy as np
import pytest
from builders import (
    problem_of,
)
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit

from islands.compiled.randomness import stream
from islands.methods.swarm import particles
from islands.methods.swarm.archive import admit, empty_archive
from islands.methods.swarm.graph import Graph
from islands.methods.swarm.particles import Flock, Motion, Pool
from islands.methods.swarm.ratios import best_first, feature_ratios, node_weights
from islands.prepare.problem import gather
from islands.search.space import open_space
from islands.search.subsets import pack, unpack

seeds = st.integers(0, 10_000)


def random_problem(seed, classes, is_sparse):
    """A problem, and its columns as (rows, features). The first feature is constant."""
    random = np.random.default_rng(seed)
    values = random.standard_normal((30, 12)) * (random.random((30, 12)) < 0.6) * (np.arange(12) > 0)
    problem = problem_of(sparse.csc_array(values) if is_sparse else values, np.arange(30) % classes, metric="accuracy")
    return problem, gather(problem.columns, np.arange(12), 0, 30).T.astype(float)


@given(seeds, st.integers(2, 4), st.booleans())
def test_ratios_match_their_definition(seed, classes, is_sparse):
    problem, x = random_problem(seed, classes, is_sparse)
    ratios = feature_ratios(problem)[1]
    for label in range(classes):
        one, rest = x[problem.target.labels == label], x[problem.target.labels != label]
        noise = np.maximum(one.std(axis=0, ddof=1) + rest.std(axis=0, ddof=1), 0.1)
        np.testing.assert_allclose(ratios[:, label], (one.mean(axis=0) - rest.mean(axis=0)) / noise, atol=1e-5)


def test_the_cut_takes_from_each_class_in_turn():
    raised = np.array([5, 4, 3, -1, -2, 0.5])
    assert best_first(np.column_stack([raised, -raised])).tolist() == [0, 4, 1, 3, 2, 5]


@given(seeds, st.booleans(), st.booleans())
def test_scores_match_their_definition_in_any_pool(seed, signed, is_sparse):
    problem, x = random_problem(seed, 2, is_sparse)
    columns, ratios = feature_ratios(problem)
    nodes, random = node_weights(ratios), np.random.default_rng(seed)
    graph = Graph(problem, {"nodes": nodes, "columns": columns}, signed)
    listed = [np.sort(random.choice(np.arange(1, 12), size, replace=False)) for size in (1, 2, 3, 7)]
    subsets = pack(listed, open_space(12, 1, 7))
    scores = graph.scores_anywhere(subsets)
    assert scores[0, 1] == 1
    for subset, found in zip(listed[1:], scores[1:], strict=True):
        size, r = len(subset), np.corrcoef(x[:, subset].T)[np.triu_indices(len(subset), 1)]
        relevance, overlap = nodes[subset].mean(), np.mean((1 + r) / 2 if signed else abs(r))
        between = relevance**2 / (1 + relevance**2)
        merit = size * relevance / np.sqrt(size + size * (size - 1) * max((overlap - between) / (1 - between), 0))
        np.testing.assert_allclose(found, [relevance, 1 - np.mean(r if signed else abs(r)), 1 / (1 + merit)], atol=1e-5)
    assert [graph(subset[None])[0] for subset in subsets] == scores[:, 2].tolist()


def naive_shelf(offers, room):
    shelf, taken = [], []
    for offer in offers:
        if not any(held[0] >= offer[0] and held[1] >= offer[1] for held in shelf):
            shelf = sorted([offer, *(held for held in shelf if held[0] > offer[0] or held[1] > offer[1])])
        if len(shelf) > room:
            points, best = np.array(shelf)[:, :2], min(shelf, key=lambda held: held[2])
            crowding = (abs(points[2:] - points[:-2]) * np.ptp(points, axis=0)[::-1]).sum(axis=1)
            shelf.remove(min(pair for pair in zip(crowding, shelf[1:-1], strict=True) if pair[1] != best)[1])
        taken.append(offer in shelf)
    return shelf, taken


@given(seeds, st.sampled_from([4, 6, 100]))
def test_the_archive_matches_a_naive_one(seed, room):
    random, space = np.random.default_rng(seed), open_space(200, 1, 2)
    first = random.integers(20, size=120)
    scores = np.column_stack([first, 20 - first + random.integers(4, size=120), random.random(120)])
    subsets = pack([[at, 199][: 1 + at % 2] for at in range(120)], space)
    archive = empty_archive(space, 2 * room)
    taken = admit(archive, subsets, scores)
    offers = list(map(tuple, np.column_stack([scores, np.arange(120)])))
    (singles, single_taken), (pairs, pair_taken) = (naive_shelf(offers[shelf::2], room) for shelf in (0, 1))
    held, values = archive.members()
    assert list(map(tuple, np.column_stack([values, held[:, 0]]))) == singles + pairs
    assert (taken[::2].tolist(), taken[1::2].tolist()) == (single_taken, pair_taken)


def test_a_wide_range_of_sizes_has_few_shelves():
    sizes = empty_archive(open_space(5000, 1, 2000), 200).sizes
    assert len(sizes) <= 40
    assert (sizes[0], sizes[-1]) == (1, 2000)


@pytest.mark.parametrize("v_shaped", [False, True])
def test_bits_follow_the_transfer_function(v_shaped):
    speeds = np.array([-4, -1, 0, 0.5, 4], np.float32)
    bits, velocities = np.ones((20_000, 5), np.uint8), np.tile(speeds, (20_000, 1))
    particles.position(bits, velocities, Motion(v_shaped, 1.0, 2.0, 2.0, 4.0, False), stream(0))
    expected = 1 - abs(speeds) / np.hypot(1, speeds) if v_shaped else expit(speeds)
    np.testing.assert_allclose(bits.mean(axis=0), expected, atol=0.012)


def flock_of(space, bits, size, best=(), leader=()):
    """Particles over a pool of the even features."""
    count, features = len(bits), np.arange(0, 2 * bits.shape[1], 2, dtype=np.int32)
    slots = np.full(len(space.allowed), -1, np.int32)
    slots[features] = np.arange(len(features))
    subsets, bests, leaders = (pack([subset] * count, space) for subset in ((), best, leader))
    shelves, velocities, scores = np.zeros(count, np.int64), np.ones(bits.shape, np.float32), np.zeros((count, 3))
    flock = Flock(
        shelves, shelves + size, np.zeros(count), bits, velocities, subsets, scores, bests, scores.copy(), leaders
    )
    return flock, Pool(features, slots, features)


@given(seeds, st.integers(1, 6), st.sampled_from([0, 0.2, 1]))
def test_subgraphs_are_allowed_and_near_their_bits(seed, size, density):
    space = open_space(40, 1, 6)._replace(include=np.array([4], np.int32))
    bits = (np.random.default_rng(seed).random((1, 20)) < density).astype(np.uint8)
    before = {4, *(2 * np.flatnonzero(bits)).tolist()}
    flock, pool = flock_of(space, bits, size, leader=(3, 8))
    seen, found = np.zeros(1024, np.uint64), []
    for _ in range(2):
        particles.subgraph(flock, pool, space, seen, stream(seed, len(found)))
        found.append(set(subset := unpack(flock.subsets[0])))
        assert list(subset) == (2 * np.flatnonzero(bits)).tolist()
        assert len(subset) == size
        assert 4 in subset
    assert found[0] <= before or found[0] >= before
    assert (found[0] != found[1]) == (size > 1)  # the repeat is changed, where it can be


def test_velocities_follow_their_formula():
    space, x = open_space(12, 3, 3), np.array([1, 1, 1, 0, 0, 0])
    flock, pool = flock_of(space, np.tile(x.astype(np.uint8), (20_000, 1)), 3, best=(0, 2, 6))
    archive = empty_archive(space, 4)
    admit(archive, pack([(0, 7, 8)], space), np.ones((1, 3)))  # 7 is outside the pool
    particles.velocity(flock, pool, archive, Motion(False, 0.5, 1.0, 3.0, 3.0, False), stream(0))
    best, leader = np.array([1, 1, 0, 1, 0, 0]), np.array([1, 0, 0, 0, 1, 0])
    r1, r2 = np.random.default_rng(0).random((2, 20_000, 6))
    expected = np.clip(0.5 + r1 * (best - x) + 3 * r2 * (leader - x), -3, 3)
    quantiles = [0.01, 0.25, 0.5, 0.75, 0.99]
    np.testing.assert_allclose(*(np.quantile(v, quantiles, axis=0) for v in (flock.velocities, expected)), atol=0.06)


@pytest.mark.parametrize(("by_loss", "replaced"), [(True, [1, 0, 1, 0]), (False, [1, 1, 1, 0])])
def test_own_bests_go_by_the_scalar_or_by_dominance(by_loss, replaced):
    scores = np.array([[2, 2, 0.5], [2, 0, 1.5], [0, 2, 0.5], [1, 0, 1.5]])
    bests, best_scores = np.zeros((4, 1), np.int32), np.ones((4, 3))
    particles.compare(bests + 1, scores, bests, best_scores, by_loss)
    assert bests.ravel().tolist() == replaced
    assert (best_scores == np.where(bests, scores, 1)).all()
