import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from islands.targets.scores import auc_interval, estimate, roc_curve, score, share_interval, stability


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 10**6), st.integers(2, 5))
def test_figures_agree_with_scikit_learn(seed, classes):
    random = np.random.default_rng(seed)
    labels = np.append(np.arange(classes), random.integers(classes, size=40))
    weights = random.integers(1, 4, (len(labels), classes)) + np.eye(classes)[labels]  # with many ties
    probabilities, predicted = weights / weights.sum(axis=1, keepdims=True), weights.argmax(axis=1)
    judged = [0] if classes == 2 else range(classes)
    expected = {
        "accuracy": metrics.accuracy_score(labels, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(labels, predicted),
        "auc": np.mean([metrics.roc_auc_score(labels == one, probabilities[:, one]) for one in judged]),
        "f1": np.mean([metrics.f1_score(labels == one, predicted == one) for one in judged]),
        "sensitivity": np.mean([metrics.recall_score(labels == one, predicted == one) for one in judged]),
        "specificity": np.mean([metrics.recall_score(labels != one, predicted != one) for one in judged]),
    }
    assert score(labels, predicted, probabilities, 0) == pytest.approx(expected)


def test_a_figure_without_rows_is_undefined():
    figures = score(np.zeros(3, int), np.zeros(3, int), np.full((3, 2), 0.5), 1)
    assert np.isnan([figures["auc"], figures["sensitivity"]]).all()
    assert figures["specificity"] == 1
    assert np.isnan([share_interval(0, 0), auc_interval(np.ones(3, bool), np.arange(3))]).all()


def test_counts_are_pooled_and_roc_areas_averaged():
    folds, pooled = [{"auc": value, "f1": value} for value in (0.6, 0.8, np.nan)], [{"auc": 0.5, "f1": 0.5}]
    assert estimate(folds, pooled, "auc") == pytest.approx((0.7, 0.02**0.5))
    assert estimate(folds, pooled, "f1")[0] == 0.5


@pytest.mark.parametrize(("hits", "rows"), [(0, 7), (3, 10), (81, 263), (20, 20)])
def test_wilson_interval_agrees_with_scipy(hits, rows):
    expected = stats.binomtest(hits, rows).proportion_ci(method="wilson")
    assert share_interval(hits / rows, rows)[1:] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("cases", "others", "area"), [(50, 50, 0.7), (15, 60, 0.9), (12, 12, 0.97)])
def test_roc_interval_covers_the_true_area(cases, others, area):
    random, is_case = np.random.default_rng(0), np.arange(cases + others) < cases
    samples = random.normal(size=(1000, len(is_case))) + is_case * stats.norm.ppf(area) * 2**0.5
    _, low, high = np.array([auc_interval(is_case, scores) for scores in samples]).T
    assert 0.93 <= np.mean((low <= area) & (area <= high)) <= 0.99


def test_a_perfect_split_still_has_an_interval():
    assert auc_interval(np.arange(30) >= 20, np.arange(30)) == pytest.approx((1, 0.7225, 1), abs=1e-4)


@pytest.mark.parametrize("digits", [0, 6])
def test_the_curve_encloses_the_roc_area(digits):
    is_case = np.arange(200) < 70
    scores = (np.random.default_rng(0).normal(size=200) + is_case).round(digits)
    area = np.trapezoid(roc_curve(is_case, scores, 2001), dx=1 / 2000)
    assert area == pytest.approx(metrics.roc_auc_score(is_case, scores), abs=1e-3)


def test_stability_is_one_for_the_same_choice_and_zero_for_chance():
    random = np.random.default_rng(0)
    assert stability([[1, 4]] * 3, 10) == 1
    assert stability([random.permutation(50)[:5] for _ in range(200)], 50) == pytest.approx(0, abs=0.01)
