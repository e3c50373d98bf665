"""Cox's proportional hazards, with Breslow's handling of ties."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from islands.parallel import halting

_MOST_STEPS, _TOLERANCE = 30, 1e-7  # Newton steps, and the gain in log-likelihood that ends them
_HAZARD_STEPS = 40  # each leaves about the share of the error that the events are of the rows at risk
_MOST_RISK = 50.0


def relative_hazards(risks: np.ndarray) -> np.ndarray:
    return np.exp(np.clip(risks, -_MOST_RISK, _MOST_RISK), dtype=float)


@dataclass(frozen=True)
class RiskSets:
    """Who is still followed at each distinct time. A risk is a log hazard ratio."""

    times: np.ndarray  # distinct and ascending
    slots: np.ndarray  # (rows,), each row's place among them
    events: np.ndarray  # (rows,), 1 or 0

    @classmethod
    def of(cls, times: np.ndarray, events: np.ndarray) -> Self:
        distinct, slots = np.unique(times, return_inverse=True)
        return cls(distinct, slots, events)

    def at_each_time(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.slots, values, len(self.times))

    def at_risk(self, values: np.ndarray) -> np.ndarray:
        """For each time, the sum over the rows that last so long."""
        return np.cumsum(self.at_each_time(values)[::-1])[::-1]

    def hazards(self, risks: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Breslow's baseline hazard at each time."""
        return self.at_each_time(weights * self.events) / (self.at_risk(weights * relative_hazards(risks)) + 1e-300)

    def exact_hazards(self, risks: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Kalbfleisch and Prentice's, which without risks give Kaplan and Meier's curve.

        Where many events share a time, Breslow's are too low for a chance of survival. Iteration raises them to these.
        """
        hazards, ratios = self.hazards(risks, weights), relative_hazards(risks)
        masses, exposed = weights * ratios * self.events, self.at_risk(weights * ratios) + 1e-300
        for _ in range(_HAZARD_STEPS):
            chances = np.maximum(-np.expm1(-hazards[self.slots] * ratios), 1e-100)
            hazards *= self.at_each_time(masses / chances) / exposed
        return hazards

    def expected(self, risks: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each row's cumulative hazard over its follow-up. Its event less this is its martingale residual."""
        return np.cumsum(self.hazards(risks, weights))[self.slots] * relative_hazards(risks)

    def log_losses(self, risks: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Their weighted sum is the negative partial log-likelihood, up to a constant."""
        hazards, ratios = self.hazards(risks, weights), relative_hazards(risks)
        own = np.log(hazards[self.slots] * ratios + 1e-300)
        return np.cumsum(hazards)[self.slots] * ratios - self.events * own

    def _information(self, x: np.ndarray, risks: np.ndarray, weights: np.ndarray, expected: np.ndarray) -> np.ndarray:
        masses, deaths = weights * relative_hazards(risks), self.at_each_time(weights * self.events)
        means = np.array([self.at_risk(masses * column) for column in x]) / (self.at_risk(masses) + 1e-300)
        return (x * (weights * expected)) @ x.T - (means * deaths) @ means.T

    def fit(self, x: np.ndarray, weights: np.ndarray, ridge: float) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients of x, (columns, rows), and their information matrix."""
        x, coefficients, information = x.astype(float), np.zeros(len(x)), ridge * np.eye(len(x))

        def loss(trial: np.ndarray) -> float:
            return float(weights @ self.log_losses(trial @ x, weights) + ridge * trial @ trial / 2)

        lowest = loss(coefficients)
        for _ in range(_MOST_STEPS if len(x) else 0):
            halting.check()
            expected = self.expected(risks := coefficients @ x, weights)
            information = self._information(x, risks, weights, expected) + ridge * np.eye(len(x))
            slopes = x @ (weights * (self.events - expected)) - ridge * coefficients
            step = np.linalg.solve(information, slopes)
            if step @ slopes < _TOLERANCE:
                break
            while (reached := loss(coefficients + step)) > lowest and step @ slopes > _TOLERANCE:
                step /= 2
            coefficients, lowest = coefficients + step, reached
        return coefficients, information
