"""Leaving a group of rows out together, from the same factorisation as leaving out one."""

import numpy as np

from islands.compiled.jit import kernel


@kernel
def leave_out(q: np.ndarray, residuals: np.ndarray, tolerance: float) -> bool:
    """Overwrite each row r of residuals with (I - Q_g Q_g')^-1 r, for q = Q_g of shape (group's rows, units).

    Most of that matrix's eigenvalues lie near 1, so conjugate gradients need a few steps whatever the group's size.
    False if the matrix is within `tolerance` of singular.
    """
    rows, units = q.shape
    left, direction, image, along = np.empty(rows), np.empty(rows), np.empty(rows), np.empty(units)
    for solution in residuals:
        error = 0.0
        for row in range(rows):
            left[row] = direction[row] = solution[row]
            solution[row] = 0
            error += left[row] ** 2
        enough = error * tolerance**2 * 1e-4
        for _ in range(10 * min(rows, units) + 10):
            if error <= enough:
                break
            along[:] = 0
            for row in range(rows):
                for unit in range(units):
                    along[unit] += q[row, unit] * direction[row]
            curvature = length = 0.0
            for row in range(rows):
                value = direction[row]
                for unit in range(units):
                    value -= q[row, unit] * along[unit]
                image[row] = value
                curvature += value * direction[row]
                length += direction[row] ** 2
            if not curvature > tolerance * length:
                return False
            previous, error = error, 0.0
            for row in range(rows):
                solution[row] += previous / curvature * direction[row]
                left[row] -= previous / curvature * image[row]
                error += left[row] ** 2
            for row in range(rows):
                direction[row] = left[row] + error / previous * direction[row]
    return True
