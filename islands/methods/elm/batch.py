"""The kernel's mathematics on whole arrays, for a batch of subsets of any sizes and networks.

Padding is zeros: a unit that is 0 on every row gets no weight, and changes no other's. Nothing here waits for the
device, or adds into scattered places, which a GPU does in no fixed order.
"""

import math
from typing import Any, NamedTuple

import cupy as xp
import numpy as np
from cupyx.scipy.linalg import solve_triangular

from islands.methods.elm.kernel import Sample
from islands.methods.elm.layer import COSINE, SIGMOID, TANH, WEIGHTS, Network
from islands.prepare.problem import Problem

Array = Any  # on the device

_TARGET_PIVOT = 2.0**30


class Resident:
    """A problem on the device."""

    def __init__(self, problem: Problem) -> None:
        columns, self.rows = problem.columns, len(problem.target)
        self.labels = xp.asarray(problem.target.classes.labels)
        self.weights, self.is_sparse = xp.asarray(WEIGHTS), len(columns.blanks) > 0
        if self.is_sparse:  # each value's place in the dense table, and a last one at which any search ends
            places = np.repeat(np.arange(len(columns.blanks)) * self.rows, np.diff(columns.starts)) + columns.rows
            self.places = xp.asarray(np.append(places, len(columns.blanks) * self.rows))
            self.blanks = xp.asarray(columns.blanks)
        self.values = xp.asarray(np.append(columns.values, np.float32(0)) if self.is_sparse else columns.values)
        self.codes = xp.asarray(columns.codes) if len(columns.codes) else None
        self.levels = len(columns.values) // (len(columns.starts) - 1)  # of a coded column

    def gather(self, columns: Array, rows: Array) -> Array:
        """(fits, inputs, rows), from each fit's columns and rows."""
        places = columns[:, :, None] * self.rows + rows[:, None, :]
        if self.codes is not None:
            return self.values[columns[:, :, None] * self.levels + self.codes[places]]
        if not self.is_sparse:
            return self.values[places]
        found = xp.searchsorted(self.places, places)
        return xp.where(self.places[found] == places, self.values[found], self.blanks[columns][:, :, None])


class Fits(NamedTuple):
    """On the host: a row for each copy of each subset's network, in the order of their activations."""

    columns: np.ndarray  # (fits, inputs); the first stands for the bias, and it and the padding are negative
    starts: np.ndarray  # (fits, inputs), of each one's weights in WEIGHTS
    slope: np.ndarray
    first: np.ndarray  # of its run of rows
    roots: np.ndarray  # (fits, classes), of the classes' weights in that run
    activation: np.ndarray
    hidden: np.ndarray


def inverse_factor(matrices: Array, least_pivots: Array | float) -> tuple[Array, Array]:
    """L^-1 for each A = LL', and whether it is sound.

    CuPy raises nothing for a matrix that has no factor, and promises nothing of what it returns. So L is checked.
    """
    factors, sizes = xp.linalg.cholesky(matrices), xp.diagonal(matrices, 0, 1, 2)
    roots, lengths = xp.diagonal(factors, 0, 1, 2), (factors * factors).sum(axis=2)
    is_sound = ((roots * xp.abs(roots) > least_pivots) & (xp.abs(lengths - sizes) < 1e-3 * sizes)).all(axis=1)
    eye = xp.broadcast_to(xp.eye(matrices.shape[1], dtype=matrices.dtype), matrices.shape)
    return solve_triangular(xp.where(is_sound[:, None, None], factors, eye), eye, lower=True), is_sound


def _hidden_units(resident: Resident, fits: Fits, x: Array) -> Array:
    """Every activation is made of sin or tanh, which leave a unit without weights at 0."""
    slopes = np.repeat(fits.slope[:, None], x.shape[1], axis=1).astype(x.dtype)
    slopes[:, 0] = 1
    cosine, sigmoid, tanh = np.searchsorted(fits.activation, [COSINE, SIGMOID, TANH]).tolist()
    slopes[sigmoid:tanh] /= 2
    units = xp.arange(int(fits.hidden.max()))[:, None]
    is_used = units < xp.asarray(fits.hidden)[:, None, None]
    weights = resident.weights[xp.asarray(fits.starts)[:, None, :] + units] * xp.asarray(slopes)[:, None, :]
    weights[cosine:sigmoid, :, 0] += math.pi / 2
    hidden = (weights * is_used) @ x
    waves, steps, sigmoids = hidden[:sigmoid], hidden[sigmoid:], hidden[sigmoid:tanh]
    xp.sin(waves, out=waves)
    xp.tanh(steps, out=steps)
    sigmoids += is_used[sigmoid:tanh]
    sigmoids *= 0.5
    return hidden


def _design(resident: Resident, fits: Fits, direct: bool, rows: Array, targets: Array, scale: Array) -> Array:
    """(fits, units, rows): ones, the inputs if they are `direct`, the hidden units and the targets, all scaled."""
    columns = xp.asarray(fits.columns)
    x = resident.gather(xp.maximum(columns, 0), rows).astype(scale.dtype, copy=False)
    x *= (columns >= 0)[:, :, None]
    x[:, 0] = 1
    parts = x if direct else x[:, :1], _hidden_units(resident, fits, x), targets
    h, at = xp.empty((len(x), sum(part.shape[1] for part in parts), x.shape[2]), x.dtype), 0
    for part in parts:
        xp.multiply(part, scale, out=h[:, at : at + part.shape[1]])
        at += part.shape[1]
    return h


