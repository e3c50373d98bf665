"""A charge for straying from the most relevant features.

With few rows, some subset of noise always fits well, and a filter's choice holds up better than the best fit. The
charge grows with the features and fades with the rows. It is nil for the most relevant features of each size, so it
favours no size.
"""

import numpy as np

from islands.compiled.jit import kernel
from islands.search.epoch import State
from islands.search.space import Space

_ENOUGH_ROWS = 150


def tariff(relevance: np.ndarray, space: Space, rows: int, strength: float) -> State:
    scarcity = np.log(len(space.free) + 1) * max(0, 1 - rows / _ENOUGH_ROWS)
    charges = -strength * 0.2 * scarcity**2 * np.log(relevance + 0.02)
    charges[space.include] = 0
    best = np.append(charges[space.include], np.sort(charges[space.free]))[: space.most]
    return {"charges": charges, "least_charges": np.cumsum(np.append(0, best))}


@kernel
def add_charges(losses: np.ndarray, subsets: np.ndarray, charges: np.ndarray, least_charges: np.ndarray) -> None:
    for index in range(len(subsets)):
        total, size = 0.0, 0
        for feature in subsets[index]:
            if feature >= 0:
                total, size = total + charges[feature], size + 1
        losses[index] += max(0.0, total - least_charges[size]) / np.sqrt(10.0 * size)
