"""The part of a result file from which a run goes on, and the check that it may."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from islands.archipelago.loop import Migration, Step, Voyage
from islands.errors import InputError
from islands.io.table import Table
from islands.job.schema import flatten
from islands.results.file import Tree, ragged, unragged
from islands.search.front import Point
from islands.settings import Settings
from islands.study.assessment import Assessment
from islands.study.study import Study

_FREE = ("data.path", "data.labels", "data.annotation", "data.costs", "budget.time", "threads")
_MAY_RISE = ("budget.epochs", "budget.patience")
_ELITES = "emigrants"
_ADVICE = "Undo the change, or start afresh with another --out."
_MASTER = -1  # the owner of the notices


def digest(table: Table) -> str:
    """Of the table as read, so the same data in another file or format has the same digest."""
    sha = hashlib.sha256(json.dumps([table.names, sorted(table.levels.items()), table.classes]).encode())
    for codes in (table.labels, table.labels[:0] if table.groups is None else table.groups):
        sha.update(np.asarray(codes, "<i8").tobytes())
    values: Any = table.values
    for part in (values.indptr, values.indices, values.data) if sparse.issparse(values) else (values,):
        step = max(1, (1 << 20) // max(1, part[:1].size))
        for start in range(0, len(part), step):
            block = np.asarray(part[start : start + step], "<f8")
            sha.update(np.where(np.isnan(block), np.nan, block + 0.0).tobytes())  # one form of NaN, and of zero
    return sha.hexdigest()


def as_columns(row_type: Any, by_fold: Sequence[Sequence[tuple]]) -> Tree:
    """Each search's named tuples as one table, with a column that says which search."""
    rows = [row for rows in by_fold for row in rows]
    table: Tree = {"fold": np.repeat(np.arange(len(by_fold)), [len(rows) for rows in by_fold])}
    for place, (name, kind) in enumerate(row_type.__annotations__.items()):
        values = [row[place] for row in rows]
        table[name] = np.array(values, kind) if kind in (int, float) else ragged(values, np.int64)
    return table


def _as_rows(row_type: Any, table: Tree, searches: int) -> list[list[Any]]:
    """The inverse of `as_columns`."""
    columns = [
        [tuple(row.tolist()) for row in unragged(column)] if isinstance(column, dict) else column.tolist()
        for column in (table[name] for name in row_type._fields)
    ]
    by_fold: list[list[Any]] = [[] for _ in range(searches)]
    for fold, *row in zip(table["fold"], *columns, strict=True):
        by_fold[fold].append(row_type(*row))
    return by_fold


def save(voyages: list[Voyage]) -> Tree:
    held: dict[str, list[tuple[int, int, np.ndarray]]] = {}
    for fold, voyage in enumerate(voyages):
        notices = {f"{kind}.{name}": array for kind, notice in voyage.notices.items() for name, array in notice.items()}
        states = [state | {_ELITES: elites} for state, elites in zip(voyage.states, voyage.elites, strict=True)]
        for island, state in enumerate([notices, *states], _MASTER):
            for name, array in state.items():
                held.setdefault(f"{name}:{array.dtype}:{array.ndim}", []).append((fold, island, array))
    arrays = {
        name: ragged([array for *_, array in found], found[0][2].dtype)
        | {
            "owners": np.array([owner for *owner, _ in found]),
            "shapes": np.array([array.shape for *_, array in found], int),
        }
        for name, found in held.items()
    }
    return {
        "history": as_columns(Step, [voyage.history for voyage in voyages]),
        "migrations": as_columns(Migration, [voyage.migrations for voyage in voyages]),
        "searches": {
            name: np.array([getattr(voyage, name) for voyage in voyages])
            for name in ("epoch", "stalled", "exact", "seconds")
        },
        "checkpoint": {"fronts": as_columns(Point, [voyage.front for voyage in voyages]), "arrays": arrays},
    }


