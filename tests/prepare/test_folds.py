"""Splits and samples, against what they promise."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from islands.errors import InputError
from islands.io.table import Table
from islands.prepare.folds import deal, outer_folds, split, units


def table_of(labels, groups=None, order=None):
    return Table(np.zeros((len(labels), 1)), ["x"], {}, labels, ["a", "b"], 0, "y", groups=groups, order=order)


@given(st.integers(0, 999), st.integers(1, 300), st.integers(2, 6), st.integers(0, 80), st.integers(0, 400))
def test_any_rows_are_split_with_groups_whole_and_tests_later(seed, count, folds, groups, times):
    random = np.random.default_rng(seed)
    table = table_of(*(random.integers(values, size=300) if values else None for values in (2, groups, times)))
    rows = random.permutation(300)[:count]
    splits = split(table, rows, folds, seed)
    tested = [row for _, test in splits for row in test]
    assert len(splits) <= folds and len(set(tested)) == len(tested)
    for train, test in splits:
        assert {*train, *test} <= set(rows) and not set(train) & set(test) and len(set(table.labels[train])) == 2
        assert not groups or not set(table.groups[train]) & set(table.groups[test])
        assert not times or table.order[train].max() < table.order[test].min()
    if count > 100 and not times and groups not in range(1, 20):
        assert sorted(tested) == sorted(rows)
    if groups:
        assert len(set(zip(table.groups[rows], units(table, rows), strict=True))) == len(set(table.groups[rows]))


@pytest.mark.parametrize("groups", [60, 3000])
def test_folds_of_uneven_groups_get_even_shares_of_a_rare_class(groups):
    random = np.random.default_rng(0)
    who = np.repeat(np.arange(groups), random.integers(1, 10, groups))
    labels = (who % 4 == 0).astype(int)
    one, other = (deal(labels, who, 5, seed) for seed in (0, 1))
    for label in (0, 1):
        assert np.allclose(np.bincount(one[labels == label]) / np.sum(labels == label), 0.2, atol=0.05)
    assert np.mean((one[:-9] == one[9:]) != (other[:-9] == other[9:])) > 0.1  # a repeat has other folds


def test_the_last_two_thirds_of_a_series_are_tested_after_a_gap():
    rows = np.arange(600)
    table = table_of(rows // 25 % 2, order=rows[::-1])
    for fold, (train, test) in enumerate(outer_folds(table, 5, [0])):
        assert sorted(table.order[test]) == list(range(200 + 80 * fold, 280 + 80 * fold))
        assert sorted(table.order[train]) == list(range(180 + 80 * fold))
    assert np.array_equal(units(table, rows), table.order // 60)


def test_each_series_of_a_panel_is_tested_in_one_block():
    rows = np.arange(600)
    table = table_of(rows // 50 % 2, rows % 5, rows // 5)
    assert sorted(np.unique(table.groups[test]).item() for _, test in outer_folds(table, 5, [0])) == [0, 1, 2, 3, 4]


def test_tests_start_later_if_the_second_class_does():
    rows = np.arange(600)
    table = table_of(((rows > 300) & (rows % 10 == 0)).astype(int), order=rows)
    assert [table.labels[train].sum() >= 5 for train, _ in outer_folds(table, 5, [0])] == [True] * 5
    with pytest.raises(InputError, match="cannot be told from its time"):
        outer_folds(replace(table, labels=rows // 300), 5, [0])


def test_a_class_of_one_group_is_named():
    rows = np.arange(60)
    with pytest.raises(InputError, match=r"Class 'b' has only one group.*data.groups to null"):
        outer_folds(table_of((rows < 6).astype(int), rows // 6), 5, [0])
