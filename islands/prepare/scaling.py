"""The range, curve, centre and scale of numeric columns, from their sorted cells."""

import math

import numpy as np

from islands.compiled.jit import inline, kernel
from islands.prepare.curves import QUANTILES, Curve, fit_curve, off_curve, on_curve
from islands.prepare.encoding import LINEAR

_HUGE = 8e307  # so that the difference of two values is finite


@inline
def _ranked(ordered: np.ndarray, negatives: int, zeros: int, rank: int) -> float:
    """The value at a rank, among `ordered` and as many more zeros; fewer than none leaves out zeros of its own."""
    return ordered[rank] if rank < negatives else 0.0 if rank < negatives + zeros else ordered[rank - zeros]


@inline
def _moments(ordered: np.ndarray, zeros: int, low: float, high: float, curve: Curve) -> tuple[float, float]:
    """Mean and standard deviation. Sums are taken on a scale of 0 to 1, where no value overflows."""
    first = on_curve(low, curve)
    span = on_curve(high, curve) - first
    previous = 0.0
    value = (on_curve(min(max(0.0, low), high), curve) - first) / span
    total, squares = zeros * value, zeros * value * value
    for cell in ordered:
        if cell != previous:
            previous, value = cell, (on_curve(min(max(cell, low), high), curve) - first) / span
        total, squares = total + value, squares + value * value
    mean, mean_square = total / (len(ordered) + zeros), squares / (len(ordered) + zeros)
    return first + mean * span, max(math.sqrt(max(mean_square - mean * mean, 0.0)) * span, 5e-324)


@kernel
def summarise(cells: np.ndarray, starts: np.ndarray, rows: int, curves: bool) -> np.ndarray:
    """Encoding's fields from low to unit, for columns whose sorted cells follow one another. Cells left out are 0."""
    summary, quantiles = np.zeros((7, len(starts) - 1)), np.empty(QUANTILES)
    for column in range(len(starts) - 1):
        ordered = cells[starts[column] : starts[column + 1]]
        zeros = rows - len(ordered)
        while len(ordered) and math.isnan(ordered[-1]):
            ordered = ordered[:-1]
        count, negatives = len(ordered) + zeros, np.searchsorted(ordered, 0.0)
        summary[3, column] = summary[6, column] = 1
        if count == 0:
            continue
        low, high = _ranked(ordered, negatives, zeros, 0), _ranked(ordered, negatives, zeros, count - 1)
        tail = min(count // 100 + 1, (count - 1) // 2)
        bottom, top = _ranked(ordered, negatives, zeros, tail), _ranked(ordered, negatives, zeros, count - 1 - tail)
        curve, others = (LINEAR, 0.0, 1.0), len(ordered) - np.searchsorted(ordered, 5e-324) + negatives
        if top > bottom:
            for at in range(QUANTILES):
                rank = min(max(int((at + 0.5) / QUANTILES * others), 1), others - 2)  # never one wild cell
                quantiles[at] = _ranked(ordered, negatives, others - len(ordered), max(rank, 0))
            if curves:
                curve = fit_curve(quantiles, others, 1 - others / count, bottom, top)
            bottom, top = on_curve(bottom, curve), on_curve(top, curve)
            reach = (top - bottom) * (1 if curve[0] == LINEAR else 0.25)  # a curve has drawn in the tails already
            low, high = max(low, off_curve(bottom - reach, curve)), min(high, off_curve(top + reach, curve))
            if not math.isfinite(on_curve(low, curve) - on_curve(high, curve)):
                low, high = off_curve(bottom, curve), off_curve(top, curve)
        low, high = min(max(low, -_HUGE), _HUGE), min(max(high, -_HUGE), _HUGE)
        if high > low:
            summary[0, column], summary[1, column] = low, high
            summary[2, column], summary[3, column] = _moments(ordered, zeros, low, high, curve)
            summary[4, column], summary[5, column], summary[6, column] = curve
    return summary
