"""The `linear` model: logistic regression, least squares or Cox's model, each with a light ridge."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from islands.models.linear.solvers import SOLVERS
from islands.models.model import Model
from islands.models.training import Arrays, Fit, Training
from islands.parallel.plans import call
from islands.settings import Settings
from islands.targets.target import TASKS

if TYPE_CHECKING:
    from islands.models.predictor import Predictor


def learn(training: Training) -> Arrays:
    weights = SOLVERS[training.target.task](training.x, training.target)
    return {"weights": weights[1:], "biases": weights[0]}


def fit(training: Training, settings: Settings) -> Fit:
    arrays = learn(training)
    return Fit(arrays, outputs(arrays, training.x), is_calibrated=True)


def outputs(arrays: Arrays, x: np.ndarray) -> np.ndarray:
    return x @ arrays["weights"] + arrays["biases"]


def export(form: str, predictor: Predictor, classes: list[str]) -> str:
    from islands.models.linear.export import as_c

    return as_c(predictor, classes)


MODEL = Model(partial(call, fit), outputs, TASKS, takes_weights=True, is_linear=True, export=export)
