"""95% intervals for figures, and the p-value against chance. docs/estimate.md explains and measures them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from islands.targets.scores import Figure

_LEVEL = 0.975  # of one side
# Folds that choose different features share more of their luck, and say less about the model of all rows, which tends
# to be better than theirs. So the variance grows by these multiples of (1 - stability), on the worse and better side.
_WORSE, _BETTER = 2, 7
_FOLD_SPREAD = 2  # the weight of any variance between folds beyond what their rows explain
_BLIND = 4  # base rates hardly vary, so their folds add this multiple of a guess's variance to the better side
_SHARED_LUCK = 2  # under chance, two folds each train on the other's rows, so each lucky pair of rows counts twice


@dataclass(frozen=True)
class HeldOut:
    """The held-out rows of one repeat of the folds."""

    labels: np.ndarray
    folds: np.ndarray  # each row's, from 0
    units: np.ndarray  # each row's group or block of time, or a number of its own; from 0, without gaps

    @cached_property
    def freedom(self) -> int:
        return max(int(self.units.max()), 1)

    @property
    def quantile(self) -> float:
        return float(stdtrit(self.freedom, _LEVEL))

    @cached_property
    def design_effect(self) -> float:
        """How many rows are worth one independent row, at worst: a unit's size if its rows share their class."""
        centred = [(self.labels == label) - np.mean(self.labels == label) for label in np.unique(self.labels)]
        apart = sum(rows @ rows for rows in centred)
        return max(sum(np.sum(np.bincount(self.units, rows) ** 2) for rows in centred) / apart, 1) if apart else 1


def _variance(influence: np.ndarray, parts: np.ndarray) -> float:
    """Of a figure, if these parts of the rows are independent."""
    sums = np.bincount(parts, influence)
    return float(sums @ sums * len(sums) / max(len(sums) - 1, 1))


def _reach(room: float, variance: float, step: float, quantile: float) -> float:
    """How far toward a bound, which is `room` away, the truth may lie.

    Were it there, some rows of the worst kind would have been missed, and the variance would be larger by theirs. For a
    share of independent rows, that is exactly Wilson's interval. Unlike a standard error, it holds with few rows.
    """
    if room <= 0:
        return 0.0
    square, linear = 1 / quantile**2 + step, step * room - variance / room
    return min(room, (linear + math.sqrt(linear**2 + 4 * square * variance)) / (2 * square))


def _unbounded(value: float, best: float, worse: float, better: float) -> tuple[float, float]:
    """Margins for the distance from the best value are taken on a log scale, as a mean of errors is skewed."""
    distance = value - best
    ends = [best + distance * math.exp(min(margin / abs(distance or 1), 50)) for margin in (worse, -better)]
    return min(ends), max(ends)


def interval(figure: Figure) -> tuple[float, float]:
    """For one model on independent rows."""
    if math.isnan(figure.value):
        return math.nan, math.nan
    variance, quantile = float(figure.influence @ figure.influence), float(ndtri(_LEVEL))
    if figure.best is not None:
        return _unbounded(figure.value, figure.best, *[quantile * math.sqrt(variance)] * 2)
    doubt = variance, figure.step, quantile
    return figure.value - _reach(figure.value, *doubt), figure.value + _reach(1 - figure.value, *doubt)


def _variances(figures: list[Figure], repeats: list[HeldOut], stability: float) -> tuple[float, float]:
    """On the worse and on the better side. Repeats bring no new rows, so they narrow nothing."""
    within, between = np.mean(
        [
            [_variance(figure.influence, parts) for parts in (rows.units, rows.folds)]
            for figure, rows in zip(figures, repeats, strict=True)
        ],
        axis=0,
    )
    excess = _FOLD_SPREAD * max(between - within, 0)
    return _inflation(_WORSE, stability) * within + excess, _inflation(_BETTER, stability) * within + excess


def _inflation(side: float, stability: float) -> float:
    return 1 + side * (1 - float(np.clip(stability, 0, 1)))


def held_out_interval(
    figures: list[Figure], repeats: list[HeldOut], stability: float, is_loss: bool, blind: float = 0.0
) -> tuple[float, float]:
    """For the model of all rows, from a figure's value in each repeat.

    `blind` is the share of the folds that only gave the base rates, where that model does more.
    """
    value, step = float(np.mean([figure.value for figure in figures])), figures[0].step * repeats[0].design_effect
    if math.isnan(value):
        return math.nan, math.nan
    (worse, better), quantile = _variances(figures, repeats, stability), repeats[0].quantile
    if (best := figures[0].best) is not None:
        better += _BLIND * blind * step * (value - best) ** 2
        return _unbounded(value, best, quantile * math.sqrt(worse), quantile * math.sqrt(better))
    merit, better = 1 - value if is_loss else value, better + _BLIND * blind * step * value * (1 - value)
    loss = _reach(merit, worse, step, quantile)
    gain = _reach(1 - merit, better, _inflation(_BETTER, stability) * step, quantile)
    return (value - gain, value + loss) if is_loss else (value - loss, value + gain)


def gain_interval(
    figures: list[Figure], others: list[Figure], repeats: list[HeldOut], stability: float, is_loss: bool
) -> tuple[float, float, float]:
    """How much better the figures are than others on the same rows, and that gain's interval."""
    sign = -1 if is_loss else 1
    gains = [
        Figure(sign * (one.value - other.value), one.influence - other.influence, 0)
        for one, other in zip(figures, others, strict=True)
    ]
    value, margins = float(np.mean([gain.value for gain in gains])), np.sqrt(_variances(gains, repeats, stability))
    return value, value - repeats[0].quantile * margins[0], value + repeats[0].quantile * margins[1]


def p_value(z_score: float, rows: HeldOut) -> float:
    """The chance that held-out guesses rank the rows so well, were the features to say nothing of the outcome."""
    return float(stdtr(rows.freedom, -z_score / math.sqrt(_SHARED_LUCK * rows.design_effect)))
