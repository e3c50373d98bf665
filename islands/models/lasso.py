"""The lasso under the target's own likelihood, with its penalty chosen by cross-validation.

It is fitted by coordinate descent along a path of falling penalties (Friedman, Hastie and Tibshirani 2010). All folds
take each step together, so one pass over the table serves them all, and the path ends once held-out rows stop gaining.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from islands.compiled.jit import inline, kernel
from islands.models.training import Training
from islands.parallel import halting
from islands.prepare.problem import Columns, stored_cells
from islands.targets.target import Target

_ENOUGH_TESTED = 500  # rows; one inner fold with so many is enough to choose the penalty
_MOST_LOGITS, _LEAST_ROWS = 40_000, 5000  # a dense table is cut to so many rows times outputs
_RATIO, _MOST_PENALTIES = 0.75, 30  # of each penalty to the one before
_PATIENCE, _LEAST_GAIN = 3, 3e-4  # the path ends after so many penalties that lower the held-out log loss by less
_TOLERANCE = 1e-4  # a fit is done when a Newton step lowers a row's loss by about this or less
_MOST_STEPS, _MOST_SWEEPS = 12, 8  # Newton steps for a penalty, and sweeps over the columns in each
_BLOCK_CELLS = 1 << 26  # between two looks for a signal


class Lasso(NamedTuple):
    """The logits are x[:, columns] @ weights + intercepts."""

    columns: np.ndarray  # those with a weight, ascending
    weights: np.ndarray  # (columns, outputs)
    intercepts: np.ndarray


# A sparse column counts as its values less its blank, which leaves most rows alone. The intercept makes up for it.


@inline
def _dot(columns: Columns, column: int, cells: np.ndarray, vector: np.ndarray) -> float:
    start, stop = columns.starts[column], columns.starts[column + 1]
    if len(columns.blanks) == 0:
        return np.dot(cells, vector)
    total = np.float32(0)
    for cell in range(start, stop):
        total += (columns.values[cell] - columns.blanks[column]) * vector[columns.rows[cell]]
    return float(total)


@inline
def _add(
    columns: Columns, column: int, cells: np.ndarray, factor: float, scales: np.ndarray, vector: np.ndarray
) -> None:
    """vector += factor * scales * column."""
    start, stop, single = columns.starts[column], columns.starts[column + 1], np.float32(factor)
    if len(columns.blanks) == 0:
        for row in range(len(vector)):
            vector[row] += single * scales[row] * cells[row]
        return
    for cell in range(start, stop):
        row = columns.rows[cell]
        vector[row] += single * scales[row] * (columns.values[cell] - columns.blanks[column])


@kernel
def _slopes(columns: Columns, wanted: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """The size of each column's product with each row of `residuals`, as (residuals, columns)."""
    slopes = np.empty((len(residuals), len(wanted)), np.float32)
    for place, column in enumerate(wanted):
        cells = stored_cells(columns, column, residuals.shape[1])
        for index in range(len(residuals)):
            slopes[index, place] = abs(_dot(columns, column, cells, residuals[index]))
    return slopes


@kernel
def _newton_step(
    columns: Columns,
    wanted: np.ndarray,
    weights: np.ndarray,
    residuals: np.ndarray,
    curvatures: np.ndarray,
    penalty: float,
    logits: np.ndarray,
) -> tuple[float, float]:
    """Move one output's `weights` and `logits` to the best of the loss's quadratic model.

    Returns the intercept's move, and the gain. The columns are centred without being touched: only their sums are.
    """
    mass, left, before, gain = curvatures.sum(), float(residuals.sum()), weights.copy(), 0.0
    sums, spreads = np.zeros(len(wanted)), np.zeros(len(wanted))
    ones, scratch = np.ones_like(logits), np.zeros_like(logits)
    for sweep in range(_MOST_SWEEPS):
        swept = 0.0
        for place, column in enumerate(wanted):
            if sweep and weights[place] == 0:
                continue
            cells = stored_cells(columns, column, len(logits))
            sums[place] = sums[place] if sweep else _dot(columns, column, cells, curvatures)
            slope = _dot(columns, column, cells, residuals) - sums[place] * left / mass
            if weights[place] == 0 and abs(slope) <= penalty:
                continue
            if sweep == 0:
                _add(columns, column, cells, 1.0, curvatures, scratch)
                spreads[place] = max(_dot(columns, column, cells, scratch) - sums[place] ** 2 / mass, 1e-6 * mass)
                _add(columns, column, cells, -1.0, curvatures, scratch)
            pull = weights[place] * spreads[place] + slope
            move = np.sign(pull) * max(abs(pull) - penalty, 0.0) / spreads[place] - weights[place]
            _add(columns, column, cells, -move, curvatures, residuals)
            weights[place] += move
            left -= move * sums[place]
            swept += move**2 * spreads[place] / 2
        gain += swept
        if swept < 0.02 * gain:
            break
    for place, column in enumerate(wanted):
        if weights[place] != before[place]:
            cells = stored_cells(columns, column, len(logits))
            _add(columns, column, cells, weights[place] - before[place], ones, logits)
    logits += np.float32(left / mass)
    return left / mass, gain


