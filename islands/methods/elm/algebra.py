"""The Gram matrix, its Cholesky factor and substitution, four units by one vector at a time.

A *block* holds each unit's values on some rows, `stride` numbers apart. Counts of units are multiples of four, and
strides are multiples of a vector's width.
"""

import math

from islands.compiled.jit import inline
from islands.compiled.simd import (
    PARTS,
    Pointer,
    Vector,
    add_product,
    add_sums,
    lanes,
    less_product,
    load,
    load_apart,
    spread,
    store,
    width,
)

Four = tuple[Vector, Vector, Vector, Vector]


@inline
def add_gram(gram: Pointer, step: int, block: Pointer, stride: int, units: int, rows: int) -> None:
    """Add the upper triangle of H'H. It reads and writes up to two units past the last."""
    for i in range(0, units, 4):
        for j in range(0, i + 4, PARTS):
            a = b = c = d = spread(block, 0)
            row = 0
            while row < rows:
                three = load_apart(block, j * stride + row, stride)
                a = add_product(a, three, load_apart(block, i * stride + row, 0))
                b = add_product(b, three, load_apart(block, (i + 1) * stride + row, 0))
                c = add_product(c, three, load_apart(block, (i + 2) * stride + row, 0))
                d = add_product(d, three, load_apart(block, (i + 3) * stride + row, 0))
                row += lanes(block)
            add_sums(gram, j * step + i, step, (a, b, c, d))


@inline
def _eliminate(factor: Pointer, step: int, block: Pointer, stride: int, j: int, at: int) -> Four:
    """Units j to j + 3 of one vector, less their parts along all earlier units."""
    a, b = load(block, j * stride + at), load(block, (j + 1) * stride + at)
    c, d = load(block, (j + 2) * stride + at), load(block, (j + 3) * stride + at)
    for k in range(j):
        earlier = load(block, k * stride + at)
        a = less_product(a, factor[k * step + j], earlier)
        b = less_product(b, factor[k * step + j + 1], earlier)
        c = less_product(c, factor[k * step + j + 2], earlier)
        d = less_product(d, factor[k * step + j + 3], earlier)
    return a, b, c, d


@inline
def _store_four(block: Pointer, stride: int, start: int, four: Four) -> None:
    store(block, start, four[0])
    store(block, start + stride, four[1])
    store(block, start + 2 * stride, four[2])
    store(block, start + 3 * stride, four[3])


@inline
def _solve_corner(corners: Pointer, j: int, four: Four) -> Four:
    """Divide by the 4 x 4 corner of R at unit j, which is kept with its diagonal inverted."""
    at = 4 * j
    a = four[0] * corners[at]
    b = less_product(four[1], corners[at + 1], a) * corners[at + 5]
    c = less_product(less_product(four[2], corners[at + 2], a), corners[at + 6], b) * corners[at + 10]
    d = less_product(less_product(four[3], corners[at + 3], a), corners[at + 7], b)
    return a, b, c, less_product(d, corners[at + 11], c) * corners[at + 15]


@inline
def factorise(gram: Pointer, step: int, corners: Pointer, units: int, tolerance: float) -> bool:
    """Overwrite A with R, where A = R'R. False if a pivot kept less than `tolerance` of its size: it is then noise."""
    for j in range(0, units, 4):
        for i in range(4):
            corners[4 * j + 5 * i] = gram[(j + i) * (step + 1)]
        for at in range(j, units, width(gram)):
            four = _eliminate(gram, step, gram, step, j, at)
            if at == j:
                _store_four(gram, step, j * step + j, four)
                for i in range(4):
                    for column in range(i, 4):
                        value = gram[(j + i) * step + j + column]
                        for k in range(i):
                            value -= corners[4 * (j + k) + i] * corners[4 * (j + k) + column]
                        if column > i:
                            corners[4 * (j + i) + column] = value * corners[4 * j + 5 * i]
                        elif value > tolerance * corners[4 * j + 5 * i]:
                            corners[4 * j + 5 * i] = math.sqrt(value) / value
                        else:
                            return False
            _store_four(gram, step, j * step + at, _solve_corner(corners, j, four))
    return True


@inline
def substitute(
    factor: Pointer, step: int, corners: Pointer, units: int, block: Pointer, stride: int, at: int
) -> Vector:
    """Overwrite one vector of H with Q = H R^-1, and return each of its rows' leverage |Q_i|^2."""
    leverage = spread(block, 0)
    for j in range(0, units, 4):
        a, b, c, d = _solve_corner(corners, j, _eliminate(factor, step, block, stride, j, at))
        _store_four(block, stride, j * stride + at, (a, b, c, d))
        leverage = leverage + add_product(add_product(add_product(a * a, b, b), c, c), d, d)
    return leverage
