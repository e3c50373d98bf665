"""The target of each task."""

import numpy as np

from islands.io.table import Table
from islands.targets.classification import Classification
from islands.targets.regression import Regression
from islands.targets.survival import Survival
from islands.targets.target import Target


def target_of(
    table: Table, is_balanced: bool = False, rows: np.ndarray | slice = slice(None), may_log: bool = True
) -> Target:
    """Learnt from these rows alone."""
    labels, weights = table.labels[rows], None if table.weights is None else table.weights[rows]
    if table.outcome is None:
        return Classification.of(labels, len(table.classes), table.positive, is_balanced, weights)
    if table.task == "regression":
        return Regression.of(table.outcome[rows], weights, may_log)
    return Survival.of(table.outcome[rows], labels, weights)
