"""Encoding, folds, relevance and near copies."""

from dataclasses import replace

import numpy as np
import pytest
from builders import table_of
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn.feature_selection import f_classif

from islands.compiled.randomness import stream
from islands.errors import InputError
from islands.prepare import copies, relevance, trees
from islands.prepare.folds import outer_folds
from islands.prepare.preparation import encode_columns, learn_encoding
from islands.prepare.problem import gather
from islands.settings import DataSettings
from islands.targets.classification import Classification
from islands.targets.regression import Regression


def columns_of(table):
    rows = np.arange(len(table.labels))
    return encode_columns(table, rows, learn_encoding(table, rows))


def cells_of(table):
    columns = columns_of(table)
    return gather(columns, np.arange(len(columns.starts) - 1), 0, len(table.labels)).T


def naive_scaling(column, curve, origin, unit):
    with np.errstate(divide="ignore"):
        shifted = (column - origin) / unit
        column = [column, unit * np.log(shifted.clip(0)), np.arcsinh(shifted)][curve]
    known = np.sort(column[~np.isnan(column)])
    if len(known) == 0 or known[0] == known[-1]:
        return np.zeros(len(column))
    tail = min(len(known) // 100 + 1, (len(known) - 1) // 2)
    bottom, top = known[tail], known[-1 - tail]
    reach = (top - bottom) / (4 if curve else 1)
    cut = np.clip(column, bottom - reach, top + reach) if top > bottom else column
    return np.nan_to_num((cut - np.nanmean(cut)) / np.nanstd(cut)).clip(-5, 5)


cells = st.sampled_from([0.0, 0.0, np.nan]) | st.integers(-1000, 1000).map(lambda value: value / 8)


@given(arrays(float, st.tuples(st.integers(2, 130), st.integers(1, 4)), elements=cells), st.booleans())
def test_scaling_agrees_with_its_twin(values, is_sparse):
    table = table_of(sparse.csc_array(values) if is_sparse else values)
    rows, numbers_only = np.arange(len(values)), DataSettings(missingness=False)
    learnt = learn_encoding(table_of(values), rows, numbers_only)
    columns = encode_columns(table, rows, learn_encoding(table, rows, numbers_only))
    expected = list(map(naive_scaling, values.T, learnt.curve, learnt.origin, learnt.unit, strict=False))
    np.testing.assert_allclose(gather(columns, learnt.feature, 0, len(rows)), expected, atol=1e-4)


@pytest.mark.parametrize(("scale", "shift"), [(1e300, 0), (1e-300, 0), (1, 1e12)])
def test_units_do_not_matter(scale, shift):
    values = np.random.default_rng(0).integers(-50, 50, (40, 1)).astype(float)
    np.testing.assert_allclose(cells_of(table_of(values * scale + shift)), cells_of(table_of(values)), atol=1e-4)


def test_one_wild_cell_does_not_flatten_its_column():
    values = np.random.default_rng(0).standard_normal((50, 1))
    values[0] = 1e30
    assert cells_of(table_of(values))[1:].std() > 0.6


def test_a_missing_level_is_its_own_and_an_unseen_one_is_none():
    table = table_of(np.array([[0, 0, 1, 1, np.nan, np.nan]]).T, levels={0: ["a", "b"]})
    coded = learn_encoding(table, np.arange(6))(np.array([[0, 1, np.nan, -1]]).T) > 0
    assert coded.sum(axis=1).tolist() == [1, 1, 1, 0]
    assert len(np.unique(coded, axis=0)) == 4


@given(st.integers(0, 99), st.integers(2, 4), st.booleans())
def test_the_f_test_is_scikit_learns(seed, classes, is_sparse):
    random = np.random.default_rng(seed)
    values, labels = random.standard_normal((40, 6)) * (random.random((40, 6)) < 0.6), np.arange(40) % classes
    table = table_of(sparse.csc_array(values) if is_sparse else values, labels)
    share = relevance.f_test(columns_of(table), Classification.of(labels, classes), np.ones(len(labels)))
    expected = f_classif(cells_of(table).astype(float), labels)[0]
    np.testing.assert_allclose(share / (1 - share) * (40 - classes) / (classes - 1), expected, rtol=1e-3, atol=1e-5)


@given(st.integers(0, 99), st.integers(2, 4))
def test_a_trees_gains_add_up_to_the_impurity_that_it_removes(seed, classes):
    """Column 0 holds the class and column 1 is constant, so the leaves are pure, and column 0 earns everything."""
    random = np.random.default_rng(seed)
    labels, weights = (
        np.repeat(np.arange(classes, dtype=np.int32), random.integers(4, 20, classes)),
        random.random(classes) + 1,
    )
    x, root = np.array([labels, np.ones(len(labels))], np.float32), np.arange(len(labels), dtype=np.uint32)[None]
    masses = np.bincount(labels) * weights
    found = trees.importances(x, np.arange(2), labels, weights, np.empty(0), root, 30, stream(seed))
    np.testing.assert_allclose(found, [masses.sum() - np.sum(masses**2) / masses.sum(), 0])


def test_copies_are_found_unless_their_difference_tells_the_class():
    random, labels = np.random.default_rng(0), (np.arange(300) % 2).astype(np.int32)
    a, b, noise = random.standard_normal((3, 300))
    text = random.integers(3, size=300)
    values = np.column_stack([a, -3 * a + 0.05 * noise, b, b + 0.05 * labels, text, (text + 1) % 3])
    columns = columns_of(table_of(values, labels, {4: list("abc"), 5: list("xyz")}))
    assert copies.near_copies(columns, labels, np.arange(6)).tolist() == [1, 5]
    found = copies.stand_ins(columns, 300, np.array([0, 4]), np.array([1, 2, 3, 5]))
    assert [others.tolist() for others in found] == [[1], [5]]


@given(st.lists(st.integers(2, 30), min_size=2, max_size=5), st.integers(2, 4), st.integers(0, 99))
def test_folds_test_each_row_once_and_share_out_each_class(counts, folds, seed):
    labels = np.repeat(np.arange(len(counts)), counts)
    splits = outer_folds(table_of(np.zeros((len(labels), 1)), labels), folds, [seed])
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(labels)))
    assert all(sorted([*train, *test]) == list(range(len(labels))) for train, test in splits)
    assert np.ptp([np.bincount(labels[test], minlength=len(counts)) for _, test in splits], axis=0).max() <= 1


