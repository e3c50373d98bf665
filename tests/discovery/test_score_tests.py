"""The score test and the scans of products, against their definitions."""

from itertools import combinations

import numpy as np
import pytest
from builders import problem_of
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

from islands.discovery import products
from islands.discovery.scores import log_p_values, q_values, z_scores
from islands.discovery.terms import DEGREES, Sample, curves, terms_of, values
from islands.parallel.plans import run_here
from islands.targets.regression import Regression

seeds = st.integers(0, 2**32 - 1)
NO_GROUPS = np.empty(0, int)


def naive_z(x, residuals, groups):
    x = x - x.mean()
    variances = [x.var() * np.sum(residuals**2), np.sum((x * residuals) ** 2)]
    if len(groups):
        members = [groups == group for group in np.unique(groups)]
        variances.append(sum((x @ (residuals * own)) ** 2 for own in members))
        variances.append(
            np.mean([x[own].mean() ** 2 for own in members]) * sum((residuals @ own) ** 2 for own in members)
        )
    return x @ residuals / np.sqrt(max(variances))


def sample_of(x, outcome):
    columns, every = problem_of(x, np.arange(x.shape[0]) % 2).columns, np.arange(x.shape[1])
    return Sample(
        columns, every, every, np.ones(len(every)), Regression.of(outcome[0]), np.empty((0, x.shape[0])), NO_GROUPS
    )


@given(seeds, st.booleans(), st.booleans())
def test_z_scores_match_their_definition(seed, is_sparse, has_groups):
    random = np.random.default_rng(seed)
    x = (random.normal(size=(5, 40)) * (random.random((5, 40)) < 0.5)).astype(np.float32)
    residuals, groups = random.exponential(size=(2, 40)), 2 * random.integers(7, size=40) if has_groups else NO_GROUPS
    residuals = (residuals - residuals.mean(axis=1, keepdims=True)).astype(np.float32)
    expected = [[naive_z(term, own, groups) for own in residuals] for term in x]
    assert z_scores(sparse.csr_array(x) if is_sparse else x, residuals, groups) == pytest.approx(
        np.array(expected), abs=2e-3
    )


@pytest.mark.parametrize("cases", [0.05, 0.5])
def test_rare_values_in_noise_are_not_called_significant_too_often(cases):
    random = np.random.default_rng(0)
    y, x = random.random((1, 400)) < cases, random.random((20_000, 400)) < random.uniform(0.002, 0.2, (20_000, 1))
    log_p = log_p_values(z_scores(x.astype(np.float32), (y - y.mean()).astype(np.float32), NO_GROUPS))
    assert np.sum(log_p < np.log(0.001)) <= 30


@given(st.lists(st.floats(1e-9, 1), min_size=1, max_size=30))
def test_q_values_are_benjamini_and_hochbergs(p):
    assert q_values(np.log(p)) == pytest.approx(stats.false_discovery_control(p))


def test_sparse_curves_are_the_dense_ones_shifted():
    x = sparse.random_array((60, 4), density=0.3, rng=0, format="csc")
    sample = sample_of(x, np.zeros((1, 50)))
    for degree, found in zip(DEGREES, curves(sample, sample.tested), strict=True):
        shifts = found.toarray() - values(sample, terms_of(sample.tested[:, None], degree))
        assert np.ptp(shifts, axis=1).max() < 1e-5 < np.ptp(found.toarray(), axis=1).min()


@given(seeds, st.sampled_from([2, 3]))
def test_a_scan_in_blocks_finds_the_best_product(seed, order):
    random = np.random.default_rng(seed)
    sample = sample_of(random.normal(size=(30, 11)), outcome := random.normal(size=(1, 30)))
    every = terms_of(np.array(list(combinations(range(1, 11), order))))
    best = every[np.abs(values(sample, every) @ (outcome[0] - outcome.mean())).argmax()]
    with pytest.MonkeyPatch.context() as patch:
        for name, small in (("_BLOCK", 4), ("_KEPT", 1), ("_TRIPLE_WORK", 3000)):
            patch.setattr(products, name, small)
        assert run_here(
            products.best_products(sample, sample.tested[1:], order, outcome.astype(np.float32))
        ).tolist() == [list(best)]
