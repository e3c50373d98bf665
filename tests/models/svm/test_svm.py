import numpy as np
import pytest
from builders import (
    training_of,
)
from sklearn.datasets import load_wine
from sklearn.svm import SVC

from islands.job.schema import make_job
from islands.models.fitted import train
from islands.models.svm import model
from islands.parallel.plans import run_here


def wine(classes):
    x, labels = load_wine(return_X_y=True)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(np.isin(labels, classes)))
    x = (x[rows] - x.mean(axis=0)) / x.std(axis=0)
    return training_of(x.astype(np.float32), labels[rows])


@pytest.mark.parametrize("classes", [(0, 1), (0, 1, 2)])
def test_the_margins_are_those_of_smo_on_columns_from_0_to_1(classes):
    training = wine(classes)
    arrays = model.fit(training, make_job({"swarm.svm_c": 1})).arrays
    scaled = (training.x - training.x.min(axis=0)) / np.ptp(training.x, axis=0)
    smo = SVC(kernel="linear", decision_function_shape="ovo").fit(scaled, training.target.labels)
    theirs = smo.decision_function(scaled).reshape(len(scaled), -1)[:, 0] * (-1 if len(classes) == 2 else 1)
    np.testing.assert_allclose(training.x @ arrays["weights"][0, 1] + arrays["biases"][0, 1], theirs, atol=0.15)
    assert np.mean(model.outputs(arrays, training.x).argmax(axis=1) == smo.predict(scaled)) > 0.98


def test_a_class_without_training_rows_is_never_predicted():
    training = wine((0, 2))
    predicted, probabilities = run_here(train(training, make_job({}), "svm"))(training.x)
    assert (predicted == training.target.labels).all()
    assert probabilities[:, 1].max() == 0


def test_outputs_for_calibration_are_held_out():
    x, labels = np.random.default_rng(0).standard_normal((100, 150)), np.arange(100) % 2
    x[:, 0] = 0  # a constant column does no harm
    fit = model.fit(training_of(x, labels), make_job({"swarm.svm_c": 100}))
    assert (model.outputs(fit.arrays, x).argmax(axis=1) == labels).all()
    assert np.mean(fit.held_out.argmax(axis=1) == labels) < 0.65
