"""After a search: the model on the chosen features, and how it and the baselines do on held-out rows."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from islands.compiled.randomness import derive
from islands.io.table import Table
from islands.methods import kinds
from islands.models.classifier import train
from islands.models.predictor import Predictor, takes_raw
from islands.models.training import Training
from islands.prepare.encoding import Encoding
from islands.prepare.preparation import dense, encode_columns
from islands.search.front import Point
from islands.study.selection import Selection

Guess = tuple[np.ndarray, np.ndarray]  # classes and probabilities
_MOST_COLUMNS = 300  # the all-features baseline sees a wider table through so many principal components
_BASIS_ROWS = 1500
_IMPORTANCE_ROWS = 5000


@dataclass(frozen=True)
class Assessment:
    test: np.ndarray  # rows of the table
    guesses: dict[str, Guess]  # by method
    importance: np.ndarray  # for each chosen feature
    figures: dict[str, float]  # the model's own, such as the share of rows that it defers


def _training(selection: Selection, x: np.ndarray) -> Training:
    task = selection.task
    seed = derive(task.settings.seed, task.fold, "model")
    return Training(x, task.problem.labels, task.problem.class_weights, task.problem.group_starts, seed)


def fit_predictor(table: Table, selection: Selection, subset: tuple[int, ...], payload: tuple[int, ...]) -> Predictor:
    settings, features = selection.task.settings, np.array(subset)
    model = "elm" if settings.model == "program" and not payload else settings.model  # a baseline has no program
    encoding, raw = selection.encoding.of(features), dense(table, selection.rows, features)
    levels = {place: table.levels[feature] for place, feature in enumerate(subset) if feature in table.levels}
    training = _training(selection, raw if takes_raw(model) else encoding(raw))
    training = replace(training, positive=table.positive, text=tuple(levels), payload=payload)
    return Predictor([table.names[feature] for feature in subset], levels, encoding, train(training, settings, model))


def _all_features(table: Table, selection: Selection, test: np.ndarray) -> np.ndarray:
    """The training rows and then the test rows, on every allowed feature."""
    rows, kept = np.append(selection.rows, test), np.isin(selection.encoding.feature, selection.allowed)
    columns = encode_columns(table, rows, Encoding(*(field[kept] for field in selection.encoding)))
    if len(columns.blanks):
        shifted = columns.values - np.repeat(columns.blanks, np.diff(columns.starts))
        x = sparse.csc_array((shifted, columns.rows, columns.starts), (len(rows), kept.sum())).tocsr()
    else:
        x = columns.values.reshape(-1, len(rows)).T
    if x.shape[1] <= _MOST_COLUMNS:
        return x.toarray() + columns.blanks if sparse.issparse(x) else x
    basis = x[: min(len(selection.rows), _BASIS_ROWS)]

    def products(block: np.ndarray) -> np.ndarray:
        return (block @ basis.T).toarray() if sparse.issparse(block) else block @ basis.T

    gram = products(basis).astype(float)
    means = gram.mean(axis=0)
    variances, axes = np.linalg.eigh(gram - means - means[:, None] + means.mean())
    top = np.argsort(-variances)[: np.clip(np.sum(variances > 1e-5 * variances[-1]), 1, _MOST_COLUMNS)]
    axes = (axes[:, top] - axes[:, top].mean(axis=0)) / np.sqrt(np.maximum(variances[top], 1e-9))
    blocks = [(products(x[start : start + 4096]) - means) @ axes for start in range(0, len(rows), 4096)]
    return np.vstack(blocks).astype(np.float32)


def _importance(
    predictor: Predictor, known: np.ndarray, values: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The rise in held-out Brier loss when a feature is withheld, and filled in from the others by least squares."""
    known, x = predictor.encoding(known).astype(float), predictor.inputs(values)
    precision, truth = np.linalg.inv(known.T @ known + np.eye(known.shape[1])), np.eye(len(weights))[labels]

    def loss(rows: np.ndarray) -> float:
        errors = np.sum((predictor.classifier(rows)[1] - truth) ** 2, axis=1) / 2
        return np.average(errors, weights=weights[labels] + 1e-9)

    rises = np.full(values.shape[1], -loss(x))
    for place in range(len(rises)):
        own, filled = predictor.encoding.feature == place, x.copy()
        if takes_raw(predictor.classifier.model):
            filled[:, place] = np.nan
        else:
            filled[:, own] -= x @ precision[:, own] @ np.linalg.inv(precision[np.ix_(own, own)])
        rises[place] += loss(filled)
    return rises


def assess(table: Table, selection: Selection, answer: Point, test: np.ndarray) -> Assessment:
    task, features, filtered = selection.task, np.array(answer.subset), np.sort(selection.allowed[: len(answer.subset)])
    predictor, values = fit_predictor(table, selection, answer.subset, answer.payload), dense(table, test, features)
    shares = np.bincount(task.problem.labels, minlength=len(table.classes)) / len(selection.rows)
    every, labels = _all_features(table, selection, test), table.labels[test]
    guesses = {
        "islands": predictor(values),
        "all_features": train(_training(selection, every[: -len(test)]), task.settings, "elm")(every[-len(test) :]),
        "f_test": fit_predictor(table, selection, tuple(filtered.tolist()), ())(dense(table, test, filtered)),
        "majority": (np.full(len(test), shares.argmax()), np.tile(shares, (len(test), 1))),
    }
    known, some = (
        dense(table, selection.rows[:_IMPORTANCE_ROWS], features),
        slice(0, None, len(test) // _IMPORTANCE_ROWS + 1),
    )
    importance = _importance(predictor, known, values[some], labels[some], task.problem.class_weights)
    model, arrays = kinds.model(task.settings.model), predictor.classifier.arrays
    figures = model.figures(arrays, predictor.inputs(values), labels) if hasattr(model, "figures") else {}
    return Assessment(test, guesses, importance, figures)
