"""Probabilities and thresholds from held-out outputs."""

from dataclasses import astuple

import numpy as np
import pytest
from scipy.special import softmax

from islands.models.calibration import ClassCalibration
from islands.settings import SelectSettings
from islands.targets.classification import Classification

TARGET = Classification.of((np.arange(1000) < 100).astype(int), 2, positive=1)


def drawn(rows, seed):
    """Half of the rows are cases. The likelihood ratio of an output z is exp(2 z)."""
    labels = np.arange(rows) % 2
    z = np.random.default_rng(seed).normal(2 * labels - 1)
    return np.column_stack([0 * z, z]), labels


def calibrate(outputs, labels, *others):
    return astuple(ClassCalibration.learnt(outputs, Classification.of(labels, 2), *others))


def test_probabilities_have_the_training_rows_base_rate_and_not_the_held_out_rows():
    slope, offsets, _ = calibrate(*drawn(20_000, 0), TARGET, SelectSettings())
    assert slope == pytest.approx(2, abs=0.08)
    assert softmax(offsets)[1] == pytest.approx(0.1, abs=0.01)


@pytest.mark.parametrize(("aim", "label"), [("sensitivity", 1), ("specificity", 0)])
def test_a_threshold_from_few_rows_meets_its_aim_on_average(aim, label):
    (outputs, labels), shares = drawn(4000, 99), []
    for seed in range(60):
        slope, offsets, cuts = calibrate(*drawn(50, seed), TARGET, SelectSettings(**{aim: 0.9}))
        shares.append(np.mean(np.argmax(slope * outputs + offsets - cuts, axis=1)[labels == label] == label))
    assert np.mean(shares) == pytest.approx(0.9, abs=0.02)


@pytest.mark.parametrize(("select", "expected"), [({}, 0), ({"sensitivity": 0.9}, 1), ({"specificity": 0.9}, 0)])
def test_the_base_rates_decide_for_one_class(select, expected):
    slope, offsets, cuts = astuple(ClassCalibration.featureless(TARGET, SelectSettings(**select)))
    assert (slope, np.argmax(offsets - cuts)) == (0, expected)
    np.testing.assert_allclose(softmax(offsets), [0.9, 0.1])
