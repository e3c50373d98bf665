"""Cutting numbers into a few codes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

from islands.models.rules.discretisation import _X_LOG_X, best_cut, encode, learn_cuts
from islands.models.rules.settings import RuleSettings


@given(st.integers(0, 10**6))
def test_best_cut_agrees_with_trying_every_cut(seed):
    random = np.random.default_rng(seed)
    values = np.sort(np.append(random.integers(9, size=40), [0.0, 8.0]))
    labels = np.where(random.random(42) < 0.3, random.integers(3, size=42), values > 4).astype(np.int32)

    def nats(part):
        return entropy(np.bincount(part))

    def left_over(place):
        return place * nats(labels[:place]) + (42 - place) * nats(labels[place:])

    saving, place = best_cut(values, labels, 3, _X_LOG_X)
    assert left_over(place) == pytest.approx(min(map(left_over, np.flatnonzero(np.diff(values)) + 1)))
    whole, low, high = (len(set(part)) * nats(part) for part in (labels, labels[:place], labels[place:]))
    price = np.log(41) + np.log(3 ** len(set(labels)) - 2) - whole + low + high
    assert saving == pytest.approx(42 * nats(labels) - left_over(place) - price)


def cuts_of(column, labels, is_text=False):
    return learn_cuts(np.array(column, float), np.array(labels, np.int32), is_text, RuleSettings())


def test_numbers_are_cut_where_the_class_changes_or_else_in_the_middle():
    values = np.arange(90)
    assert cuts_of(values, (values >= 20) & (values < 70)).tolist() == [19.5, 69.5]
    assert cuts_of(values, values % 2).tolist() == [44.5]


def test_few_values_missing_values_and_extremes_keep_their_own_codes():
    column = np.array([-1e308, 1, np.nextafter(1, 2), 1.7e308, 1.79e308, np.nan])
    assert encode(column, cuts_of(column, [0] * 6)).tolist() == [0, 1, 2, 3, 4, 5]
    assert len(cuts_of([np.nan] * 3, [0, 1, 0])) == 0


def test_a_value_that_only_the_last_row_has_gets_a_code():
    assert cuts_of([0] * 30_000 + [1], [0] * 30_001).tolist() == [0.5]


def test_the_commonest_of_very_many_levels_keep_their_own_codes():
    column = np.append(np.arange(1000.0), [500] * 5)
    codes = encode(column, cuts := cuts_of(column, [0] * 1005, is_text=True))
    assert len(cuts) <= 254
    assert np.count_nonzero(codes == codes[500]) == 6
