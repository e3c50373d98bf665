"""A charge for straying from the most relevant features.

With few rows, some subset of noise always fits well, and a filter's choice holds up better than the best fit. The
charge grows with the features and fades with the rows. It is nil for the most relevant features of each size, so it
favours no size.

For numbers and times it is a prior on the subset, beside the likelihood of normal errors. It therefore multiplies the
squared error, and matters little where that error is small.
"""

import numpy as np

from islands.compiled.jit import kernel
from islands.prepare.problem import Problem
from islands.prepare.relevance import f_test
from islands.search.epoch import State
from islands.search.space import Space
from islands.targets.numeric import Numeric

_ENOUGH_ROWS = 150
# A feature's prior odds are its relevance to this power. Survival times say so little that, with a weaker prior or with
# the usual ridge, the search lost to a plain filter on held-out rows.
_PRIOR_POWERS = {"regression": 8, "survival": 16}
RIDGE_FACTORS = {"survival": 64}


def tariff(problem: Problem, space: Space, strength: float) -> State:
    rows, relevance = len(problem.target), problem.relevance
    if isinstance(problem.target, Numeric):
        alone = np.nan_to_num(f_test(problem.columns, problem.adjusted, problem.adjusted.weights))
        relevance = (relevance + np.sqrt(alone / max(alone[space.free].max(initial=0), 1e-12))) / 2
        strength *= 2 * _PRIOR_POWERS[problem.target.task] / problem.target.effective_rows
    else:
        strength *= 0.2 * (np.log(len(space.free) + 1) * max(0, 1 - rows / _ENOUGH_ROWS)) ** 2
    charges = -strength * np.log(relevance + 0.02)
    charges[space.include] = 0
    best = np.append(charges[space.include], np.sort(charges[space.free]))[: space.most]
    return {"charges": charges, "least_charges": np.cumsum(np.append(0, best))}


@kernel
def add_charges(
    losses: np.ndarray, subsets: np.ndarray, charges: np.ndarray, least_charges: np.ndarray, is_numeric: bool
) -> None:
    for index in range(len(subsets)):
        total, size = 0.0, 0
        for feature in subsets[index]:
            if feature >= 0:
                total, size = total + charges[feature], size + 1
        excess = max(0.0, total - least_charges[size])
        losses[index] += losses[index] * np.expm1(excess) if is_numeric else excess / np.sqrt(10.0 * size)
