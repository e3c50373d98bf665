"""A linear model as C."""

from importlib.resources import files
from typing import Any

from islands.errors import InputError
from islands.models.calibration import Calibration, of_classes
from islands.models.inputs import render_c
from islands.models.linear.terms import lines
from islands.models.numeric_calibration import NumberCalibration, RiskCalibration
from islands.models.predictor import Predictor


def _template(calibration: Calibration) -> tuple[str, dict[str, Any]]:
    """Its file, and what it needs to turn the line into a guess."""
    if isinstance(calibration, NumberCalibration):
        errors = calibration.spread * calibration.errors
        return "numeric.c.j2", {"errors": errors.tolist(), "is_log": calibration.is_log}
    if isinstance(calibration, RiskCalibration):
        baseline = {"times": calibration.times.tolist(), "hazards": calibration.hazards.tolist()}
        return "numeric.c.j2", {"errors": None} | baseline
    return "model.c.j2", {"thresholds": of_classes(calibration).thresholds.tolist()}


def as_c(predictor: Predictor, classes: list[str]) -> str:
    if not predictor.names:
        raise InputError("No feature was chosen, so the model says the same of every row. Export it as equation.")
    (weights, intercepts), (name, context) = lines(predictor), _template(predictor.fitted.calibration)
    context |= {"weights": weights.tolist(), "intercepts": intercepts.tolist()}
    return render_c((files(__package__) / name).read_text(), predictor, classes, range(len(weights)), **context)
