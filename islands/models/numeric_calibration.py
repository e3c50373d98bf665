"""From a model's one output to a number with its interval, or to a risk with its chances of survival."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from islands.models.calibration import Calibration
from islands.settings import SelectSettings
from islands.targets.cox import relative_hazards
from islands.targets.regression import Regression, Scale
from islands.targets.survival import Survival
from islands.targets.target import Guess

_INTERVAL = (0.05, 0.95)


@dataclass(frozen=True)
class _NumericCalibration(Calibration):
    @classmethod
    @abstractmethod
    def at_slope(cls, slope: float, outputs: np.ndarray, held_out: Any) -> Self:
        """`outputs` is (rows,)."""

    @classmethod
    def learnt(cls, outputs: np.ndarray, held_out: Any, training: Any, select: SelectSettings) -> Self:
        """A slope within a standard error of 1 stays 1, so a well-founded model keeps the textbook's coefficients."""
        held_out = held_out.weighted_like(training).for_models()
        slope, error = held_out.slope(outputs[:, 0])
        return cls.at_slope(1.0 if abs(slope - 1) < error else float(slope), outputs[:, 0], held_out)

    @classmethod
    def unscaled(cls, outputs: np.ndarray, held_out: Any, training: Any, select: SelectSettings) -> Self:
        return cls.at_slope(1.0, outputs[:, 0], held_out.weighted_like(training).for_models())

    @classmethod
    def featureless(cls, training: Any, select: SelectSettings) -> Self:
        return cls.at_slope(0.0, np.zeros(len(training)), training.for_models())


def _ends(errors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    ends = np.quantile(errors, _INTERVAL, weights=weights, method="inverted_cdf")
    return ends + np.array([-1e-9, 1e-9])  # a tie stays inside


@dataclass(frozen=True)
class NumberCalibration(_NumericCalibration):
    """The line is the prediction, in the standard units of a Scale."""

    errors: np.ndarray  # added to the line, they give the ends of the 90% interval
    is_log: bool
    centre: float
    spread: float

    def guess(self, outputs: np.ndarray) -> Guess:
        line, scale = self.line(outputs), Scale(self.is_log, self.centre, self.spread)
        return scale.numbers(line[:, 0]), scale.numbers(line + self.errors)

    @classmethod
    def at_slope(cls, slope: float, outputs: np.ndarray, held_out: Regression) -> Self:
        scale, weights, left = held_out.scale, held_out.row_weights, held_out.values[:, 0] - slope * outputs
        offset = np.average(left, weights=weights)
        if scale.is_log:  # Duan's smearing, by which the prediction is a mean and not a median
            offset += np.log(np.average(np.exp(scale.spread * (left - offset)), weights=weights)) / scale.spread
        errors = scale.standard(held_out.outcome) - slope * outputs - offset
        return cls(slope, np.array([offset]), _ends(errors, weights), *scale)

    @classmethod
    def unchanged(cls, predicted: np.ndarray, held_out: Any) -> Self:
        """For outputs that are already in the outcome's units. It only adds the interval."""
        return cls(1.0, np.zeros(1), _ends(held_out.outcome - predicted, held_out.row_weights), False, 0.0, 1.0)


@dataclass(frozen=True)
class RiskCalibration(_NumericCalibration):
    """The line is the risk: the log of the hazard's ratio to the baseline hazard."""

    times: np.ndarray  # of the events, and last the end of the follow-up
    hazards: np.ndarray  # the cumulative baseline hazard by each
    horizons: np.ndarray  # the times of a guess

    def survival(self, risks: np.ndarray, times: np.ndarray) -> np.ndarray:
        """(rows, times)."""
        baseline = np.append(0, self.hazards)[np.searchsorted(self.times, times, "right")]
        return np.exp(-relative_hazards(risks)[:, None] * baseline)

    def guess(self, outputs: np.ndarray) -> Guess:
        risks = self.line(outputs)[:, 0]
        return risks, self.survival(risks, self.horizons)

    @classmethod
    def at_slope(cls, slope: float, outputs: np.ndarray, held_out: Survival) -> Self:
        hazards = held_out.risk_sets.exact_hazards(slope * outputs, held_out.row_weights)
        kept = np.append(hazards[:-1] > 0, True)
        return cls(slope, np.zeros(1), held_out.risk_sets.times[kept], np.cumsum(hazards)[kept], held_out.horizons)
