"""A text feature's columns: one for each common level, and for the rest what they say about the outcome."""

import math

import numpy as np
from numpy.typing import ArrayLike

from islands.io.table import Table
from islands.prepare.encoding import EFFECT, LIMIT, MISSING, Encoding, slots
from islands.targets.numeric import Numeric
from islands.targets.target import Target
from islands.targets.tasks import target_of

MOST_LEVELS = 32  # with more, only levels of at least _COMMON_SHARE of the rows keep a column of their own
_COMMON_SHARE = 0.05
_PARTS = 10  # a training row's effect is learnt from the rows of the other parts
_PRIOR_ROWS = 4  # an effect is shrunk as if its level had so many more rows with the average outcome
_GOLDEN = (math.sqrt(5) - 1) / 2


def parts_of(table: Table, rows: np.ndarray) -> np.ndarray:
    """From 1 to _PARTS, alike within a group. The golden ratio spreads any regular pattern of rows evenly."""
    units = rows if table.groups is None else table.groups[rows]
    return (units * _GOLDEN % 1 * _PARTS).astype(np.intp) + 1


def _outcomes(target: Target) -> list[np.ndarray]:
    """What gets an effect: a number, being in the positive one of two classes, or being in each of the commonest."""
    if isinstance(target, Numeric):
        return [target.values[:, 0] * target.weights]
    common = np.sort(np.argsort(-np.bincount(target.labels), kind="stable")[:MOST_LEVELS])
    return [target.labels == label for label in ([target.positive] if target.count == 2 else common)]


def _effects(cells: np.ndarray, width: int, outcome: np.ndarray) -> np.ndarray:
    """Each slot's mean outcome less that of all rows: from all parts, and then from all but each one."""
    totals = (np.bincount(cells, weights, (_PARTS + 1) * width).reshape(-1, width) for weights in (None, outcome))
    counts, sums = (total.sum(axis=0) - total for total in totals)
    average = sums.sum(axis=1, keepdims=True) / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return (sums - average * counts) / (counts + _PRIOR_ROWS)


def indicators(features: np.ndarray, levels: np.ndarray | int, shares: np.ndarray, variance: ArrayLike) -> Encoding:
    """Columns of 0 and 1, with a floor under their scale, so that a rare level is not blown up."""
    scale = np.maximum(np.sqrt(variance), 0.25)
    return Encoding.filled(features, level=levels, low=0.0, high=1.0, centre=shares, scale=scale)


def encode_categories(table: Table, rows: np.ndarray, feature: int, codes: np.ndarray, effects: bool) -> list[Encoding]:
    """The columns of each kind together vary as much as one number."""
    own, width = slots(codes), len(table.levels[feature]) + 2
    counts = np.bincount(own, minlength=width)
    present, common = np.count_nonzero(counts), np.argsort(-counts, kind="stable")
    has_effects = effects and present > MOST_LEVELS
    if present <= 2:  # one column says all; beside blanks it is the level's, so that a new word counts as blank
        common = common[:2][counts[common[:2]] > 0]
        common = common[np.argsort(common == 0, kind="stable")[:1]]
    elif has_effects:
        common = common[: np.sum(counts >= _COMMON_SHARE * len(rows))]
    else:
        common = common[: np.clip(np.sum(counts >= max(2, len(rows) / 500)), 1, MOST_LEVELS)]
    shares, levels = counts[common] / len(rows), np.where(common, common - 2, MISSING)
    columns = [indicators(np.full(len(common), feature), levels, shares, np.sum(shares * (1 - shares)))]
    if not has_effects:
        return columns
    cells = parts_of(table, rows) * width + own
    learnt = np.array([_effects(cells, width, outcome) for outcome in _outcomes(target_of(table, rows=rows))])
    learnt[..., common] = 0  # beside a level's own column, the differences between the parts would give labels away
    values = learnt.reshape(len(learnt), -1)[:, cells]
    scale = math.sqrt(values.var(axis=1).sum()) or 1.0
    level, reach = EFFECT - np.arange(len(learnt)), 2 * LIMIT * scale
    rest = Encoding.filled(
        np.full(len(learnt), feature), level=level, low=-reach, high=reach, centre=values.mean(axis=1), scale=scale
    )
    for column, effect in enumerate(learnt):
        rest.effects[column] = effect
    return [*columns, rest]
