"""The curve that makes a skewed or heavy-tailed column most nearly normal. No label is read."""

import math
from statistics import NormalDist

import numpy as np

from islands.compiled.jit import inline, kernel
from islands.prepare.encoding import ASINH, LINEAR, LOG

QUANTILES = 25  # a column's shape is judged by so many, at 2%, 6%, ... 98%
_NORMAL = np.array([NormalDist().inv_cdf((at + 0.5) / QUANTILES) for at in range(QUANTILES)])
_NORMAL /= np.linalg.norm(_NORMAL)
_FEWEST_VALUES = 5  # genotypes and short rating scales keep their steps
# A curve must lower the misfit by _LEAST_GAIN + _CHANCE_GAIN / cells, which under 1% of normal columns allow.
_LEAST_GAIN, _CHANCE_GAIN = 0.01, 3.0
Curve = tuple[int, float, float]  # its kind, origin and unit


@inline
def on_curve(value: float, curve: Curve) -> float:
    kind, origin, unit = curve
    if kind == LOG:
        return unit * math.log(max((value - origin) * unit, 0.0))
    return math.asinh((value - origin) / unit) if kind == ASINH else value


@inline
def off_curve(value: float, curve: Curve) -> float:
    kind, origin, unit = curve
    if kind == LOG:
        return origin + unit * math.exp(value * unit)
    return origin + unit * math.sinh(value) if kind == ASINH else value


@kernel
def _misfit(quantiles: np.ndarray, curve: Curve) -> float:
    """1 less the squared correlation of a normal probability plot."""
    first = on_curve(quantiles[0], curve)
    span = on_curve(quantiles[-1], curve) - first
    total = squares = products = 0.0
    for at in range(QUANTILES):
        value = (on_curve(quantiles[at], curve) - first) / span
        total, squares, products = total + value, squares + value * value, products + value * _NORMAL[at]
    misfit = 1 - products * products / (squares - total * total / QUANTILES)
    return misfit if math.isfinite(misfit) else 1.0


@inline
def _rounded_down(value: float, step: float) -> float:
    """To the first decimal place of `step`, so that an equation is short."""
    power = np.floor(math.log10(step))
    steps = np.floor(value / 10.0**power + 1e-9)
    return steps * 10.0**power if power > 0 else steps / 10.0**-power


@inline
def _logarithm(quantiles: np.ndarray, edge: float, zeros: float, sign: float, margin: float) -> tuple[float, Curve]:
    """For a long tail to the right (sign 1) or left (-1). `edge` ends the short tail, and may be one of the zeros."""
    outward = quantiles[:: int(sign)]
    near, middle, far = sign * outward[1], sign * outward[QUANTILES // 2], sign * outward[-2]
    edge = min(sign * edge, sign * outward[0])
    # Where many cells are zero, the shift is a small value of the others, as in log(1 + count).
    at = int(min(zeros / 2, 0.15) * QUANTILES)
    while at < QUANTILES - 1 and sign * outward[at] <= edge:
        at += 1
    gap = sign * outward[at] - edge
    # With this origin the three quantiles are evenly spaced on the curve.
    origin = near - (middle - near) * ((middle - near) / (far + near - 2 * middle))
    gap = edge - origin if origin < edge and edge != 0 else gap
    shifted, plain = (LOG, sign * _rounded_down(edge - gap, gap), sign), (LOG, 0.0, sign)
    misfit, plain_misfit = _misfit(quantiles, shifted), _misfit(quantiles, plain) if edge > 0 else np.inf
    return (plain_misfit, plain) if plain_misfit < misfit + margin / 2 else (misfit, shifted)


@inline
def _asinh(quantiles: np.ndarray, origin: float) -> tuple[float, Curve]:
    """For two long tails. The unit shrinks for as long as that helps."""
    least, best = 1.0, (LINEAR, 0.0, 1.0)
    unit = quantiles[-4] - quantiles[3]
    while unit > 0:
        curve = (ASINH, origin, _rounded_down(unit, unit))
        misfit = _misfit(quantiles, curve)
        if not misfit < least - 1e-3:
            break
        least, best, unit = misfit, curve, unit / 3
    return least, best


@kernel
def fit_curve(quantiles: np.ndarray, cells: int, zeros: float, bottom: float, top: float) -> Curve:
    """From the quantiles of so many `cells` that are not zero, the share that is, and the range that must be kept."""
    straight, margin = (LINEAR, 0.0, 1.0), _LEAST_GAIN + _CHANCE_GAIN / cells
    values = 1
    for at in range(1, QUANTILES):
        values += quantiles[at] > quantiles[at - 1]
    linear = _misfit(quantiles, straight)
    if values < _FEWEST_VALUES or linear < margin:
        return straight
    middle = quantiles[QUANTILES // 2]
    sign = 1.0 if quantiles[-2] - middle > middle - quantiles[1] else -1.0
    least, best = _logarithm(quantiles, bottom if sign > 0 else top, zeros, sign, margin)
    inner = quantiles[-4] - quantiles[3]
    for origin in (0.0, _rounded_down(middle, inner / 100)):
        if least > margin / 2 and bottom != 0 != top and quantiles[0] < origin < quantiles[-1]:
            misfit, curve = _asinh(quantiles, origin)
            if misfit < least - margin / 2:
                least, best = misfit, curve
    return best if least < min(linear - margin, linear / 2) else straight
