"""A linear support vector machine on the hinge loss, by coordinate descent on its dual (Hsieh and others 2008).

docs/speed.md compares it with scikit-learn's.
"""

import numpy as np

from islands.compiled.jit import kernel
from islands.compiled.randomness import below

_TOLERANCE = 0.01  # on the spread of the projected gradients
_MOST_PASSES = 1000


@kernel
def separate(signed: np.ndarray, limits: np.ndarray, random: np.ndarray) -> np.ndarray:
    """The weights w that minimise |w|^2 / 2 + sum(limits * max(0, 1 - signed @ w)). No row may be all zeros."""
    rows, columns = signed.shape
    weights, duals, squares, order = np.zeros(columns), np.zeros(rows), np.zeros(rows), np.arange(rows)
    for row in range(rows):
        for column in range(columns):
            squares[row] += signed[row, column] ** 2
    active, ceiling, floor = rows, np.inf, -np.inf
    for _ in range(_MOST_PASSES):
        highest, lowest, place = -np.inf, np.inf, 0
        while place < active:
            other = place + below(random, active - place)
            row, order[other] = order[other], order[place]
            order[place], slope = row, -1.0
            for column in range(columns):
                slope += weights[column] * signed[row, column]
            is_out, is_full = duals[row] == 0, duals[row] == limits[row]
            if (is_out and slope > ceiling) or (is_full and slope < floor):  # it rests until the others are solved
                active -= 1
                order[place], order[active] = order[active], row
                continue
            free = 0.0 if (is_out and slope > 0) or (is_full and slope < 0) else slope
            highest, lowest, place = max(highest, free), min(lowest, free), place + 1
            if free:
                before, duals[row] = duals[row], min(max(duals[row] - slope / squares[row], 0.0), limits[row])
                for column in range(columns):
                    weights[column] += (duals[row] - before) * signed[row, column]
        ceiling, floor = highest if highest > 0 else np.inf, lowest if lowest < 0 else -np.inf
        if highest - lowest <= _TOLERANCE:
            if active == rows:
                break
            active, ceiling, floor = rows, np.inf, -np.inf
    return weights