def test_groups_stay_whole():
    groups = np.random.default_rng(0).permutation(np.arange(90) // 3)
    table = table_of(np.zeros((90, 1)), groups % 2, groups=groups)
    assert all(not set(groups[train]) & set(groups[test]) for train, test in outer_folds(table, 5, [0, 1]))
    with pytest.raises(InputError, match="too few groups"):
        outer_folds(replace(table, groups=groups % 4), 5, [0])


@given(st.integers(0, 99), st.booleans())
def test_a_numbers_f_test_is_its_squared_weighted_correlation(seed, is_sparse):
    random = np.random.default_rng(seed)
    values = random.standard_normal((40, 6)) * (random.random((40, 6)) < 0.6)
    table, target = table_of(sparse.csc_array(values) if is_sparse else values), Regression.of(*random.random((2, 40)))
    moments = np.cov(target.values.T, cells_of(table).T, aweights=target.weights)
    expected = moments[0, 1:] ** 2 / moments[0, 0] / moments.diagonal()[1:]
    np.testing.assert_allclose(relevance.f_test(columns_of(table), target, target.weights), expected, atol=1e-6)


@given(st.integers(0, 99))
def test_a_trees_gains_add_up_to_the_squared_error_that_it_removes(seed):
    random = np.random.default_rng(seed)
    labels, weights = np.repeat(np.arange(4, dtype=np.int32), random.integers(4, 20, 4)), random.random(4) + 1
    x, root = np.array([labels, np.ones(len(labels))], np.float32), np.arange(len(labels), dtype=np.uint32)[None]
    numbers = random.normal(size=4)[labels]
    found = trees.importances(x, np.arange(2), labels, weights, numbers, root, 30, stream(seed))
    np.testing.assert_allclose(found, [np.cov(numbers, aweights=weights[labels], ddof=0) * weights[labels].sum(), 0])
