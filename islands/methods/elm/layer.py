"""The hidden layer, H = g(gain X[:, S] W[S] / sqrt(|S|) + b), with activations that vectorise."""

import math
from typing import NamedTuple

import numpy as np

from islands.compiled.jit import inline
from islands.compiled.randomness import scramble
from islands.compiled.simd import Pointer, Vector, add_product, larger, load, rounded, smaller, spread, store, width
from islands.settings import MOST_HIDDEN

SINE, COSINE, SIGMOID, TANH = range(4)  # the order of settings.ACTIVATIONS
BIAS = -1  # the column whose weights are b
_PLACES = 1 << 16
# Every column's row of W is a run of these, so a fresh network costs nothing, however wide the table.
WEIGHTS = np.random.default_rng(0).standard_normal(_PLACES + MOST_HIDDEN + 4, np.float32)
# cos(2 pi t) for |t| <= 1/2, as a polynomial in t^2, to within 3e-6.
_COSINE = tuple(
    np.polynomial.Chebyshev.interpolate(lambda square: np.cos(2 * np.pi * np.sqrt(square)), 5, [0, 0.25])
    .convert(kind=np.polynomial.Polynomial)
    .coef
)


class Network(NamedTuple):
    seed: int
    activation: int
    hidden: int
    gain: float
    ridge: float
    direct: bool  # whether the inputs are wired to the output too
    copies: int  # networks of seeds seed, seed + 1, ..., whose outputs are averaged


@inline
def weights_start(seed: int, column: int) -> int:
    """Where a column's row of W begins in WEIGHTS."""
    return int(np.int64(scramble(scramble(seed) + np.uint64(column)) % np.uint64(_PLACES)))


@inline
def _cosine(turns: Vector) -> Vector:
    near = turns - rounded(turns)
    square = near * near
    value = add_product(_COSINE[3], square, add_product(_COSINE[4], square, _COSINE[5]))
    return add_product(_COSINE[0], square, add_product(_COSINE[1], square, add_product(_COSINE[2], square, value)))


@inline
def _tanh(x: Vector) -> Vector:
    """The [7/6] Pade approximant, cut where it reaches 1. It is within 1e-4."""
    x = smaller(larger(x, -4.97), 4.97)
    square = x * x
    above = add_product(135135, square, add_product(17325, square, square + 378))
    return x * above / add_product(135135, square, add_product(62370, square, add_product(3150, square, 28)))


@inline
def activate(activation: int, unit: Pointer, rows: int, slope: float, bias: float, scale: Pointer) -> None:
    """Overwrite a unit's values x with g(slope x + bias), times each row's scale."""
    if activation <= COSINE:
        slope, bias = slope / math.tau, bias / math.tau - (0.25 if activation == SINE else 0.0)
        for at in range(0, rows, width(unit)):
            store(unit, at, _cosine(add_product(bias, slope, load(unit, at))) * load(scale, at))
    else:
        half = 0.5 if activation == SIGMOID else 1.0  # sigmoid(x) = (1 + tanh(x / 2)) / 2
        for at in range(0, rows, width(unit)):
            value = _tanh(add_product(bias * half, slope * half, load(unit, at)))
            store(unit, at, add_product(1 - half, half, value) * load(scale, at))


@inline
def project(
    weights: Pointer, starts: Pointer, columns: int, inputs: Pointer, stride: int, j: int, out: Pointer
) -> None:
    """Write units j to j + 3 of X W."""
    for at in range(0, stride, width(out)):
        a = b = c = d = spread(out, 0)
        for column in range(columns):
            x, start = load(inputs, column * stride + at), starts[column] + j
            a, b = add_product(a, x, weights[start]), add_product(b, x, weights[start + 1])
            c, d = add_product(c, x, weights[start + 2]), add_product(d, x, weights[start + 3])
        store(out, at, a)
        store(out, at + stride, b)
        store(out, at + 2 * stride, c)
        store(out, at + 3 * stride, d)
