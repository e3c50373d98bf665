"""Any fitted model, with its calibration. It is plain arrays throughout."""

from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Self

import numpy as np

from islands.models.calibration import Calibration, ClassCalibration
from islands.models.model import model_named
from islands.models.numeric_calibration import NumberCalibration, RiskCalibration
from islands.models.training import Arrays, Fit, Training
from islands.parallel.plans import Plan, call
from islands.settings import SelectSettings, Settings
from islands.targets.target import Guess, Target

CALIBRATIONS: dict[str, type[Calibration]] = {
    "classification": ClassCalibration,
    "regression": NumberCalibration,
    "survival": RiskCalibration,
}
_CALIBRATION_ROWS = 20_000


def featureless(training: Target, select: SelectSettings) -> Calibration:
    return CALIBRATIONS[training.task].featureless(training, select)


def calibration_in(stored: dict[str, Any], task: str) -> Calibration:
    return CALIBRATIONS[task](*(stored[field.name] for field in fields(CALIBRATIONS[task])))


@dataclass(frozen=True)
class Fitted:
    model: str
    arrays: Arrays
    calibration: Calibration

    def __call__(self, x: np.ndarray) -> Guess:
        model = model_named(self.model)
        guess = self.calibration.guess(model.outputs(self.arrays, x))
        return (model.decide(self.arrays, x), guess[1]) if model.decide else guess

    def recalibrated(self, calibration: Calibration) -> Self:
        """By a calibration of its own guesses, as `Target.as_outputs` gives them."""
        return replace(self, calibration=calibration.after(self.calibration))

    def stored(self) -> dict[str, Any]:
        return {"model": self.model, "arrays": self.arrays} | asdict(self.calibration)

    @classmethod
    def restored(cls, stored: dict[str, Any], task: str) -> Self:
        return cls(stored["model"], stored["arrays"], calibration_in(stored, task))


def _calibration(fit: Fit, training: Training, settings: Settings) -> Calibration:
    target, kind = training.target, CALIBRATIONS[training.target.task]
    if training.x.shape[1] == 0:
        return kind.featureless(target, settings.select)
    held_out = target.sample(slice(len(fit.held_out)))
    return (kind.unscaled if fit.is_calibrated else kind.learnt)(fit.held_out, held_out, target, settings.select)


def train(training: Training, settings: Settings, model: str) -> Plan[Fitted]:
    """Its guesses are too bold if these rows also chose the features. It must then be `recalibrated`."""
    plan = model_named(model).fit
    assert plan, "the user's estimator is not trained here"
    fit = yield from plan(training, settings)
    some = fit._replace(arrays={}, held_out=fit.held_out[:_CALIBRATION_ROWS])
    return Fitted(model, fit.arrays, (yield from call(_calibration, some, training, settings)))
