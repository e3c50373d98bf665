"""Features that nearly repeat one another."""

import numpy as np

from islands.parallel import halting
from islands.prepare.problem import Columns, columns_of, gather

STAND_IN = 0.95  # the likeness from which one feature may replace another
_COPY = 0.985  # and that from which only one of them is searched
_ROWS = 2000  # copies are sought in so many rows, and then confirmed in all
COMPARED = 500  # so many of the most relevant features are searched for copies


def _centred(columns: Columns, features: np.ndarray, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The features' columns, scaled so that a feature's likeness to itself is 1, and where each feature begins."""
    wanted, firsts = columns_of(columns, features)
    x = gather(columns, wanted, 0, rows)
    x -= x.mean(axis=1, keepdims=True)
    sizes, widths = np.einsum("ij,ij->i", x, x)[firsts], np.diff(firsts, append=len(x))
    for index in np.flatnonzero(widths > 1):
        block = x[firsts[index] : firsts[index] + widths[index]]
        sizes[index] = np.linalg.norm(block @ block.T)
    x /= np.repeat(np.sqrt(np.maximum(sizes, 1e-6)), widths)[:, None]
    return x, firsts


def _likeness(ours: tuple[np.ndarray, np.ndarray], theirs: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """|r| for two numbers; for text features, which have several columns, the root of the RV coefficient."""
    return np.sqrt(np.add.reduceat(np.add.reduceat((ours[0] @ theirs[0].T) ** 2, ours[1]), theirs[1], axis=1))


def _is_confirmed(columns: Columns, rows: int, pair: np.ndarray) -> bool:
    """Unlike features can agree in the first rows, if they are mostly zero."""
    return rows <= _ROWS or _likeness(*(_centred(columns, one, rows) for one in pair[:, None])).item() >= STAND_IN


def near_copies(columns: Columns, labels: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Those of `features`, best first, that repeat an earlier one and whose difference from it says nothing new."""
    rows = len(labels)
    x, firsts = centred = _centred(columns, features, min(rows, _ROWS))
    alike = np.triu(_likeness(centred, centred) >= _COPY, 1)
    copy, labels = np.zeros(len(features), bool), labels[: x.shape[1]]
    sizes = np.bincount(labels)
    for later in np.flatnonzero(alike.any(axis=0)):
        if len(originals := np.flatnonzero(alike[:, later] & ~copy)):
            one, other = x[firsts[originals[0]]], x[firsts[later]]
            difference = other - (other @ one) * one
            between = np.sum(np.bincount(labels, difference) ** 2 / np.maximum(sizes, 1))
            # Chi-squared with a degree of freedom for each class but one, if the difference is noise.
            surprise = len(labels) * between / max(difference @ difference, 1e-6)
            pair = features[[originals[0], later]]
            numeric = np.all(np.diff(columns.of_feature)[pair] == 1)
            copy[later] = (not numeric or surprise < 15 + 3 * len(sizes)) and _is_confirmed(columns, rows, pair)
    return features[copy]


def stand_ins(columns: Columns, rows: int, chosen: np.ndarray, others: np.ndarray) -> list[np.ndarray]:
    """For each chosen feature, those of `others` that could replace it, the most alike first."""
    ours = _centred(columns, chosen, min(rows, _ROWS))
    found: list[list[tuple[float, int]]] = [[] for _ in chosen]
    for start in range(0, len(others), COMPARED):
        halting.check()
        chunk = others[start : start + COMPARED]
        likeness = _likeness(ours, _centred(columns, chunk, min(rows, _ROWS)))
        for index, other in np.argwhere(likeness >= STAND_IN):
            if _is_confirmed(columns, rows, np.array([chosen[index], chunk[other]])):
                found[index].append((-likeness[index, other], chunk[other]))
    return [np.array([feature for _, feature in sorted(pairs)], np.int32) for pairs in found]
