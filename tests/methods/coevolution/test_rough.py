"""The rough-set kernels against naive twins."""

from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from islands.compiled.randomness import stream
from islands.methods.coevolution.counting import Decisions, blocks_of, row_keys, score, tally
from islands.methods.coevolution.neighbourhood import additions, walk
from islands.search.space import open_space
from islands.search.subsets import pack, unpack

seeds, betas = st.integers(0, 10**6), st.sampled_from([0.0, 0.1, 0.25, 0.49])


def decisions(codes, labels, beta=0.0, spare=None):
    spare = np.zeros(len(labels), bool) if spare is None else spare
    arity, place = codes.max(axis=1).astype(int) + 1, np.arange(len(codes), dtype=np.int32)
    return Decisions(np.ascontiguousarray(codes, np.uint8), arity, place, labels.astype(np.int32), spare, 3, beta)


def naive(table, subset):
    blocks = defaultdict(list)
    for row, key in enumerate(table.codes[list(subset)].T.tolist()):
        blocks[tuple(key)].append(row)
    outside = lost = shortfall = 0
    for rows in blocks.values():
        counts = Counter(table.labels[rows].tolist()).values()
        if len(rows) - max(counts) > table.beta * len(rows) + 1e-9:
            missed = np.count_nonzero(~table.spare[rows])
            outside, lost = outside + len(rows), lost + missed
            shortfall += missed * (1 - sum((count / len(rows)) ** 2 for count in counts))
    return outside, lost, shortfall


def random_table(seed, beta, attributes=8, arity=3):
    """Rows are near copies of a few, so that blocks stay large however many attributes there are."""
    random = np.random.default_rng(seed)
    rows = random.integers(1, 120)
    codes = random.integers(arity, size=(attributes, 12))[:, random.integers(12, size=rows)]
    codes[random.integers(attributes, size=rows // 2), random.integers(rows, size=rows // 2)] = arity - 1
    labels = np.where(random.random(rows) < 0.15, 2, codes[0] % 2)
    return decisions(codes, labels, beta, random.random(rows) < 0.1)


@given(seeds, betas, st.integers(0, 150), st.sampled_from([2, 3, 16, 256]))
def test_score_agrees_with_a_dictionary_of_rows(seed, beta, size, arity):
    table = random_table(seed, beta, 150, arity)
    subset = np.append(np.arange(size), [-1, -1]).astype(np.int32)
    assert score(table, subset[None], len(table.labels))[0] == pytest.approx(naive(table, range(size)))


@pytest.mark.parametrize("differing", [0, 31, 32, 64, 129])
def test_one_attribute_counts_wherever_it_stands_in_a_key_of_130_bits(differing):
    codes = np.ones((130, 2), int)
    codes[differing, 1] = 0
    table, every = decisions(codes, np.arange(2)), np.arange(130, dtype=np.int32)
    assert score(table, every[None], 2)[0, 0] == 0
    assert score(table, np.delete(every, differing)[None], 2)[0, 0] == 2


@given(seeds, betas, st.integers(0, 3))
def test_additions_agree_with_scoring_each_afresh(seed, beta, size):
    table, features = random_table(seed, beta), np.arange(8, dtype=np.int32)
    blocks, count = blocks_of(row_keys(table, features[:size], 0, len(table.labels)))
    found = additions(table, blocks, tally(blocks, count, table.labels, table.spare, 3), features[size:], np.zeros(2))
    assert found == pytest.approx([naive(table, [*range(size), one])[2] for one in features[size:]])


@given(seeds, betas)
def test_a_walk_reports_true_losses_and_keeps_what_is_included(seed, beta):
    table, every = random_table(seed, beta), np.arange(8, dtype=np.int32)
    space = open_space(8, 1, 6)._replace(include=every[7:])
    trail = walk(table, space, pack([[7]], space)[0], 6, every[:7], 1e7, stream(seed))
    assert np.isfinite(trail.losses).any()
    for size in np.flatnonzero(np.isfinite(trail.losses)):
        subset = unpack(trail.subsets[size])
        assert len(set(subset)) == size and 7 in subset
        assert trail.losses[size] == pytest.approx(naive(table, subset)[2])
