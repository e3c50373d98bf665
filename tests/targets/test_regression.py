import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from islands.models.fitted import featureless
from islands.settings import SelectSettings
from islands.targets.intervals import interval
from islands.targets.regression import Regression

NORMAL = np.random.default_rng(0).normal(size=400)


@given(st.integers(0, 9999))
def test_the_weighted_figures_are_scikit_learns(seed):
    y, noise, weights = np.random.default_rng(seed).exponential(size=(3, 50))
    ours = Regression.of(y, weights).metrics([(y + noise - 1, np.column_stack([y + noise - 2, y + noise]))], [])
    theirs = {"r2": metrics.r2_score, "rmse": metrics.root_mean_squared_error, "mae": metrics.mean_absolute_error}
    for name, figure in theirs.items():
        assert ours[name].value == pytest.approx(figure(y, y + noise - 1, sample_weight=weights))
    assert ours["coverage"].value == pytest.approx(np.average(noise <= 2, weights=weights))


def test_the_intervals_hold_the_true_figures():
    truths, held = {"r2": 0.5, "rmse": 1, "mae": (2 / np.pi) ** 0.5}, []
    for signal, noise in np.random.default_rng(0).normal(size=(400, 2, 60)):
        figures = Regression.of(signal + noise).metrics([(signal, np.zeros((60, 2)))], [])
        held.append([np.searchsorted(interval(figures[name]), truth) == 1 for name, truth in truths.items()])
    assert np.mean(held, axis=0) == pytest.approx(0.94, abs=0.03)


@pytest.mark.parametrize(
    ("numbers", "is_log"),
    [(np.exp(NORMAL), True), (100 + NORMAL, False), (np.exp(NORMAL) - 1, False), (100 - np.exp(NORMAL), False)],
)
def test_only_positive_numbers_with_a_long_upper_tail_are_logged(numbers, is_log):
    target = Regression.of(numbers)
    assert target.scale.is_log == is_log
    assert target.scale.numbers(target.scale.standard(numbers)) == pytest.approx(numbers)
    moments = np.average(target.values ** [1, 2], axis=0, weights=target.weights)
    assert moments == pytest.approx([0, 1], abs=1e-9)


def test_wild_values_hardly_move_what_the_search_fits():
    wild = np.where(np.arange(400) % 50, NORMAL, 1e9)
    assert np.corrcoef(Regression.of(wild).values[:, 0], NORMAL)[0, 1] > 0.9


@pytest.mark.parametrize("numbers", [np.exp(NORMAL), 1e-200 * NORMAL, 1.0 * (NORMAL > 2), 1.0 * (NORMAL < 2)])
def test_without_features_the_guess_is_the_mean_with_most_rows_in_its_interval(numbers):
    target = Regression.of(numbers)
    (mean,), ((low, high),) = featureless(target, SelectSettings()).blind_guess(1)
    assert mean == pytest.approx(numbers.mean(), rel=1e-6, abs=0)
    assert np.mean((low <= numbers) & (numbers <= high)) >= 0.9
    assert np.count_nonzero(target.counts) > 1
