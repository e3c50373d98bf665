"""Cuts that turn a raw column into a few codes. A missing value has a code of its own."""

import math

import numpy as np
from scipy.special import xlogy

from islands.compiled.jit import kernel
from islands.models.rules.settings import RuleSettings

_MOST_CODES = 255  # and one for missing values, in a byte
_CUT_ROWS = 20_000
_X_LOG_X = xlogy(np.arange(_CUT_ROWS + 1), np.arange(_CUT_ROWS + 1))


@kernel
def best_cut(values: np.ndarray, labels: np.ndarray, classes: int, x_log_x: np.ndarray) -> tuple[float, int]:
    """For sorted values, the place to cut that leaves the least class entropy, or 0 if all are equal.

    Before it comes what the cut saves, in nats, by Fayyad and Irani's minimum description length.
    """
    rows, left, right = len(values), np.zeros(classes, np.int64), np.zeros(classes, np.int64)
    for label in labels:
        right[label] += 1
    left_sum, right_sum, left_kinds, right_kinds = 0.0, 0.0, 0, 0
    for count in right:
        right_sum, right_kinds = right_sum + x_log_x[count], right_kinds + int(count > 0)
    whole, kinds = x_log_x[rows] - right_sum, right_kinds
    least, place, parts = np.inf, 0, 0.0
    for row in range(1, rows):
        label = labels[row - 1]
        left_sum += x_log_x[left[label] + 1] - x_log_x[left[label]]
        right_sum += x_log_x[right[label] - 1] - x_log_x[right[label]]
        left_kinds, right_kinds = left_kinds + (left[label] == 0), right_kinds - (right[label] == 1)
        left[label], right[label] = left[label] + 1, right[label] - 1
        below, above = x_log_x[row] - left_sum, x_log_x[rows - row] - right_sum
        if values[row] > values[row - 1] and below + above < least:
            least, place = below + above, row
            parts = left_kinds * below / row + right_kinds * above / (rows - row)
    if place == 0:
        return -np.inf, 0
    price = math.log(rows - 1) + kinds * math.log(3) + math.log1p(-2 * 3.0**-kinds) - kinds * whole / rows + parts
    return whole - least - price, place


def _between(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    middle = low / 2 + high / 2
    return np.where(middle < high, middle, low)  # adjacent floats have nothing between them


def _entropy_cuts(values: np.ndarray, labels: np.ndarray, bins: int) -> np.ndarray:
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    values, labels, classes = values[order], labels[order], int(labels.max()) + 1

    def offer(start: int, stop: int) -> tuple[float, int, int, int]:
        saving, place = best_cut(values[start:stop], labels[start:stop], classes, _X_LOG_X)
        return saving, start, start + place, stop

    offers, places = [offer(0, len(values))], list[int]()
    while len(places) < bins - 1 and (best := max(offers))[0] > 0:
        _, start, place, stop = best
        offers.remove(best)
        offers += [offer(start, place), offer(place, stop)]
        places.append(place)
    if not places:  # it says nothing alone, but may together with others
        steps = np.flatnonzero(values[1:] > values[:-1]) + 1
        places = [steps[np.abs(steps - len(values) / 2).argmin()]]
    after = np.sort(places)
    return _between(values[after - 1], values[after])


def learn_cuts(column: np.ndarray, labels: np.ndarray, is_text: bool, settings: RuleSettings) -> np.ndarray:
    """Ascending cuts, from training rows in a problem's order."""
    distinct = np.unique(column[:_CUT_ROWS])
    distinct = distinct[~np.isnan(distinct)]
    if len(distinct) > settings.levels and not is_text:
        return _entropy_cuts(column[:_CUT_ROWS], labels[:_CUT_ROWS], settings.bins)
    distinct, counts = np.unique(column[~np.isnan(column)], return_counts=True)  # a rare value may matter
    gaps = np.arange(len(distinct) - 1)
    if len(distinct) > _MOST_CODES:
        common = np.argsort(-counts, kind="stable")[: _MOST_CODES // 2]
        gaps = np.intersect1d(gaps, [common - 1, common])
    return _between(distinct[gaps], distinct[gaps + 1])


def encode(column: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """The count of cuts below each value, or len(cuts) + 1 where it is missing."""
    return np.searchsorted(np.append(cuts, np.inf), column).astype(np.uint8)
