"""Curves, effects of categories, and columns for being missing."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.stats import cauchy, norm

from islands.io.table import Table
from islands.prepare.categories import parts_of
from islands.prepare.encoding import EFFECT, LINEAR, MISSING, NUMERIC, Encoding
from islands.prepare.preparation import encode_columns, learn_encoding
from islands.prepare.problem import gather
from islands.settings import DataSettings

ROWS = np.arange(400)


def table_of(values, labels=ROWS % 2, levels=None, groups=None):
    names, classes = list(map(str, range(values.shape[1]))), list(map(str, range(labels.max() + 1)))
    return Table(values, names, levels or {}, labels, classes, 1, "y", groups)


def mixed_table(seed, classes=2):
    """Many categories, a skewed number, a telling gap, a tick and a few categories."""
    random = np.random.default_rng(seed)
    labels, z = random.integers(classes, size=400), random.normal(size=(4, 400))
    many = np.where(z[0] > 1, 7, np.where(z[0] < -2, np.nan, random.integers(60, size=400)))
    gaps = np.where(z[2] + 2 * (labels == 0) > 1, np.nan, z[3])
    values = np.column_stack([many, np.exp(2 * z[1]), gaps, np.where(z[3] > 0, 1, np.nan), ROWS % 3])
    return table_of(values, labels, {0: list(map(str, range(60))), 4: list("abc")}, ROWS // 2)


@pytest.mark.parametrize(
    "bend",
    [
        lambda z: np.exp(z / 2),
        lambda z: np.exp(3 * z).round(3),
        lambda z: 1e-200 * np.exp(8 * z),
        lambda z: 100 + np.exp(2 * z),
        lambda z: 100 - np.exp(-z),
        lambda z: np.floor(np.exp(2 * z + 4)),
        lambda z: np.sinh(3 * z + 1),
        lambda z: 50 + cauchy.ppf(norm.cdf(z)),
        lambda z: np.where(ROWS[:, None] == 0, -5, np.exp(2 * z)),
    ],
)
def test_a_curve_undoes_skew_and_heavy_tails(bend):
    z = np.random.default_rng(0).normal(size=(400, 20))
    table = table_of(bend(z))
    x = learn_encoding(table, ROWS)(table.values)
    assert np.mean([np.corrcoef(*pair)[0, 1] for pair in zip(x.T, z.T, strict=True)]) > 0.98
    assert (learn_encoding(table, ROWS, DataSettings(curves=False)).curve == LINEAR).all()


def test_normal_and_uniform_columns_and_genotypes_stay_straight():
    random = np.random.default_rng(0)
    values = np.hstack([draw(size=(400, 100)) for draw in (random.normal, random.uniform)])
    table = table_of(np.hstack([values, random.binomial(2, 0.1, (400, 20))]))
    assert all(np.mean(learn_encoding(table, ROWS[:rows]).curve != LINEAR) < 0.01 for rows in (30, 100, 400))


@given(arrays(float, (40, 2), elements=st.floats(allow_infinity=False), fill=st.nothing()))
def test_any_numbers_are_encoded_finitely_and_in_order(values):
    encoding = learn_encoding(table_of(values, ROWS[:40] % 2), ROWS[:30], DataSettings(missingness=False))
    ordered = np.sort(np.nan_to_num(values), axis=0)
    assert all(np.isfinite(field).all() for field in encoding[:-1])
    assert (np.diff(encoding(ordered), axis=0) >= 0).all()


@given(st.integers(0, 99), st.sampled_from([2, 3]))
def test_effects_agree_with_their_twin_and_use_no_label_of_the_rows_group(seed, classes):
    table = mixed_table(seed, classes)
    encoding, parts = learn_encoding(table, ROWS), parts_of(table, ROWS)
    column, codes = np.flatnonzero(encoding.level == EFFECT)[0], np.nan_to_num(table.values[:, 0], nan=-2)
    x = encoding(table.values, parts)[:, column] * encoding.scale[column] + encoding.centre[column]
    outcome = table.labels == (1 if classes == 2 else 0)
    for row in range(0, 400, 37):
        others = parts != parts[row]
        alike = outcome[others & (codes == codes[row])] - outcome[others].mean()
        is_common = np.mean(codes == codes[row]) >= 0.05
        assert x[row] == pytest.approx(0 if is_common else alike.sum() / (len(alike) + 4), abs=1e-6)
        assert not others[table.groups == table.groups[row]].any()


@pytest.mark.parametrize("classes", [2, 3])
def test_the_search_the_model_and_the_file_encode_alike(classes):
    table = mixed_table(0, classes)
    encoding = learn_encoding(table, ROWS[:300])
    assert encoding.level[(encoding.feature == 2) | (encoding.feature == 3)].tolist() == [NUMERIC, MISSING, MISSING]
    expected = encoding(table.values, parts_of(table, ROWS))
    for own in (table, replace(table, values=sparse.csc_array(table.values))):
        columns = encode_columns(own, ROWS, learn_encoding(own, ROWS[:300]))
        np.testing.assert_allclose(gather(columns, np.arange(len(encoding.level)), 0, 400).T, expected, atol=1e-6)
    np.testing.assert_array_equal(Encoding.restored(encoding.stored())(table.values), encoding(table.values))


def test_a_features_encoding_depends_on_no_other_feature_and_no_other_row():
    table = mixed_table(0)
    whole = learn_encoding(table, ROWS[:300])
    for feature in range(5):
        values, levels = table.values[:, [feature]], {0: table.levels[feature]} if feature in table.levels else {}
        alone = table_of(values[:300], table.labels[:300], levels, table.groups[:300])
        np.testing.assert_array_equal(learn_encoding(alone, ROWS[:300])(values), whole.of(np.array([feature]))(values))


def test_the_keys_switch_effects_and_missingness_off():
    encoding = learn_encoding(mixed_table(0), ROWS, DataSettings(effects=False, missingness=False))
    assert np.bincount(encoding.feature).tolist() == [32, 1, 1, 1, 3]
    assert (encoding.level[32:35] == NUMERIC).all()
