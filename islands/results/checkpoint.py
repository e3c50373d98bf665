"""The part of a result file from which a run goes on, and the check that it may."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from islands.archipelago.loop import Migration, SearchState, Step
from islands.errors import InputError
from islands.io.digest import digest
from islands.io.table import Table
from islands.job.schema import flatten
from islands.results.file import FORMAT_VERSION, Tree, column_names, ragged, unragged
from islands.search.front import Point
from islands.settings import Settings
from islands.study.run import Run
from islands.study.study import Study

_FREE = ("data.path", "data.labels", "data.annotation", "data.costs", "budget.time", "threads")
_COUNTERS = ("epoch", "stalled", "exact")
_ADVICE = "Undo the change, or start afresh with another --out."
_NO_ISLAND = -1  # owns what belongs to a whole run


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


def _leaves(tree: Tree, path: str = "") -> Iterator[tuple[str, np.ndarray]]:
    for name, value in tree.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{path}{name}.")
        else:
            yield path + name, np.asarray(value)


def _packed(trees: dict[tuple[int, int], Tree]) -> Tree:
    """Many small trees, by their run and island, in a few datasets: HDF5 is slow to make many."""
    held: dict[str, list[tuple[tuple[int, int], np.ndarray]]] = {}
    for owner, tree in trees.items():
        for path, array in _leaves(tree):
            held.setdefault(f"{path}:{array.dtype}:{array.ndim}", []).append((owner, array))
    return {
        name: ragged([array for _, array in found], found[0][1].dtype)
        | {
            "owners": np.array([owner for owner, _ in found]),
            "shapes": np.array([array.shape for _, array in found], int),
        }
        for name, found in held.items()
    }


def _unpacked(packed: Tree) -> dict[tuple[int, int], Tree]:
    trees: dict[tuple[int, int], Tree] = defaultdict(dict)
    for name, held in packed.items():
        *parents, leaf = name.rsplit(":", 2)[0].split(".")
        for owner, shape, values in zip(held["owners"].tolist(), held["shapes"], unragged(held), strict=True):
            tree = reduce(lambda tree, parent: tree.setdefault(parent, {}), parents, trees[tuple(owner)])
            tree[leaf] = values.reshape(shape) if len(shape) else values.item()
    return trees


def _prices_digest(study: Study) -> str:
    return hashlib.sha256(np.array(study.constraints.prices, "<f8").tobytes()).hexdigest()


def save(study: Study, runs: list[Run], shuffled_gains: np.ndarray) -> Tree:
    searches, trees = [run.search for run in runs], dict[tuple[int, int], Tree]()
    for number, (run, search) in enumerate(zip(runs, searches, strict=True)):
        empty = {name: True for name, piece in run.pieces.items() if not piece}  # these have no array to save
        trees[number, _NO_ISLAND] = {"notices": search.notices, "pieces": run.pieces, "empty_pieces": empty}
        for island, (state, elites) in enumerate(zip(search.states, search.elites, strict=True)):
            trees[number, island] = {"state": state, "elites": elites}
    history = as_columns(Step, [search.history for search in searches])
    return {
        "history": history,
        "migrations": as_columns(Migration, [search.migrations for search in searches]),
        "searches": {name: np.array([getattr(search, name) for search in searches]) for name in _COUNTERS}
        | {"seconds": np.bincount(history["fold"], history["seconds"], len(runs))},
        "checkpoint": {
            "prices_digest": _prices_digest(study),
            "is_finished": np.array([run.is_finished for run in runs]),
            "fronts": as_columns(Point, [search.front for search in searches]),
            "shuffled_gains": shuffled_gains,
            "arrays": _packed(trees),
        },
    }


def _runs(tree: Tree, study: Study, count: int) -> list[Run]:
    saved, runs = tree["checkpoint"], []
    tables = (Point, saved["fronts"]), (Step, tree["history"]), (Migration, tree["migrations"])
    fronts, histories, migrations = (_as_rows(row_type, table, count) for row_type, table in tables)
    trees = _unpacked(saved["arrays"])
    for number in range(count):
        own, counters = trees[number, _NO_ISLAND], {name: tree["searches"][name][number].item() for name in _COUNTERS}
        islands = [trees[number, island] for island in range(study.settings.islands.total if counters["epoch"] else 0)]
        search = SearchState(
            **counters,
            states=[island.get("state", {}) for island in islands],
            elites=[island["elites"] for island in islands],
            notices=own.get("notices", {}),
            front=fronts[number],
            history=histories[number],
            migrations=migrations[number],
        )
        pieces = own.get("pieces", {}) | {name: {} for name in own.get("empty_pieces", {})}
        runs.append(Run(search, pieces, bool(saved["is_finished"][number])).under(study.settings.budget))
    return runs


def island_count(tree: Tree) -> int | None:
    return json.loads(tree["job"])["islands"]["count"] if tree else None


def _check_job(tree: Tree, job: dict[str, Any], can_go_on: bool) -> None:
    then, now = flatten(json.loads(tree["job"])), flatten(job)
    # A budget may be anything that would have let the searches get as far as they have.
    least = {"budget.epochs": tree["searches"]["epoch"].max(), "budget.patience": then["budget.patience"] or np.inf}
    least["evaluate.permutations"] = 0
    changes = [
        f"{key} was {json.dumps(old)}, and is now {json.dumps(now[key])}"
        for key, old in then.items()
        if now.get(key, old) != old
        and key not in _FREE
        and not (can_go_on and key in least and (now[key] or np.inf) >= least[key])
    ]
    if changes:
        raise InputError(f"Cannot resume: {'; '.join(changes)}. {_ADVICE}")


def _data_change(tree: Tree, table: Table) -> str:
    data, names = tree["data"], column_names(tree).tolist()
    facts = [
        ("number of rows", data["samples"], len(table.labels)),
        ("number of features", len(names), len(table.names)),
        *((f"feature {place}", *pair) for place, pair in enumerate(zip(names, table.names, strict=False), 1)),
        ("list of classes", data["classes"].tolist(), table.classes),
        (
            "count of each class",
            data["class_counts"].tolist(),
            np.bincount(table.labels)[: len(table.classes)].tolist(),
        ),
    ]
    changes = (f"its {fact} was {old!r}, and is now {new!r}" for fact, old, new in facts if old != new)
    return next(changes, "its values, its labels or the order of its rows differ")


def _check_data(tree: Tree, table: Table) -> None:
    if tree["data"]["digest"] != digest(table):
        raise InputError(f"Cannot resume: the data has changed: {_data_change(tree, table)}. {_ADVICE}")


def is_old_and_finished(tree: Tree, settings: Settings, table: Table) -> bool:
    """Whether an older format holds this job's whole result. Only given keys count, as the defaults have changed."""
    if not tree or tree["format_version"] == FORMAT_VERSION:
        return False
    if tree["status"] != "finished":
        raise InputError(
            "Cannot resume: an earlier version of islands began this run, and this one searches differently. The file "
            "is unchanged, and can still be shown. Finish it with that version, or start afresh with another --out."
        )
    _check_job(tree, settings.model_dump(mode="json", exclude_unset=True), can_go_on=False)
    had_groups = json.loads(tree["job"])["data"]["groups"] is not None  # that version found none by itself
    _check_data(tree, replace(table, groups=table.groups if had_groups else None, order=None))
    return True


def resume(tree: Tree, study: Study, count: int, gains: np.ndarray) -> tuple[list[Run], np.ndarray]:
    """The `count` runs that the tree holds, and `gains` filled in from it, if job and data are still the same."""
    _check_job(tree, study.settings.model_dump(mode="json"), can_go_on=True)
    _check_data(tree, study.table)
    if tree["checkpoint"]["prices_digest"] != _prices_digest(study):
        raise InputError(f"Cannot resume: the prices in data.costs have changed. {_ADVICE}")
    then, now = json.loads(tree["job"])["budget"], study.settings.budget
    if (then["epochs"], then["patience"]) == (now.epochs, now.patience):  # or the permutations would search less
        saved = tree["checkpoint"]["shuffled_gains"][: len(gains)]
        gains[: len(saved)] = saved
    return _runs(tree, study, count), gains
