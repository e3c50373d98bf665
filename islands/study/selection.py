"""One search on some training rows: prepare them, bound the space, and pick the answer from the front."""

from dataclasses import dataclass

import numpy as np

from islands.archipelago.island import epoch_work, referee_of
from islands.archipelago.loop import Voyage, sail
from islands.compiled.randomness import derive
from islands.errors import InputError
from islands.io.table import Table
from islands.job.constraints import Constraints, constrain
from islands.methods import kinds
from islands.methods.berth import Task
from islands.parallel.executor import Crew
from islands.prepare import copies, relevance
from islands.prepare.encoding import Encoding
from islands.prepare.folds import shuffled
from islands.prepare.preparation import encode_columns, learn_encoding
from islands.prepare.problem import Problem
from islands.search import exhaustive
from islands.search.front import Point
from islands.search.space import Space
from islands.search.subsets import pack
from islands.settings import Settings

MOST_ENUMERATED = 5_000_000
_USUAL_SEARCH = 16 * 8  # islands times epochs
_BLIND_DRAWS = 0.15  # the share of new features that is drawn without regard to relevance


@dataclass(frozen=True)
class Selection:
    task: Task
    rows: np.ndarray  # of the table, in the problem's order
    encoding: Encoding
    allowed: np.ndarray  # every feature that the job permits, by a plain F-test, best first


def class_weights(labels: np.ndarray, classes: int, metric: str) -> np.ndarray:
    if metric == "accuracy":
        return np.ones(classes)
    counts = np.bincount(labels, minlength=classes)
    return np.where(counts > 0, len(labels) / np.count_nonzero(counts) / np.maximum(counts, 1), 0)


def _best_first(features: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return features[np.argsort(-scores[features], kind="stable")]


def _space(problem: Problem, constraints: Constraints, useless: np.ndarray) -> Space:
    """Constant features and near copies are left out, unless the size or the budget cannot be met without them."""
    least, most, include, free, prices, max_cost, cheapest = constraints
    ranked = _best_first(free, problem.relevance)
    good = ~np.isin(ranked, useless) | (np.isin(ranked, cheapest) & (max_cost < np.inf))
    free = np.concatenate([ranked[good], ranked[~good]])[: max(good.sum(), least - len(include))].astype(np.int32)
    favour = problem.relevance[free] ** 2 + 1e-12
    chances = (1 - _BLIND_DRAWS) * favour / favour.sum() + _BLIND_DRAWS / max(len(free), 1)
    allowed, most = np.isin(np.arange(len(problem.relevance)), [*include, *free]), min(most, len(free) + len(include))
    return Space(least, most, include, free, np.cumsum(chances), allowed, prices, max_cost, cheapest)


def _should_enumerate(task: Task) -> bool:
    wish, subsets = task.settings.select.enumerate, exhaustive.count(task.space)
    if wish is True and subsets > MOST_ENUMERATED:
        raise InputError(
            f"select.enumerate is on, but there are over {MOST_ENUMERATED:,} subsets. "
            "Lower select.max_size, or set select.enumerate to auto."
        )
    if wish != "auto":
        return bool(wish)
    if task.settings.referee == "program":
        return False
    if task.space.max_cost < np.inf and subsets <= 100_000:  # only the affordable ones are scored
        subsets = len(exhaustive.share(task.space, 0, 1))
    on_cpu = task.settings.model_copy(update={"device": "cpu"})  # `islands submit` gets here without a GPU
    referee = referee_of(task._replace(settings=on_cpu))
    referee(pack([sorted([*task.space.include, *task.space.free][: task.space.most])], task.space))
    return subsets <= max(64, _USUAL_SEARCH * epoch_work(task, 0) / referee.work)


def prepare(table: Table, rows: np.ndarray, settings: Settings, constraints: Constraints, fold: int) -> Selection:
    """Everything that is learnt before the search. It reads no row outside `rows`."""
    groups = None if table.groups is None else table.groups[rows]
    rows = rows[shuffled(table.labels[rows], groups, derive(settings.seed, fold, "order"))]
    labels = table.labels[rows].astype(np.int32)
    starts = np.empty(0, np.int64)
    if table.groups is not None:
        starts = np.flatnonzero(np.diff(table.groups[rows], prepend=-1, append=-1))
    encoding = learn_encoding(table, rows)
    columns = encode_columns(table, rows, encoding)
    weights = class_weights(labels, len(table.classes), settings.select.metric)

    allowed = np.union1d(constraints.include, constraints.free)
    plain = relevance.f_test(columns, labels, np.ones(len(weights)))
    varying = allowed[~np.isnan(plain[allowed])]
    hints = relevance.hints(columns, labels, weights, varying, derive(settings.seed, fold, "trees"))
    useless = np.setdiff1d(allowed, varying)
    if len(varying) and settings.referee == "elm" and not settings.data.costs:  # otherwise a copy may be the better buy
        included = np.isin(np.arange(len(hints)), constraints.include)
        likely = np.sort(_best_first(varying, hints + included)[: copies.COMPARED])
        ranked = _best_first(likely, plain + included)  # the hints are random, and would keep another copy in each fold
        useless = np.union1d(useless, copies.near_copies(columns, labels, ranked))

    problem = Problem(columns, labels, weights, starts, hints)
    for kind in kinds.in_use(settings, "screen").values():
        useless = np.union1d(useless, kind.screen(problem, settings, np.setdiff1d(constraints.free, useless)))
    space = _space(problem, constraints, useless)
    for kind in kinds.in_use(settings, "price").values():
        space = kind.price(space, settings)
    task = Task(problem, space, settings, fold, {})
    prepared = {name: kind.prepare(task, table, rows) for name, kind in kinds.in_use(settings, "prepare").items()}
    task = task._replace(prepared=prepared)
    task = task._replace(exhaustive=_should_enumerate(task))
    return Selection(task, rows, encoding, _best_first(allowed, np.nan_to_num(plain, nan=-1)))


def choose(task: Task, front: list[Point]) -> Point:
    return front[-1] if task.settings.select.size == "best" or len(front) == 1 else referee_of(task).choose(front)


def select(table: Table, settings: Settings) -> tuple[Selection, list[Point], Point]:
    """One whole search on all rows, in this process: its front and its answer."""
    crew = Crew(settings.threads)
    crew.equip(settings.device)
    selection = prepare(table, np.arange(len(table.labels)), settings, constrain(table, settings), 0)
    for voyage in sail(selection.task, Voyage(), crew):
        if voyage.seconds > (settings.budget.time or np.inf):
            break
    return selection, voyage.front, choose(selection.task, voyage.front)
