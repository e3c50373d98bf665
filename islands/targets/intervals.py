"""95% intervals for figures, and the p-value of the held-out ROC area. docs/estimate.md explains and measures them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from islands.targets.scores import Figure, judged_classes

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


def interval(figure: Figure) -> tuple[float, float]:
    """For one model on independent rows."""
    if math.isnan(figure.value):
        return math.nan, math.nan
    doubt = float(figure.influence @ figure.influence), figure.step, float(ndtri(_LEVEL))
    return figure.value - _reach(figure.value, *doubt), figure.value + _reach(1 - figure.value, *doubt)


def held_out_interval(
    figures: list[Figure], repeats: list[HeldOut], stability: float, is_loss: bool, blind: float = 0.0
) -> tuple[float, float]:
    """For the model of all rows, from a figure's value in each repeat. Repeats bring no new rows, so no narrowing.

    `blind` is the share of the folds that only gave the base rates, where that model does more.
    """
    value, step = float(np.mean([figure.value for figure in figures])), figures[0].step * repeats[0].design_effect
    if math.isnan(value):
        return math.nan, math.nan
    within, between = np.mean(
        [
            [_variance(figure.influence, parts) for parts in (rows.units, rows.folds)]
            for figure, rows in zip(figures, repeats, strict=True)
        ],
        axis=0,
    )
    excess, quantile = _FOLD_SPREAD * max(between - within, 0), float(stdtrit(repeats[0].freedom, _LEVEL))
    worse, better = (1 + side * (1 - np.clip(stability, 0, 1)) for side in (_WORSE, _BETTER))
    merit = 1 - value if is_loss else value
    loss = _reach(merit, worse * within + excess, step, quantile)
    untested = _BLIND * blind * step * value * (1 - value)
    gain = _reach(1 - merit, better * within + excess + untested, better * step, quantile)
    return (value - gain, value + loss) if is_loss else (value - loss, value + gain)


def p_value(area: float, rows: HeldOut, classes: int, positive: int) -> float:
    """The chance of so large a held-out ROC area, were the features to say nothing of the class. Mann and Whitney's."""
    if math.isnan(area):
        return math.nan
    counts = np.bincount(rows.labels, minlength=classes)[judged_classes(classes, positive)]
    cases = counts[(counts > 0) & (counts < len(rows.labels))]
    variance = np.mean((len(rows.labels) + 1) / (12 * cases * (len(rows.labels) - cases))) / max(len(cases) - 1, 1)
    return float(stdtr(rows.freedom, (0.5 - area) / math.sqrt(_SHARED_LUCK * rows.design_effect * variance)))
