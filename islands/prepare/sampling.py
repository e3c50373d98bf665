"""The order of a problem's rows, from which the search, the trees, tuning and calibration take their samples."""

import numpy as np

FIRST_SAMPLE = 600  # rows; a loss on so many already ranks subsets well
_LEAST_SHARE = 0.2  # of an even share of a sample, for a rare class


def spans(counts: np.ndarray) -> np.ndarray:
    """For each class of these sizes, over how many of the first rows it is spread: all, unless it is rare."""
    present, rows = np.count_nonzero(counts), counts.sum()
    return np.where(counts > 0, np.minimum(np.maximum(counts * present / _LEAST_SHARE, FIRST_SAMPLE), rows), rows)


def mixed_rows(counts: np.ndarray) -> int:
    """Any run among so many of the first rows has every class in the same shares."""
    return int(spans(counts).min())


def shuffled(labels: np.ndarray, groups: np.ndarray | None, seed: int) -> np.ndarray:
    """An order that spreads each class evenly over its span, and each group evenly within a class."""
    random, place, counts = np.random.default_rng(seed), np.empty(len(labels)), np.bincount(labels)
    for label in np.flatnonzero(counts):
        members = np.flatnonzero(labels == label)
        ranks = random.permutation(len(members)) if groups is None else _interleaved(groups[members], random)
        place[members] = (ranks + random.random()) / len(members)
    return np.argsort(place * spans(counts)[labels], kind="stable")


def _interleaved(groups: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A random rank for each row, such that any run of ranks has the groups' shares."""
    order, sizes = np.lexsort((random.random(len(groups)), groups)), np.bincount(groups)
    place = np.arange(len(groups)) + (random.random(len(sizes)) - np.cumsum(sizes) + sizes)[groups[order]]
    ranks = np.empty(len(groups), np.int64)
    ranks[order[np.argsort(place / sizes[groups[order]])]] = np.arange(len(groups))
    return ranks
