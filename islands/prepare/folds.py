"""Which rows train and which test, and the order in which a search sees them."""

import warnings

import numpy as np

from islands.errors import InputError
from islands.io.table import Table

Split = tuple[np.ndarray, np.ndarray]


def shuffled(labels: np.ndarray, groups: np.ndarray | None, seed: int) -> np.ndarray:
    """An order in which every run of rows has the classes' shares, and the rows of a group are adjacent."""
    random = np.random.default_rng(seed)
    if groups is None:
        first = unit = np.arange(len(labels))
    else:
        _, first, unit = np.unique(groups, return_index=True, return_inverse=True)
    place = np.empty(len(first))
    for label in np.unique(labels[first]):
        members = np.flatnonzero(labels[first] == label)
        place[members] = (random.permutation(len(members)) + random.random()) / len(members)
    return np.lexsort((unit, place[unit]))


def _test_rows(table: Table, folds: int, seed: int) -> list[np.ndarray]:
    if table.groups is None:
        # Dealing the rows out class by class also works for classes with fewer rows than folds.
        order = np.random.default_rng(seed).permutation(len(table.labels))
        order = order[np.argsort(table.labels[order], kind="stable")]
        return [np.sort(order[fold::folds]) for fold in range(folds)]
    from sklearn.model_selection import StratifiedGroupKFold  # half a second, which most runs are spared

    # The groups are shuffled by renaming them, since the splitter's own shuffle loses their classes in older versions.
    names, groups = np.unique(table.groups, return_inverse=True)
    groups = np.argsort(np.random.RandomState(seed % 2**32).permutation(len(names)))[groups]
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about small classes, which the result notes
        return [test for _, test in StratifiedGroupKFold(folds).split(table.labels, table.labels, groups)]


def outer_folds(table: Table, folds: int, seeds: list[int]) -> list[Split]:
    """Stratified training and test rows for each fold of each repeat."""
    if folds == 0:
        return []
    every = np.arange(len(table.labels))
    advice = "Lower evaluate.folds, or set it to 0 to go without a held-out estimate."
    if len(every) < folds:
        raise InputError(f"There are too few rows for {folds} folds. {advice}")
    if table.groups is not None and min(len(np.unique(table.groups)), np.bincount(table.labels).max()) < folds:
        raise InputError(f"There are too few groups, or rows of a class, for {folds} folds. {advice}")
    splits = [(np.setdiff1d(every, test), test) for seed in seeds for test in _test_rows(table, folds, seed)]
    for train, test in splits:
        if len(test) == 0:
            raise InputError(f"There are too few groups for {folds} folds. {advice}")
        if len(np.unique(table.labels[train])) < 2:
            rare = table.classes[np.setdiff1d(table.labels, table.labels[train])[0]]
            unit = "row" if table.groups is None else "group"
            raise InputError(
                f"Class {rare!r} has only one {unit}, so one fold would train on a single class. "
                "Add rows of it, or set evaluate.folds to 0 to go without a held-out estimate."
            )
        if table.groups is not None and len(np.unique(table.groups[train])) < 2:
            raise InputError(
                "One fold would train on a single group, so its search would have none to validate on. "
                "Name finer groups in data.groups, or set evaluate.folds to 0 to go without a held-out estimate."
            )
    return splits
