"""The final perceptron."""

import numpy as np
import pytest
from builders import (
    training_of,
)

from islands.job.schema import make_job
from islands.models.perceptron import model


@pytest.mark.parametrize("classes", [2, 3])
def test_the_model_learns_and_its_held_out_outputs_are_held_out(classes):
    random, labels = np.random.default_rng(0), np.arange(120) % classes
    noise, job = random.normal(size=(120, 200)).astype(np.float32), make_job({})

    def accuracies(x):
        fit = model.fit(training_of(x, labels), job)
        return [np.mean(outputs.argmax(axis=1) == labels) for outputs in (model.outputs(fit.arrays, x), fit.held_out)]

    assert min(accuracies(noise[:, :classes] + 4 * np.eye(classes, dtype=np.float32)[labels])) > 0.95
    seen, unseen = accuracies(noise)
    assert seen > 0.95
    assert unseen < 1 / classes + 0.12