def _descend(
    columns: Columns,
    target: Target,
    working: list[np.ndarray],
    fit: Lasso,
    logits: np.ndarray,
    trains: np.ndarray,
    penalty: float,
) -> None:
    """Bring one fit and its logits to the best for a penalty. `trains` weights the rows, held-out ones by 0."""
    for _ in range(_MOST_STEPS):
        gain = 0.0
        for places, (output, residuals, curvatures) in zip(working, _gradients(target, logits, trains), strict=True):
            halting.check()
            weights = fit.weights[places, output]
            shift, gained = _newton_step(
                columns, fit.columns[places], weights, residuals, curvatures, penalty * trains.sum(), logits[output]
            )
            fit.weights[places, output], gain = weights, gain + gained
            fit.intercepts[output] += shift
        if gain < _TOLERANCE * trains.sum():
            return


def _gradients(target: Target, logits: np.ndarray, trains: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    for output, residuals, curvatures in target.gradients(logits, trains):
        yield output, residuals.astype(np.float32, copy=False), curvatures.astype(np.float32, copy=False)


def _copied(columns: Columns, fit: Lasso) -> Lasso:
    kept = fit.weights.any(axis=1)
    blanks = columns.blanks[fit.columns[kept]] if len(columns.blanks) else np.zeros(kept.sum())
    return Lasso(fit.columns[kept], fit.weights[kept], fit.intercepts - blanks @ fit.weights[kept])


def path(
    columns: Columns, allowed: np.ndarray, target: Target, is_training: np.ndarray
) -> Iterator[tuple[float, Lasso, np.ndarray]]:
    """Fit the `allowed` columns at each of a row of falling penalties, the first of which leaves no weight.

    `is_training` is (fits, rows), and says which rows each fit learns from. Yields the penalty on a row's mean log
    loss, the first fit, and the logits of all fits as (fits, outputs, rows), which the next step overwrites.
    """
    trains = (is_training * target.row_weights).astype(np.float32)
    starts = np.array([target.intercepts(own) for own in trains])
    fits = [Lasso(allowed.astype(np.int64), np.zeros((len(allowed), len(start))), start) for start in starts]
    logits = np.repeat(starts[:, :, None], len(target), axis=2).astype(np.float32)
    cells = len(fits) * target.outputs * np.diff(columns.starts)[allowed].sum()
    blocks, penalty = np.array_split(fits[0].columns, cells // _BLOCK_CELLS + 1), 0.0
    while True:
        residuals = np.array(
            [
                left / weights.sum()
                for own, weights in zip(logits, trains, strict=True)
                for _, left, _ in _gradients(target, own, weights)
            ]
        )
        parts = []
        for block in blocks:
            halting.check()
            parts.append(_slopes(columns, block, residuals))
        slopes = np.hstack(parts).reshape(len(fits), target.outputs, len(allowed))
        penalty = penalty or max(float(slopes.max(initial=0)), 1e-9)
        yield penalty, _copied(columns, fits[0]), logits
        # The strong rule (Tibshirani and others 2012): a column with less slope will hardly get a weight next.
        is_likely = slopes > (2 * _RATIO - 1) * penalty
        penalty *= _RATIO
        for fit, likely, own, weights in zip(fits, is_likely, logits, trains, strict=True):
            working = list(map(np.flatnonzero, likely | (fit.weights.T[-target.outputs :] != 0)))
            _descend(columns, target, working, fit, own, weights, penalty)


def fit_lasso(columns: Columns, allowed: np.ndarray, training: Training) -> tuple[Lasso, np.ndarray, Target]:
    """The lasso with the least log loss in the inner folds, and the logits and target of the rows that they held out.

    `columns` take the place of the training's x.
    """
    every = training.target.intercepts(training.target.row_weights)
    some = training.first(len(training.x) if len(columns.blanks) else max(_MOST_LOGITS // len(every), _LEAST_ROWS))
    target, folds = some.target, some.inner_folds()
    tests = np.zeros((len(folds), len(target)), bool)
    for test, rows in zip(tests, folds, strict=True):
        test[rows] = True
    tests = tests[:1] if tests[0].sum() >= _ENOUGH_TESTED else tests
    trains, (fit, row) = np.vstack([np.ones(len(target), bool), ~tests]), np.nonzero(tests)
    tested, fits, losses = target[row], [], []
    for _, lasso, logits in islice(path(columns, allowed, target, trains), _MOST_PENALTIES):
        fits.append((lasso, held_out := logits[fit + 1, :, row]))
        losses.append(np.average(tested.log_losses(held_out), weights=tested.row_weights))
        if len(losses) > _PATIENCE and min(losses[-_PATIENCE:]) > min(losses[:-_PATIENCE]) - _LEAST_GAIN:
            break
    # The first rows need not have the classes' shares of all rows.
    (best, held_out), shift = fits[np.argmin(losses)], every - target.intercepts(target.row_weights)
    return best._replace(intercepts=best.intercepts + shift), held_out + shift, tested
