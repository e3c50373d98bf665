"""A linear model as C."""

from importlib.resources import files

from islands.errors import InputError
from islands.models.calibration import of_classes
from islands.models.inputs import render_c
from islands.models.linear.terms import lines
from islands.models.predictor import Predictor


def as_c(predictor: Predictor, classes: list[str]) -> str:
    if not predictor.names:
        raise InputError("No feature was chosen, so the model only gives the base rates. Export it as equation.")
    weights, intercepts = lines(predictor)
    return render_c(
        (files(__package__) / "model.c.j2").read_text(),
        predictor,
        classes,
        range(len(weights)),
        weights=weights.tolist(),
        intercepts=intercepts.tolist(),
        thresholds=of_classes(predictor.fitted.calibration).thresholds.tolist(),
    )
