"""What the chosen features are compared with, on the same held-out rows."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse

from islands.models.fitted import CALIBRATIONS, Fitted, featureless, train
from islands.models.lasso import fit_lasso
from islands.parallel.plans import Plan, Shared, Task, call
from islands.prepare.preparation import dense, encode_columns
from islands.prepare.problem import Columns, gather
from islands.settings import SelectSettings
from islands.study.assessment import Piece, as_piece, encoded, fit_predictor, predict, training_on
from islands.study.preparation import Fold
from islands.study.study import Study
from islands.study.wrapper import choice as wrapper

NAMES = ("lasso", "all_features", "f_test", "majority")
COVARIATES = "covariates"  # one more, where the job has any
_MOST_COLUMNS = 300  # the all-features baseline sees a wider table through so many principal components
_BASIS_ROWS = 1500  # from which the components are found
_BLOCK_WORK = 5e9  # multiply-adds in one task
_BLOCK_CELLS = 1 << 22  # made dense or decoded at once


@dataclass(frozen=True)
class _Components(Shared):
    """Principal components, as weights on a row's products with the basis rows."""

    means: np.ndarray
    axes: np.ndarray


def _matrix(columns: Columns, rows: int, part: slice) -> Any:
    """(rows, columns): part of a dense one's columns, or all of a sparse one's.

    That is shifted so that its blanks are 0, which changes no principal component.
    """
    if len(columns.codes):
        return gather(columns, np.arange(len(columns.starts) - 1)[part], 0, rows).T
    if len(columns.blanks) == 0:
        return columns.values.reshape(-1, rows)[part].T
    shifted = columns.values - np.repeat(columns.blanks, np.diff(columns.starts))
    return sparse.csc_array((shifted, columns.rows, columns.starts), (rows, len(columns.blanks)))


def _products(study: Study, fold: Fold, rows: slice | np.ndarray, components: _Components | None) -> np.ndarray:
    """Of the basis rows with a run of the training rows, or with some rows of the table; or else their components."""
    columns, is_allowed = fold.problem.columns, np.isin(fold.encoding.feature, study.together.columns(fold.allowed))
    if not isinstance(rows, slice):
        held_out = encode_columns(study.table, rows, fold.encoding, are_held_out=True)

    def of(part: slice) -> np.ndarray:
        x = _matrix(columns, len(fold.rows), part)
        block = x[rows] if isinstance(rows, slice) else _matrix(held_out, len(rows), part)
        products = (block if is_allowed[part].all() else block * is_allowed[part]) @ x[:_BASIS_ROWS].T
        return products.toarray() if sparse.issparse(products) else products

    step = len(is_allowed) if len(columns.blanks) else _BLOCK_CELLS // len(fold.rows) + 1
    products = reduce(np.add, (of(slice(first, first + step)) for first in range(0, len(is_allowed), step)))
    return products if components is None else _scores(products, components)


def _scores(products: np.ndarray, components: _Components) -> np.ndarray:
    return ((products - components.means) @ components.axes).astype(np.float32)


def _components(blocks: list[np.ndarray]) -> tuple[_Components, np.ndarray]:
    """From the basis rows' products with one another; and those rows' own scores."""
    gram = np.vstack(blocks).astype(float)
    means = gram.mean(axis=0)
    variances, axes = np.linalg.eigh(gram - means - means[:, None] + means.mean())
    top = np.argsort(-variances)[: np.clip(np.sum(variances > 1e-5 * variances[-1]), 1, _MOST_COLUMNS)]
    components = _Components(
        means, (axes[:, top] - axes[:, top].mean(axis=0)) / np.sqrt(np.maximum(variances[top], 1e-9))
    )
    return components, _scores(gram, components)


def _reduced(study: Study, fold: Fold, test: np.ndarray) -> Plan[tuple[np.ndarray, np.ndarray]]:
    """The training rows' and the test rows' principal components."""
    rows, basis = len(fold.rows), min(len(fold.rows), _BASIS_ROWS)
    step = int(np.clip(_BLOCK_WORK / (basis * (fold.problem.columns.starts[-1] / rows + 1)), 64, 4096))

    def tasks(blocks: list[Any], components: _Components | None) -> list[Task]:
        return [Task(_products, (study, fold, block, components)) for block in blocks]

    def runs(start: int, stop: int) -> list[slice]:
        return [slice(first, min(first + step, stop)) for first in range(start, stop, step)]

    components, scores = yield from call(_components, (yield tasks(runs(0, basis), None)))
    x = np.vstack(
        [scores, *(yield tasks([*runs(basis, rows), *(test[run] for run in runs(0, len(test)))], components))]
    )
    return x[:rows], x[rows:]


def _test_rows(study: Study, fold: Fold, features: np.ndarray, test: np.ndarray) -> np.ndarray:
    return fold.encoding.of(features)(dense(study.table, test, features))


def _all_features(study: Study, fold: Fold, test: np.ndarray) -> Plan[Piece]:
    if study.estimator:
        return (yield from wrapper.baseline(study, fold, len(fold.allowed), test))
    if np.isin(fold.encoding.feature, features := study.together.columns(fold.allowed)).sum() > _MOST_COLUMNS:
        x, held_out = yield from _reduced(study, fold, test)
    else:
        x, held_out = (
            encoded(fold, features, len(fold.rows)),
            (yield from call(_test_rows, study, fold, features, test)),
        )
    fitted = yield from train(training_on(fold, x), study.settings, "elm")
    return as_piece((yield from call(Fitted.__call__, fitted, held_out)))


def _lasso(study: Study, fold: Fold, test: np.ndarray) -> Piece:
    training, owners = training_on(fold, np.empty((len(fold.rows), 0))), fold.encoding.feature
    allowed, target, select = (
        np.flatnonzero(np.isin(owners, study.together.columns(fold.allowed))),
        training.target,
        study.settings.select,
    )
    lasso, held_out, tested = fit_lasso(fold.problem.columns, allowed, training)
    if len(lasso.columns) == 0:  # or rounding would decide between the classes
        return as_piece(featureless(target, select).blind_guess(len(test)))
    logits = np.tile(lasso.intercepts, (len(test), 1))
    for part in np.array_split(np.arange(len(lasso.columns)), len(lasso.columns) * len(test) // _BLOCK_CELLS + 1):
        columns = lasso.columns[part]
        logits += fold.encoding.cells(dense(study.table, test, owners[columns]).T, columns).T @ lasso.weights[part]
    return as_piece(CALIBRATIONS[target.task].unscaled(held_out, tested, target, select).guess(logits))


def _f_test(study: Study, fold: Fold, size: int, model: str, test: np.ndarray) -> Plan[Piece]:
    if study.estimator:
        return (yield from wrapper.baseline(study, fold, size, test))
    features = np.sort(fold.allowed[:size])
    predictor = yield from fit_predictor(study, fold, tuple(features.tolist()), model)
    return (yield from call(predict, study, predictor, features, test))


def _majority(fold: Fold, rows: int) -> Piece:
    return as_piece(featureless(fold.problem.target, SelectSettings()).blind_guess(rows))


def plans(study: Study, fold: Fold, size: int, model: str, test: np.ndarray) -> dict[str, Plan[Piece]]:
    """`size` and `model` are those that the fold chose."""
    own = (
        call(_lasso, study, fold, test),
        _all_features(study, fold, test),
        _f_test(study, fold, size, model, test),
        call(_majority, fold, len(test)),
    )
    known = len(study.table.covariates)  # they come first among the F-test's features
    return ({COVARIATES: _f_test(study, fold, known, model, test)} if known else {}) | dict(
        zip(NAMES, own, strict=True)
    )
