import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from islands.targets.scores import evidence, figures, roc_area, roc_curve, stability


def score(labels, predicted, probabilities, positive):
    found = figures(labels, predicted, probabilities, probabilities, positive)
    return {metric: figure.value for metric, figure in found.items()}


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
        "brier": sum(metrics.brier_score_loss(labels == one, probabilities[:, one]) for one in range(classes)) / 2,
    }
    assert score(labels, predicted, probabilities, 0) == pytest.approx(expected)


def test_a_figure_without_rows_is_undefined():
    found = score(np.zeros(3, int), np.zeros(3, int), np.full((3, 2), 0.5), 1)
    assert np.isnan([found["auc"], found["sensitivity"]]).all()
    assert found["specificity"] == 1


@pytest.mark.parametrize("classes", [2, 3])
def test_a_rows_influence_is_how_far_the_figure_moves_without_it(classes):
    random = np.random.default_rng(0)
    labels = random.integers(classes, size=600)
    chances = random.dirichlet(np.ones(classes), 600) / 1.3 + np.eye(classes)[labels] * 0.3 / 1.3
    whole = figures(labels, chances.argmax(axis=1), chances, chances, 1)
    for row in range(5):
        rest = np.delete(chances, row, axis=0)
        for metric, value in score(np.delete(labels, row), rest.argmax(axis=1), rest, 1).items():
            assert whole[metric].influence[row] == pytest.approx(whole[metric].value - value, rel=0.02, abs=1e-9)


def test_rows_are_not_ranked_by_their_folds_base_rates():
    """Each fold holds out one class, so its training rows have less of it."""
    rates, is_case = np.array([[0.6, 0.4], [0.4, 0.6]]), np.arange(8) < 4
    for lean, area in ((0, 0.5), (0.01, 1)):
        chances = np.repeat(rates, 4, axis=0) + lean * np.outer(is_case - 0.5, [-1, 1])
        ranking = np.vstack([evidence(chances[:4], rates[0]), evidence(chances[4:], rates[1])])
        assert roc_area(is_case, chances[:, 1]).value == 0
        assert roc_area(is_case, ranking[:, 1]).value == area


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
    assert stability([(), (), (3,)], 50) == pytest.approx(0, abs=0.01)
