"""What a program can give as objects, and a job file cannot: an estimator, a scorer, and splits of the rows."""

import numbers
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv

from islands.errors import InputError
from islands.io.spelling import match, spell_all
from islands.io.table import Table
from islands.job.estimator import estimator_named
from islands.models.estimator.inputs import Form
from islands.models.estimator.wrapped import Wrapped
from islands.prepare.folds import Split
from islands.settings import Settings


def own_estimator(estimator: Any, scoring: Any, job: Settings) -> tuple[Any, Any]:
    """The estimator and the scoring, each from the job unless it is given."""
    if estimator is None and job.estimator.name:
        estimator = estimator_named(job.estimator.name, job.estimator.params)
    if estimator is None and scoring is not None:
        raise InputError("scoring is how an estimator judges subsets. Give an estimator, or set select.metric instead.")
    return estimator, job.estimator.scoring if scoring is None else scoring


def kept_rows(table: Table, X: Any, y: np.ndarray, weights: Any, column: str | None) -> np.ndarray:
    """The caller's rows that the table has. It lacks those of weight 0, and those of a class that was left out.

    `column` names the weights, if they are in `X`.
    """
    if weights is None and column:
        weights = pd.to_numeric(pd.DataFrame(X).iloc[:, match([column], table.names)[0]])
    rows = np.arange(len(y)) if weights is None else np.flatnonzero(np.broadcast_to(np.ravel(weights), len(y)))
    if len(rows) > len(table.labels) and table.outcome is None:
        return rows[np.array(match(spell_all(y[rows]), table.classes)) >= 0]
    return rows


def wrap(estimator: Any, scoring: Any, X: Any, y: np.ndarray, table: Table) -> Wrapped:
    """It sees the classes under the caller's own labels. `y` is that of the table's rows."""
    labels = y[np.unique(table.labels, return_index=True)[1]] if table.outcome is None else None
    is_named = isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)
    return Wrapped(estimator, scoring, labels if len(y) == len(table.labels) else None, Form(is_named))


def own_splits(cv: Any, X: Any, y: np.ndarray, groups: Any, table: Table, rows: np.ndarray) -> list[Split] | None:
    """In the table's row numbers. `rows` are the `kept_rows`."""
    if cv is None or isinstance(cv, numbers.Integral):
        return None
    places, splits, every = np.full(len(y), -1), [], np.arange(len(y))
    places[rows] = np.arange(len(rows))
    for parts in check_cv(cv).split(X, y[y.dtype.names[0]] if y.dtype.names else y, groups):
        train, test = (places[np.intersect1d(every[np.asarray(part)], rows)] for part in parts)
        if len(np.intersect1d(train, test)):
            raise InputError("A split of cv tests rows that it trains on. Give splits whose two parts are apart.")
        if len(test) and len(np.unique(table.labels[train])) > 1:
            splits.append((train, test))
    if not splits or len(rows) != len(table.labels):
        raise InputError(
            "No split of cv has rows to test and two outcomes to learn. Give others, or a number of folds."
        )
    return splits
