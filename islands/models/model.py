"""What a model must offer, and the models by name. A model's code is imported only when it is needed."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np

from islands.models.training import Arrays, Fit, Training
from islands.parallel.plans import Plan
from islands.settings import Settings


@dataclass(frozen=True)
class Model:
    """docs/development.md says what each part is for."""

    fit: Callable[[Training, Settings], Plan[Fit]] | None  # the user's estimator is fitted by the study's `Wrapped`
    outputs: Callable[[Arrays, np.ndarray], np.ndarray]
    tasks: tuple[str, ...] = ("classification",)
    takes_weights: bool = False
    takes_raw: bool = False
    pools_categories: bool = True
    is_linear: bool = False
    without_payload: str | None = None
    decide: Callable[[Arrays, np.ndarray], np.ndarray] | None = None
    deferred: Callable[[Arrays, np.ndarray], np.ndarray] | None = None
    figures: Callable[[Arrays, np.ndarray, np.ndarray], Arrays] = lambda arrays, x, labels: {}
    export: Callable[[str, Any, list[str]], str] | None = None


MODELS = {
    "linear": "islands.models.linear.model:MODEL",
    "elm": "islands.models.elm:MODEL",
    "svm": "islands.models.svm.model:MODEL",
    "rules": "islands.models.rules.model:MODEL",
    "perceptron": "islands.models.perceptron.model:MODEL",
    "program": "islands.models.program.model:MODEL",
    "estimator": "islands.models.estimator.model:MODEL",
}
EXPORTS = {"rules": ["rules"], "assembly": ["program"], "c": ["linear", "program"]}  # the models that have each form


def model_named(name: str) -> Model:
    return resolve_name(MODELS[name])