def _leave_groups_out(q: Array, residuals: Array, alone: Array, sample: Sample, least: float) -> tuple[Array, Array]:
    """(I - Q_g Q_g')^-1 r for every group g, and whether that is sound. Groups are padded to powers of two.

    The other rows keep their residuals in `alone`.
    """
    starts, count = sample.group_starts, len(q)
    sizes, origins = np.diff(starts), np.arange(sample.rows)  # of each row's residual, among all parts
    padded, parts, is_sound = 2 ** np.ceil(np.log2(sizes)).astype(int), [alone.transpose(0, 2, 1)], xp.ones(count, bool)
    for size in np.unique(padded).tolist():
        is_row = np.arange(size) < sizes[padded == size, None]
        rows = sample.group_rows[(starts[:-1][padded == size, None] + np.arange(size)) * is_row]
        places, mask = xp.asarray(rows), xp.asarray(is_row)
        q_g, r = (
            (xp.take(whole, places, axis=2) * mask).transpose(0, 2, 3, 1).reshape(count * len(rows), size, -1)
            for whole in (q, residuals)
        )
        across, is_tall = q_g.transpose(0, 2, 1), size > q_g.shape[2]
        product = across @ q_g if is_tall else q_g @ across
        inverse, sound = inverse_factor(xp.eye(product.shape[1], dtype=q.dtype) - product, least)
        solved = inverse.transpose(0, 2, 1) @ (inverse @ (across @ r if is_tall else r))
        solved = r + q_g @ solved if is_tall else solved  # Woodbury's identity
        is_sound &= sound.reshape(count, -1).all(axis=1)
        origins[rows[is_row]] = sum(part.shape[1] for part in parts) + np.flatnonzero(is_row)
        parts.append(solved.reshape(count, rows.size, -1))
    return xp.take(xp.concatenate(parts, axis=1), xp.asarray(origins), axis=1).transpose(0, 2, 1), is_sound


def _held_out_residuals(h: Array, sample: Sample, ridge: float) -> tuple[Array, Array]:
    """(fits, outputs, rows), scaled as the targets in `h` are, and whether the precision was enough for each fit."""
    fitted = h.shape[1] - len(sample.targets)
    gram = h @ h.transpose(0, 2, 1)
    gram += xp.asarray(np.diag(np.where(np.arange(h.shape[1]) < fitted, ridge, _TARGET_PIVOT**2).astype(h.dtype)))
    inverse, is_sound = inverse_factor(gram, sample.tolerance * xp.diagonal(gram, 0, 1, 2))
    q, least = inverse @ h, 100 * sample.tolerance
    left, residuals = 1 - (q * q).sum(axis=1, keepdims=True), q[:, fitted:] * _TARGET_PIVOT
    is_sound &= (left > least).all(axis=(1, 2))
    alone = residuals / xp.maximum(left, least)
    if len(sample.group_rows) == 0:
        return alone, is_sound
    residuals, are_groups_sound = _leave_groups_out(q[:, :fitted], residuals, alone, sample, least)
    return residuals, is_sound & are_groups_sound


def score(resident: Resident, fits: Fits, sample: Sample, network: Network, smooth: bool) -> Array:
    """Each subset's loss, or NaN where the precision is too low.

    What `fits` does not give for each fit is taken from `sample` and `network`.
    """
    precision, outputs, copies = sample.scale.dtype, len(sample.targets), network.copies
    rows = xp.asarray(fits.first)[:, None] + xp.arange(sample.rows)
    labels = resident.labels[rows][:, None]
    is_own = labels == xp.arange(outputs)[:, None]
    scale = xp.asarray(fits.roots.astype(precision))[xp.arange(len(labels))[:, None, None], labels]
    targets = 2 * is_own.astype(precision) - 1
    h = _design(resident, fits, network.direct, rows, targets, scale)
    residuals, is_sound = _held_out_residuals(h, sample, network.ridge)
    is_own, targets, scale = is_own[::copies], targets[::copies], scale[::copies]
    if copies > 1:
        residuals = residuals.reshape(-1, copies, outputs, sample.rows).mean(axis=1)
        is_sound = is_sound.reshape(-1, copies).all(axis=1)
    out = targets - residuals / scale
    if outputs == 1:
        margins = (out * targets)[:, 0]
    else:
        margins = ((out * is_own).sum(axis=1) - xp.where(is_own, -math.inf, out).max(axis=1)) / 2
    row_losses = xp.square(xp.maximum(1 - margins, 0)) if smooth else (margins <= 0).astype(precision)
    weights = xp.square(scale[:, 0]).astype(np.float64)  # so that equal counts of errors tie
    return xp.where(is_sound, (row_losses * weights).sum(axis=1) / weights.sum(axis=1), math.nan)


def bytes_a_fit(rows: int, inputs: int, hidden: int, sample: Sample) -> int:
    """More than `score` holds at any time."""
    units = inputs + hidden + 2 * len(sample.targets)
    tables = 14 if len(sample.group_rows) else 4
    return sample.scale.itemsize * units * (tables * rows + 8 * units) + 32 * rows * (inputs + 2)
