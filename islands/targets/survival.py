"""An outcome that is the time to an event, which may not have come by the end of a row's follow-up."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from islands.targets import scores
from islands.targets.cox import RiskSets
from islands.targets.numeric import LEAST_SLOPE, Numeric, bands
from islands.targets.target import Guess

# Added to each row's expected events, as a share of their mean. Without it an early event's value would be enormous.
_LEAST_EXPOSURE = 0.25
_HORIZONS = (0.25, 0.5, 0.75)  # the shares of the events that have happened by the times that are reported
JUDGED = 1  # the horizon of the ROC area and the Brier score


def horizons_of(times: np.ndarray, events: np.ndarray) -> np.ndarray:
    """Rounded to two digits where that keeps them apart."""
    exact = np.quantile(times[events == events.max()], _HORIZONS, method="lower")
    rounded = np.array([float(f"{time:.2g}") for time in exact])
    return rounded if np.all(np.abs(rounded - exact) <= np.diff(exact).min() / 4) else exact


@dataclass(frozen=True)
class Survival(Numeric):
    """Least squares fits a step of Newton's method for Cox's model, from no effect.

    That is each row's martingale residual over its expected events, weighted by them. The residual alone would grow
    with the length of follow-up, so a feature that only drives censoring would seem to interact with the real ones.
    """

    task, headline, size_metric = "survival", "concordance", "discordance"
    events: np.ndarray  # 1, or 0 for a censored row
    exposures: np.ndarray  # the weights of least squares
    steps: np.ndarray  # its values
    horizons: np.ndarray  # times at which survival is reported; nothing is fitted to them

    @classmethod
    def of(
        cls,
        times: np.ndarray,
        events: np.ndarray,
        row_weights: np.ndarray | None = None,
        horizons: np.ndarray | None = None,
    ) -> Self:
        weights = np.ones(len(times)) if row_weights is None else row_weights / row_weights.mean()
        events = events.astype(np.int64)
        expected = RiskSets.of(times, events).expected(np.zeros(len(times)), weights)
        exposures = expected / (np.average(expected, weights=weights) + 1e-300) + _LEAST_EXPOSURE
        exposures /= np.average(exposures, weights=weights)
        steps = (events - expected) / exposures
        steps /= np.average(steps**2, weights=weights * exposures) ** 0.5 or 1.0
        medians = np.array([np.median(times[events == own]) if own in events else 0 for own in (0, 1)])
        labels = 2 * events + (times <= medians[events])
        horizons = horizons_of(times, events) if horizons is None else horizons
        return cls(bands(labels), weights, times, events, exposures, steps, horizons)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        some = super().__getitem__(rows)
        return replace(some, events=self.events[rows], exposures=self.exposures[rows], steps=self.steps[rows])

    def for_training(self, rows: np.ndarray) -> Self:
        return self.of(self.outcome[rows], self.events[rows], self.row_weights[rows], self.horizons)

    def weighted_like(self, training: Self) -> Self:
        return self  # held-out rows are judged by their times alone

    @cached_property
    def risk_sets(self) -> RiskSets:
        return RiskSets.of(self.outcome, self.events)

    @property
    def weights(self) -> np.ndarray:
        return self.row_weights * self.exposures

    @property
    def values(self) -> np.ndarray:
        return self.steps[:, None]

    def residuals(self, x: np.ndarray) -> np.ndarray:
        """Martingale residuals of Cox's model."""
        x = (x - x.mean(axis=1, keepdims=True)) / (x.std(axis=1, keepdims=True) + 1e-6)
        risks = self.risk_sets.fit(x, self.row_weights, 1.0)[0] @ x
        return next(self.gradients(risks[None], self.row_weights))[1][None].astype(np.float32)

    def gradients(self, outputs: np.ndarray, weights: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        expected = self.risk_sets.expected(outputs[0], weights)
        yield 0, weights * (self.events - expected), weights * (expected + 1e-3 * expected.mean() + 1e-9)

    def log_losses(self, outputs: np.ndarray) -> np.ndarray:
        return self.risk_sets.log_losses(outputs[:, 0], self.row_weights)

    def slope(self, outputs: np.ndarray) -> tuple[float, float]:
        if not (unit := float(outputs.std())):
            return 1.0, np.inf
        (slope,), information = self.risk_sets.fit((outputs[None] - outputs.mean()) / unit, self.row_weights, 0.01)
        return max(slope, LEAST_SLOPE) / unit, float(information.item() ** -0.5 / unit)

    def calibrated(self, outputs: np.ndarray) -> np.ndarray:
        return self.slope(outputs[:, 0])[0] * outputs

    def concordance(self, risks: np.ndarray) -> scores.Figure:
        from islands.targets.concordance import concordance  # predicting does without numba

        return concordance(self.risk_sets.slots, self.events, risks, self.row_weights)

    def size_loss(self, outputs: np.ndarray, training: Self) -> scores.Figure:
        return self.concordance(outputs[:, 0]).complement()

    def as_outputs(self, guess: Guess) -> np.ndarray:
        return guess[0][:, None]

    def loss(self, guess: Guess) -> float:
        """The negative partial log-likelihood of a row."""
        return float(np.average(self.log_losses(self.as_outputs(guess)), weights=self.row_weights))

    def known_at(self, time: float) -> tuple[np.ndarray, np.ndarray]:
        """Which rows have had the event by then, and weights by which those whose state is known stand for all.

        They are the inverse of Kaplan and Meier's chance to be still uncensored (Graf and others 1999).
        """
        sets, weights, is_case = self.risk_sets, self.row_weights, (self.outcome <= time) & (self.events == 1)
        censored = sets.at_each_time(weights * (1 - self.events))
        exposed = sets.at_risk(weights) - sets.at_each_time(weights * self.events)
        followed = np.append(1, np.cumprod(1 - censored / np.maximum(exposed, censored + 1e-300)))
        chances = followed[np.searchsorted(sets.times, np.minimum(self.outcome, time), "right")]
        is_known = (is_case | (self.outcome > time)) & (chances > 1e-12)
        return is_case, is_known / np.where(is_known, chances, 1)

    def figures_at(self, time: float, risks: np.ndarray, survival: np.ndarray) -> dict[str, scores.Figure]:
        """The ROC area of the rows with an event by then against those still without, and the Brier score."""
        is_case, known = self.known_at(time)
        return {
            "auc": scores.roc_area(is_case, risks, known * self.row_weights),
            "brier": scores.mean(known * (1 - is_case - survival) ** 2, self.row_weights),
        }

    def metrics(self, guesses: list[Guess], baselines: list[Guess]) -> dict[str, scores.Figure]:
        risks, survival = map(np.concatenate, zip(*guesses, strict=True))
        at_horizon = self.figures_at(self.horizons[JUDGED], risks, survival[:, JUDGED])
        return {"concordance": self.concordance(risks)} | at_horizon
