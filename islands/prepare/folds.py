"""Which rows train and which test. Every split keeps groups whole, and with a time order it tests on later rows."""

import numpy as np

from islands.errors import InputError
from islands.io.table import Table

Split = tuple[np.ndarray, np.ndarray]
_MEMORIES_A_BLOCK = 8  # then a sum's variance from its blocks is short by a sixteenth at most
_PLACED_GROUPS = 500  # more groups than this balance the folds by their number alone


def split(table: Table, rows: np.ndarray, folds: int, seed: int, is_inner: bool = False) -> list[Split]:
    """Training and test rows among `rows`, less the splits with nothing to test or with one class to learn.

    Inner splits give no estimate, and must test every class, so they part a group that holds a whole class.
    """
    labels, groups = table.labels[rows], None if table.groups is None else _numbered(table.groups[rows])
    if is_inner and groups is not None:
        groups = _numbered(separable(labels, groups))
    if table.order is None:
        fold_of = deal(labels, groups, folds, seed)
        masks = [(fold_of != fold, fold_of == fold) for fold in range(folds)]
    else:
        masks = _later_blocks(table.order[rows], labels, groups, folds, seed)
    return [(rows[train], rows[test]) for train, test in masks if test.any() and len(np.unique(labels[train])) > 1]


def units(table: Table, rows: np.ndarray, blocks: int = 10) -> np.ndarray | None:
    """For each of `rows`, what it is left out or resampled with: its group or its block of time. None if it is alone.

    With both, a group goes whole into the block of its mean time.
    """
    groups = None if table.groups is None else _numbered(table.groups[rows])
    if table.order is None:
        return groups
    times = table.order[rows]
    if groups is not None:
        times = _numbered(np.bincount(groups, times) / np.bincount(groups))[groups] * len(rows) + groups
    block_of = _numbered(np.searchsorted(np.sort(times), times) * blocks // len(rows))
    return block_of if block_of.any() else groups


def independent_blocks(times: np.ndarray, outcome: np.ndarray) -> int:
    """How many blocks of time are each far longer than the memory of the outcome, (rows, columns).

    That memory is the sum of its autocorrelations, up to the first that is not positive.
    """
    series = (outcome - outcome.mean(axis=0))[np.argsort(times, kind="stable")]
    covariances = np.fft.irfft(np.abs(np.fft.rfft(series, 2 * len(times), axis=0)) ** 2, axis=0)[: len(times)]
    sums = np.sum(covariances * np.logical_and.accumulate(covariances > 0), axis=0)
    memory = np.max(2 * sums / np.maximum(covariances[0], 1e-300) - 1)
    return int(len(times) / (_MEMORIES_A_BLOCK * max(memory, 1)))


def separable(labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The groups, but with the rows of a class apart if one group has them all: without it the class is unknown."""
    first = np.empty(labels.max() + 1, groups.dtype)
    first[labels] = groups
    is_spread = np.bincount(labels, groups != first[labels]) > 0
    return np.where(is_spread[labels], groups, groups.max() + 1 + np.arange(len(groups)))


def deal(labels: np.ndarray, groups: np.ndarray | None, folds: int, seed: int) -> np.ndarray:
    """Each row's fold, so that groups, if there are any, stay whole and the folds get even shares of each class."""
    random = np.random.default_rng(seed)
    groups = np.arange(len(labels)) if groups is None or not len(groups) else _numbered(groups)
    sizes, classes = np.bincount(groups), np.bincount(labels)
    fold_of, order = np.empty(len(sizes), np.int64), random.permutation(len(sizes))
    if len(sizes) == len(labels) or len(sizes) > _PLACED_GROUPS:
        # Dealing them out class by class also works for classes with fewer rows than folds.
        rarest, by_size = np.empty(len(sizes), labels.dtype), np.argsort(-classes[labels], kind="stable")
        rarest[groups[by_size]] = labels[by_size]
        fold_of[order[np.lexsort((sizes[order], rarest[order]))]] = np.arange(len(sizes)) % folds
        return fold_of[groups]
    shares, filled = np.zeros((len(sizes), len(classes))), np.zeros((folds, len(classes)))
    np.add.at(shares, (groups, labels), 1 / classes[labels])
    for group in np.argsort(-shares.sum(axis=1) * random.uniform(1, 2, len(sizes))):  # roughly the largest first
        fold_of[group] = np.lexsort((filled.sum(axis=1), filled @ shares[group]))[0]
        filled[fold_of[group]] += shares[group]
    return fold_of[groups]


def _numbered(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]


def _later_blocks(
    times: np.ndarray, labels: np.ndarray, groups: np.ndarray | None, folds: int, seed: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Masks of training and test rows. The first third of the rows only trains, and the rest is tested in blocks.

    Training stops a quarter of a block early, since the rows just before a block are much like its first ones.
    """
    rows, by_time = len(times), np.argsort(times, kind="stable")
    places, gap = np.argsort(by_time), rows // (6 * folds)
    others = np.flatnonzero(labels[by_time] != labels[by_time[0]])[:5]  # more must train if a second class comes late
    known = np.searchsorted(times[by_time], times[by_time[others.max(initial=0)]], side="right")
    start = max(rows // 3, known + gap if len(others) == 5 else 0)
    block_of = (places - start) * folds // max(rows - start, 1)
    fold_of = block_of if groups is None else _one_block_each(block_of, groups, seed)
    masks = []
    for fold in np.unique(block_of[block_of >= 0]):
        block = block_of == fold
        is_earlier = (places < places[block].min() - gap) & (times < times[block].min())
        masks.append((is_earlier & (fold_of != fold), block & (fold_of == fold)))
    return masks


def _one_block_each(block_of: np.ndarray, groups: np.ndarray, seed: int) -> np.ndarray:
    """For each row, the block in which its group is tested: that of one of the group's rows, or -1 if all are early."""
    late = np.flatnonzero(block_of >= 0)
    late = late[np.lexsort((block_of[late], groups[late]))]
    tested, firsts, sizes = np.unique(groups[late], return_index=True, return_counts=True)
    # Evenly spread draws, so that a few groups that span all blocks go to different ones.
    draws = (np.random.default_rng(seed).permutation(len(tested)) + 0.5) / max(len(tested), 1)
    chosen = np.full(groups.max() + 1, -1)
    chosen[tested] = block_of[late[firsts + (draws * sizes).astype(int)]]
    return chosen[groups]


def outer_folds(table: Table, folds: int, seeds: list[int]) -> list[Split]:
    """The training and test rows of each fold of each repeat."""
    if folds == 0:
        return []
    every, splits = np.arange(len(table.labels)), []
    if folds > (len(every) if table.groups is None else table.groups.max() + 1):
        raise InputError(_why_too_few(table, folds))
    for seed in seeds:
        splits += (found := split(table, every, folds, seed))
        if len(found) < folds or len(np.unique(table.labels[np.concatenate([test for _, test in found])])) < 2:
            raise InputError(_why_too_few(table, folds))
    if table.groups is not None and any(len(np.unique(table.groups[train])) < 2 for train, _ in splits):
        raise InputError(
            "One fold would train on a single group, so its search would have none to validate on. "
            "Name finer groups in data.groups, or set evaluate.folds to 0 to go without a held-out estimate."
        )
    return splits


def _why_too_few(table: Table, folds: int) -> str:
    groups = np.arange(len(table.labels)) if table.groups is None else table.groups
    unit, without = "row" if table.groups is None else "group", "0 to go without a held-out estimate"
    loosen = "" if table.groups is None else " If the rows of a group are independent, set data.groups to null."
    if groups.max() + 1 < folds:
        return f"There are too few {unit}s for {folds} folds. Lower evaluate.folds, or set it to {without}.{loosen}"
    if table.order is not None:
        return (
            f"The rows are in time order, and the classes do not alternate enough for {folds} tests on later rows, so "
            "a class cannot be told from its time. Lower evaluate.folds or, if time plays no part, set data.order to "
            "null."
        )
    rare = table.classes[np.argmin([len(np.unique(groups[table.labels == c])) for c in range(len(table.classes))])]
    return (
        f"Class {rare!r} has only one {unit}, so one fold would train on a single class. "
        f"Add rows of it, or set evaluate.folds to {without}.{loosen}"
    )
