"""Leaving a group of rows out together, from the same factorisation as leaving out one.

A group's held-out residuals are (I - Q_g Q_g')^-1 r, where Q_g is its rows of Q, and r its fitted residuals.
"""

from typing import NamedTuple

import numpy as np

from islands.compiled.jit import inline
from islands.compiled.simd import (
    PARTS,
    Pointer,
    add_product,
    add_sums,
    address,
    lanes,
    less_product,
    load,
    load_apart,
    spread,
    store,
    width,
)
from islands.methods.elm.algebra import add_gram

_AT_ONCE = 4 * PARTS  # rows
SPARE_ROWS = 2 * _AT_ONCE  # so many past a group's last may be read, to no effect
_MOST_ELIMINATED = 64  # rows


class Group(NamedTuple):
    q: Pointer  # Q_g, row after row, each filled up with zeros to `step` numbers
    step: int
    rows: int
    residuals: Pointer  # (rows, outputs)
    outputs: int


@inline
def _by_elimination(group: Group, matrix: Pointer, tolerance: float) -> bool:
    """Gauss's, on the upper triangle. Further outputs cost little."""
    q, step, rows, residuals, outputs = group
    size = (rows + 3) // 4 * 4
    for at in range(0, (size + PARTS) * size, width(matrix)):
        store(matrix, at, 0)
    add_gram(matrix, size, q, step, size, step)
    for row in range(rows):  # the matrix holds Q_g Q_g', so a pivot is 1 less its diagonal
        pivot = 1 - matrix[row * size + row]
        if not pivot > tolerance:
            return False
        matrix[row * size + row] = inverse = 1 / pivot
        for later in range(row + 1, rows):
            factor = matrix[row * size + later] * inverse
            for column in range(later, rows):
                matrix[later * size + column] += factor * matrix[row * size + column]
            for output in range(outputs):
                residuals[later * outputs + output] += factor * residuals[row * outputs + output]
    for row in range(rows - 1, -1, -1):
        for output in range(outputs):
            total = residuals[row * outputs + output]
            for later in range(row + 1, rows):
                total += matrix[row * size + later] * residuals[later * outputs + output]
            residuals[row * outputs + output] = total * matrix[row * size + row]
    return True


@inline
def _apply(group: Group, vector: Pointer, along: Pointer, out: Pointer) -> None:
    """out = (I - Q_g Q_g') vector, by way of along = Q_g' vector."""
    q, step, rows, _, _ = group
    for at in range(0, step, width(q)):
        total = spread(q, 0)
        for row in range(rows):
            total = less_product(total, vector[row], load(q, row * step + at))
        store(along, at, total)
    for at in range(0, rows, width(q)):
        store(out, at, load(vector, at))
    for row in range(0, rows, _AT_ONCE):
        a = b = c = d = spread(q, 0)
        for at in range(0, step, lanes(q)):
            part = load_apart(along, at, 0)
            a = add_product(a, part, load_apart(q, row * step + at, 4 * step))
            b = add_product(b, part, load_apart(q, (row + 1) * step + at, 4 * step))
            c = add_product(c, part, load_apart(q, (row + 2) * step + at, 4 * step))
            d = add_product(d, part, load_apart(q, (row + 3) * step + at, 4 * step))
        add_sums(out, row, 4, (a, b, c, d))
    store(out, rows, 0)


@inline
def _dots(one: Pointer, other: Pointer, count: int, sums: Pointer) -> tuple[float, float]:
    """one . one and one . other, for vectors that are filled up with zeros."""
    own = mixed = spread(one, 0)
    for at in range(0, count, width(one)):
        own, mixed = add_product(own, load(one, at), load(one, at)), add_product(mixed, load(one, at), load(other, at))
    store(sums, 0, 0)
    add_sums(sums, 0, 4, (own, mixed, own, mixed))
    return sums[0] + sums[4] + sums[8], sums[1] + sums[5] + sums[9]


@inline
def _by_gradients(group: Group, scratch: np.ndarray, tolerance: float) -> bool:
    """Most of the matrix's eigenvalues lie near 1, so conjugate gradients need a few steps whatever the size."""
    q, step, rows, residuals, outputs = group
    apart = (rows // width(q) + 2) * width(q)
    solution, left, direction = address(scratch, 0), address(scratch, apart), address(scratch, 2 * apart)
    image, spare = address(scratch, 3 * apart), address(scratch, 4 * apart)
    for output in range(outputs):
        for at in range(0, 3 * apart, width(q)):
            store(solution, at, 0)
        for row in range(rows):
            left[row] = direction[row] = residuals[row * outputs + output]
        error = _dots(left, left, rows, spare)[0]
        enough = error * tolerance**2 * 1e-4
        for _ in range(10 * min(rows, step) + 10):
            if error <= enough:
                break
            _apply(group, direction, spare, image)
            length, curvature = _dots(direction, image, rows, spare)
            if not curvature > tolerance * length:
                return False
            for at in range(0, rows, width(q)):
                store(solution, at, add_product(load(solution, at), error / curvature, load(direction, at)))
                store(left, at, less_product(load(left, at), error / curvature, load(image, at)))
            previous, error = error, _dots(left, left, rows, spare)[0]
            for at in range(0, rows, width(q)):
                store(direction, at, add_product(load(left, at), error / previous, load(direction, at)))
        for row in range(rows):
            residuals[row * outputs + output] = solution[row]
    return True


@inline
def scratch_size(rows: int, step: int) -> int:
    """For groups of up to so many rows."""
    return 4 * rows + step + (_MOST_ELIMINATED + 2 * PARTS) ** 2


@inline
def leave_out(group: Group, scratch: np.ndarray, tolerance: float) -> bool:
    """Overwrite the residuals. False if the matrix is within `tolerance` of singular."""
    if group.rows <= min(4 + 3 * group.outputs, _MOST_ELIMINATED):  # where, as measured, it is the faster
        return _by_elimination(group, address(scratch, 0), tolerance)
    return _by_gradients(group, scratch, tolerance)
