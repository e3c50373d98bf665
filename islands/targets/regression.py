"""An outcome that is a number."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from islands.targets import scores
from islands.targets.numeric import LEAST_SLOPE, Numeric, bands
from islands.targets.target import Guess

# Values are cut this many times the span of the middle 90% beyond that span: for normal ones at 2.5 standard deviations
# in the search, so that no row decides the choice, and at 8 in the final model, so that only a wild one is touched.
_SEARCH_REACH, _MODEL_REACH = 0.25, 2.0
# In the search, so few rows beyond even that have next to no weight. More may have a rare cause, which folds confirm.
_MOST_WILD, _WILD_WEIGHT = 5, 1e-6
_SKEWED = 2.5  # how many times as far as the 5% quantile the 95% one must lie from the median, for logs to be tried


class Scale(NamedTuple):
    """Standard units are (the number, or its log, less centre) over spread."""

    is_log: bool
    centre: float
    spread: float

    def standard(self, numbers: np.ndarray) -> np.ndarray:
        return (
            (np.log(np.maximum(numbers, 1e-300, dtype=float)) if self.is_log else numbers) - self.centre
        ) / self.spread

    def numbers(self, standard: np.ndarray) -> np.ndarray:
        line = self.centre + self.spread * standard
        return np.exp(np.minimum(line, 700)) if self.is_log else line


def _quantiles(numbers: np.ndarray, shares: list[float]) -> np.ndarray:
    return np.quantile(numbers, shares, method="closest_observation")


def _quarters(numbers: np.ndarray) -> np.ndarray:
    """Equal numbers stay together, and there are two quarters or more unless all are equal."""
    cuts = _quantiles(numbers, [0.25, 0.5, 0.75])
    return np.searchsorted(cuts, numbers, "right" if cuts[-1] == numbers.max() else "left")


def _is_skewed(numbers: np.ndarray) -> bool:
    """Whether they are positive, with a long upper tail, and their logs are more symmetric."""
    if numbers.min() <= 0:
        return False
    ends = _quantiles(numbers, [0.05, 0.5, 0.95])
    (lower, upper), (log_lower, log_upper) = np.diff(ends), np.diff(np.log(ends))
    return bool(upper > _SKEWED * lower and log_lower * lower < log_upper * upper)


def _middle(numbers: np.ndarray) -> np.ndarray:
    """The ends of the middle 90% or, where most rows share one value, of the middle 90% of the distinct values."""
    ends = np.quantile(numbers, [0.05, 0.95])
    return ends if ends[0] < ends[1] else np.quantile(np.unique(numbers), [0.05, 0.95])


def _cut(numbers: np.ndarray, middle: np.ndarray, reach: float) -> np.ndarray:
    return np.clip(numbers, *(middle + reach * np.ptp(middle) * np.array([-1, 1])))


def _unexplained(numbers: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> scores.Figure:
    spreads = (numbers - np.average(numbers, weights=weights)) ** 2 * (np.ptp(numbers) > 0)
    return scores.share((numbers - predicted) ** 2, spreads, weights)._replace(best=0.0)


@dataclass(frozen=True)
class Regression(Numeric):
    task, headline, size_metric = "regression", "r2", "unexplained"
    scale: Scale
    middle: np.ndarray  # in standard units
    damping: np.ndarray  # (rows,), 1 or _WILD_WEIGHT; the row weights include it
    may_log: bool = True
    reach: float = _SEARCH_REACH

    @classmethod
    def of(cls, numbers: np.ndarray, row_weights: np.ndarray | None = None, may_log: bool = True) -> Self:
        weights = np.ones(len(numbers)) if row_weights is None else row_weights / row_weights.mean()
        is_log = may_log and _is_skewed(numbers)
        line = np.log(numbers) if is_log else numbers
        cut = _cut(line, middle := _middle(line), _SEARCH_REACH)
        is_far = line != _cut(line, middle, _MODEL_REACH)
        damping = np.where(is_far & (is_far.sum() <= _MOST_WILD), _WILD_WEIGHT, 1)
        weights = weights * damping
        centre, unit = float(np.average(cut, weights=weights)), float(np.ptp(cut)) or 1.0
        spread = unit * (float(np.average(((cut - centre) / unit) ** 2, weights=weights)) ** 0.5 or 1.0)
        return cls(
            bands(_quarters(numbers)),
            weights,
            numbers,
            Scale(is_log, centre, spread),
            (middle - centre) / spread,
            damping,
            may_log,
        )

    @property
    def notes(self) -> list[str]:
        wild = ", ".join(f"{number:.6g}" for number in np.sort(self.outcome[self.damping < 1]))
        return [f"These outcomes lie far from all others, and play no part in choosing features: {wild}."] * bool(wild)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return replace(super().__getitem__(rows), damping=self.damping[rows])

    def for_training(self, rows: np.ndarray) -> Self:
        return self.of(self.outcome[rows], self.row_weights[rows] / self.damping[rows], self.may_log)

    def weighted_like(self, training: Self) -> Self:
        return replace(self, scale=training.scale, middle=training.middle, reach=training.reach)

    def for_models(self) -> Self:
        return replace(
            self, row_weights=self.row_weights / self.damping, damping=np.ones(len(self)), reach=_MODEL_REACH
        )

    @cached_property
    def values(self) -> np.ndarray:  # type: ignore[override]
        return _cut(self.scale.standard(self.outcome), self.middle, self.reach)[:, None]

    def gradients(self, outputs: np.ndarray, weights: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        yield 0, weights * (self.values[:, 0] - outputs[0]), weights

    def log_losses(self, outputs: np.ndarray) -> np.ndarray:
        """Of normal errors, with the variance that they have."""
        squares = (self.values - outputs)[:, 0] ** 2
        variance = np.average(squares, weights=self.row_weights) + 1e-9
        return (np.log(variance) + squares / variance) / 2

    def slope(self, outputs: np.ndarray) -> tuple[float, float]:
        x, y = (own - np.average(own, weights=self.row_weights) for own in (outputs.astype(float), self.values[:, 0]))
        if not (variance := np.average(x * x, weights=self.row_weights)):
            return 1.0, np.inf
        slope = max(np.average(x * y, weights=self.row_weights) / variance, LEAST_SLOPE / variance**0.5)
        return slope, float(np.linalg.norm(self.row_weights * x * (y - slope * x)) / variance / self.row_weights.sum())

    def calibrated(self, outputs: np.ndarray) -> np.ndarray:
        line = self.slope(outputs[:, 0])[0] * outputs
        return line + np.average(self.values - line, axis=0, weights=self.row_weights)

    def size_loss(self, outputs: np.ndarray, training: Self) -> scores.Figure:
        return _unexplained(self.values[:, 0], outputs[:, 0], self.row_weights)

    def unscaled(self, outputs: np.ndarray) -> np.ndarray:
        return self.scale.numbers(outputs.astype(float))

    def scaled(self, outputs: np.ndarray) -> np.ndarray:
        return _cut(self.scale.standard(outputs), self.middle, _MODEL_REACH)

    def as_outputs(self, guess: Guess) -> np.ndarray:
        return self.scaled(guess[0])[:, None]

    def loss(self, guess: Guess) -> float:
        """The squared error, as a share of the training rows' variance."""
        errors = self.for_models().values - self.as_outputs(guess)
        return float(np.average(errors[:, 0] ** 2, weights=self.row_weights))

    def metrics(self, guesses: list[Guess], baselines: list[Guess]) -> dict[str, scores.Figure]:
        predicted, bounds = map(np.concatenate, zip(*guesses, strict=True))
        errors, weights = np.abs(self.outcome - predicted), self.row_weights / self.damping
        squared = scores.mean(errors**2, weights)
        root = squared.value**0.5
        return {
            "r2": _unexplained(self.outcome, predicted, weights).complement(),
            "rmse": scores.Figure(root, squared.influence / (2 * root or 1), squared.step / 4, 0.0),
            "mae": scores.mean(errors, weights)._replace(best=0.0),
            "coverage": scores.mean((bounds[:, 0] <= self.outcome) & (self.outcome <= bounds[:, 1]), weights),
        }
