"""The model on a run's chosen features, and how it does on the held-out rows."""

from typing import Any

import numpy as np

from islands.models.fitted import train
from islands.models.model import model_named
from islands.models.predictor import Predictor
from islands.models.training import Training
from islands.parallel import halting
from islands.parallel.plans import Plan, call
from islands.prepare.preparation import dense, pooled
from islands.prepare.problem import columns_of, gather
from islands.study.preparation import Encoded
from islands.study.study import Study
from islands.targets.target import Guess, Target

Piece = dict[str, Any]  # a finished piece of work: arrays, numbers and texts, and dicts of them
_IMPORTANCE_ROWS = 5000


def as_piece(guess: Guess) -> Piece:
    return {"prediction": guess[0], "probability": guess[1]}


def guess_in(piece: Piece) -> Guess:
    return piece["prediction"], piece["probability"]


def encoded(fold: Encoded, features: np.ndarray, rows: int) -> np.ndarray:
    """(rows, columns): some features on the fold's first training rows."""
    columns = fold.problem.columns
    return gather(columns, columns_of(columns, features)[0], 0, rows).T


def training_on(fold: Encoded, x: np.ndarray, text: tuple[int, ...] = (), payload: tuple[int, ...] = ()) -> Training:
    return Training(x, fold.problem.target.for_models(), fold.problem.groups, fold.seed, text, payload)


def fit_predictor(
    study: Study, fold: Encoded, subset: tuple[int, ...], name: str, payload: tuple[int, ...] = ()
) -> Plan[Predictor]:
    table, features = study.table, study.together.columns(subset)
    name = "linear" if not subset else name if payload else model_named(name).without_payload or name
    text = tuple(place for place, feature in enumerate(features) if feature in table.levels)
    if model_named(name).takes_raw:
        x = pooled(table, fold.rows, features, fold.encoding)
    else:
        x = encoded(fold, features, len(fold.rows))
    fitted = yield from train(training_on(fold, x, text, payload), study.settings, name)
    return Predictor.on(table, features, fold.encoding.of(features), fitted)


def _importance(
    predictor: Predictor, known: np.ndarray, values: np.ndarray, owners: np.ndarray, target: Target
) -> np.ndarray:
    """The rise in held-out loss when a feature is withheld, and filled in from the others by least squares.

    `owners` has the feature of each column of `values`.
    """
    x, takes_raw = predictor.inputs(values), model_named(predictor.fitted.model).takes_raw
    precision = np.linalg.inv(known.T @ known + np.eye(known.shape[1]))
    rises = np.full(len(np.unique(owners)), -target.loss(predictor.fitted(x)))
    for place, feature in enumerate(np.unique(owners)):
        halting.check()
        own, filled = owners[predictor.encoding.feature] == feature, x.copy()
        if takes_raw:
            filled[:, owners == feature] = np.nan
        else:
            filled[:, own] -= x @ precision[:, own] @ np.linalg.inv(precision[np.ix_(own, own)])
        rises[place] += target.loss(predictor.fitted(filled))
    return rises


def _importance_on(
    study: Study, fold: Encoded, predictor: Predictor, features: np.ndarray, test: np.ndarray
) -> np.ndarray:
    some, columns = test[:: len(test) // _IMPORTANCE_ROWS + 1], study.together.columns(features)
    known = encoded(fold, columns, min(len(fold.rows), _IMPORTANCE_ROWS)).astype(float)
    owners = study.together.owners(len(study.table.names))[columns]
    target = study.target[some].weighted_like(fold.problem.target)
    return _importance(predictor, known, dense(study.table, some, columns), owners, target)


def predict(study: Study, predictor: Predictor, features: np.ndarray, test: np.ndarray) -> Piece:
    """With the model's own figures, such as the share of rows that it defers."""
    values, fitted = dense(study.table, test, study.together.columns(features)), predictor.fitted
    labels = study.table.labels[test]
    figures = model_named(fitted.model).figures(fitted.arrays, predictor.inputs(values), labels)
    return as_piece(predictor(values)) | {"figures": figures}


def assess(study: Study, fold: Encoded, predictor: Predictor, features: np.ndarray, test: np.ndarray) -> Plan[Piece]:
    piece, importance = yield [
        call(predict, study, predictor, features, test),
        call(_importance_on, study, fold, predictor, features, test),
    ]
    return piece | {"importance": importance}