def _voyages(tree: Tree) -> list[Voyage]:
    states: dict[int, dict[int, dict[str, np.ndarray]]] = {}
    for name, held in tree["checkpoint"]["arrays"].items():
        for (fold, island), shape, values in zip(held["owners"], held["shapes"], unragged(held), strict=True):
            states.setdefault(fold, {}).setdefault(island, {})[name.rsplit(":", 2)[0]] = values.reshape(shape)
    voyages, searches = [], len(tree["searches"]["epoch"])
    tables = (Point, tree["checkpoint"]["fronts"]), (Step, tree["history"]), (Migration, tree["migrations"])
    fronts, histories, migrations = (_as_rows(row_type, table, searches) for row_type, table in tables)
    for fold in range(searches):
        notices: dict[str, dict[str, np.ndarray]] = {}
        for name, array in states.get(fold, {}).pop(_MASTER, {}).items():
            notices.setdefault(name.partition(".")[0], {})[name.partition(".")[2]] = array
        own = [state for _, state in sorted(states.get(fold, {}).items())]
        voyages.append(
            Voyage(
                **{name: column[fold].item() for name, column in tree["searches"].items()},
                elites=[state.pop(_ELITES) for state in own],
                states=own,
                notices=notices,
                front=fronts[fold],
                history=histories[fold],
                migrations=migrations[fold],
            )
        )
    return voyages


def _prices_digest(study: Study) -> str:
    return hashlib.sha256(np.array(study.constraints.prices, "<f8").tobytes()).hexdigest()


def of_folds(study: Study) -> Tree:
    """What spares a resumed run from preparing and assessing the finished folds again."""
    done = study.assessments
    guesses = {
        method: {
            name: np.concatenate([assessment.guesses[method][part] for assessment in done])
            for part, name in enumerate(("prediction", "probability"))
        }
        for method in (done[0].guesses if done else ())
    }
    return {
        "prices_digest": _prices_digest(study),
        "choices": np.array([study.voyages[fold].front.index(point) for fold, point in enumerate(study.choices)], int),
        "importance": ragged([assessment.importance for assessment in done], float),
        "figures": {name: np.array([one.figures[name] for one in done]) for name in (done[0].figures if done else ())},
        "guesses": guesses,
    }


def _restore_folds(study: Study, saved: Tree) -> None:
    """Up to the first search that the budget now lets go further."""
    importances, first = unragged(saved["importance"]), 0
    for fold, (voyage, choice) in enumerate(zip(study.voyages, saved["choices"], strict=False)):
        if not voyage.is_over(study.settings.budget):
            break
        study.choices.append(voyage.front[choice])
        if fold:
            test = study.splits[fold - 1][1]
            rows, first = slice(first, first + len(test)), first + len(test)
            guesses = {
                method: (guess["prediction"][rows], guess["probability"][rows])
                for method, guess in saved["guesses"].items()
            }
            figures = {name: values[fold - 1].item() for name, values in saved["figures"].items()}
            study.assessments.append(Assessment(test, guesses, importances[fold - 1], figures))


def _check_job(tree: Tree, settings: Settings) -> None:
    then, now = flatten(json.loads(tree["job"])), flatten(settings.model_dump(mode="json"))
    changes = [
        f"{key} was {json.dumps(old)}, and is now {json.dumps(now[key])}"
        for key, old in then.items()
        if now[key] != old and key not in _FREE and not (key in _MAY_RISE and (now[key] or np.inf) >= (old or np.inf))
    ]
    if changes:
        raise InputError(f"Cannot resume: {'; '.join(changes)}. {_ADVICE}")


def _data_change(tree: Tree, table: Table) -> str:
    data, names = tree["data"], tree["features"]["name"].tolist()
    facts = [
        ("number of rows", data["samples"], len(table.labels)),
        ("number of features", len(names), len(table.names)),
        *((f"feature {place}", *pair) for place, pair in enumerate(zip(names, table.names, strict=False), 1)),
        ("list of classes", data["classes"].tolist(), table.classes),
        ("count of each class", data["class_counts"].tolist(), np.bincount(table.labels).tolist()),
    ]
    changes = (f"its {fact} was {old!r}, and is now {new!r}" for fact, old, new in facts if old != new)
    return next(changes, "its values, its labels or the order of its rows differ")


def resume(tree: Tree, table: Table, settings: Settings) -> Study:
    """The study that the tree holds, if the job and the data are still the same."""
    _check_job(tree, settings)
    if tree["data"]["digest"] != digest(table):
        raise InputError(f"Cannot resume: the data has changed: {_data_change(tree, table)}. {_ADVICE}")
    study = Study(table, settings, _voyages(tree))
    if tree["checkpoint"]["prices_digest"] != _prices_digest(study):
        raise InputError(f"Cannot resume: the prices in data.costs have changed. {_ADVICE}")
    _restore_folds(study, tree["checkpoint"])
    return study
