import numpy as np
import pytest
from sklearn import metrics
from sklearn.utils.class_weight import compute_sample_weight

from islands.targets.classification import Classification

LABELS = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [60, 30, 10]))


def test_balanced_weights_are_scikit_learns_and_the_others_are_one():
    assert Classification.of(LABELS, 3, 0, True).weights == pytest.approx(compute_sample_weight("balanced", LABELS))
    assert Classification.of(LABELS, 3).weights.tolist() == [1] * 100


def test_training_weights_are_learnt_from_the_training_rows_alone():
    whole, rows = Classification.of(LABELS, 3, 2, True), np.flatnonzero(LABELS < 2)[:50]
    training = whole.for_training(rows)
    assert (training.count, training.positive, training.labels.tolist()) == (3, 2, LABELS[rows].tolist())
    assert training.weights == pytest.approx(compute_sample_weight("balanced", LABELS[rows]))
    assert training.classes.weights[2] == 0
    assert whole[50:].weighted_like(training).weights.tolist() == training.classes.weights[LABELS[50:]].tolist()


@pytest.mark.parametrize(("count", "outputs"), [(2, 1), (3, 3)])
def test_the_values_mark_each_rows_class(count, outputs):
    target = Classification.of(LABELS % count, count)
    assert target.values.tolist() == (2 * np.eye(count)[LABELS % count] - 1).tolist()
    assert (len(target), target.outputs) == (100, outputs)


@pytest.mark.parametrize("is_balanced", [False, True])
def test_the_loss_and_the_metrics_are_scikit_learns(is_balanced):
    labels, chances = LABELS % 2, np.random.default_rng(1).dirichlet([1, 1], 100)
    target, guess = Classification.of(labels, 2, 0, is_balanced), (chances.argmax(axis=1), chances)
    assert target.loss(guess) == pytest.approx(
        metrics.brier_score_loss(labels, chances[:, 1], sample_weight=target.weights)
    )
    figures = target.metrics([guess], [(labels, np.full((100, 2), 0.5))])
    assert figures["sensitivity"].value == pytest.approx(metrics.recall_score(labels, guess[0], pos_label=0))


def test_the_tuning_loss_falls_with_the_signal_and_ignores_scale_and_offsets():
    target, noise = Classification.of(LABELS, 3), np.random.default_rng(1).standard_normal((100, 3))
    losses = [target.tuning_loss(noise + signal * target.values) for signal in (0, 0.5, 1, 10)]
    assert losses == sorted(losses, reverse=True)
    assert losses[0] == pytest.approx(2 / 3, abs=0.03) and losses[-1] < 1e-6
    assert target.tuning_loss(1e4 * (noise + target.values) + [5e4, 0, -1e3]) == pytest.approx(losses[2])
