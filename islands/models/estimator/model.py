"""The `estimator` model. Its arrays hold the fitted estimator itself, until `storage` packs them for a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from sklearn import config_context
from threadpoolctl import ThreadpoolController

from islands.errors import InputError
from islands.models.estimator.inputs import inputs
from islands.models.model import Model
from islands.targets.target import TASKS

_LEAST_CHANCE = 0.01  # trees and neighbours give chances of exactly 0, whose logs would ruin the calibration


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")


@contextmanager
def running(estimator: Any, action: str) -> Iterator[None]:
    """Around the user's code. These settings hold for one thread only, so each task makes them anew."""
    try:
        with _thread_pools().limit(limits=1), config_context(enable_metadata_routing=False):
            yield
    except Exception as error:
        raise InputError(
            f"{type(estimator).__name__} failed to {action}. Correct the estimator or its scoring. "
            f"It raised {type(error).__name__}: {error}"
        ) from error


def _class_scores(estimator: Any, x: Any, labels: np.ndarray) -> np.ndarray:
    """For the classes that it was fitted on, in the sorted order of their `labels`."""
    if hasattr(estimator, "predict_proba"):
        return np.log(estimator.predict_proba(x) + _LEAST_CHANCE)
    if hasattr(estimator, "decision_function"):
        margins = estimator.decision_function(x)
        if margins.shape == (len(x), len(labels)):
            return margins
        if margins.ndim == 1:
            return np.column_stack([-margins, margins])
    return np.log((np.asarray(estimator.predict(x))[:, None] == labels) + _LEAST_CHANCE)


def outputs(arrays: dict[str, Any], values: np.ndarray) -> np.ndarray:
    """Class scores, predicted numbers in the outcome's own units, or risks in standard deviations."""
    estimator, x = arrays["estimator"], inputs(arrays["inputs"], values)
    with running(estimator, "predict"):
        if "labels" in arrays:
            scores = _class_scores(estimator, x, arrays["labels"])
            found = np.full((len(values), arrays["class_count"]), scores.min(axis=1, keepdims=True) - 10.0)
            found[:, arrays["classes"]] = scores
        else:
            found = (np.reshape(estimator.predict(x), (len(values), 1)) - arrays["centre"]) / arrays["spread"]
        if not np.isfinite(found).all():
            raise ValueError("some of its predictions are not finite")
    return found


MODEL = Model(None, outputs, TASKS, takes_weights=True, takes_raw=True, pools_categories=False)
