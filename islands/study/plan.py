"""The plan of a study: run 0, on all rows, gives the answer, and the runs of the outer folds give the estimate."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from islands.compiled.randomness import derive
from islands.errors import InputError
from islands.io.table import Table, stored
from islands.job.abilities import suited
from islands.job.constraints import constrain
from islands.job.estimator import estimator_named
from islands.job.together import together_in
from islands.parallel.executor import Executor
from islands.parallel.plans import Delegation, Plan, one_by_one
from islands.prepare.folds import Split, outer_folds
from islands.settings import EstimatorSettings, Settings
from islands.study.candidates import is_size_open
from islands.study.permutation import run_shuffled
from islands.study.run import run_fold
from islands.study.state import StudyState
from islands.study.study import Study, target_for

if TYPE_CHECKING:
    from islands.models.estimator.wrapped import Wrapped

_FEW_ROWS = 200  # with fewer, the luck of the split is a large part of the estimate's error
_SHORT_EPOCHS = 10  # later ones mostly fit noise, which held-out rows or the prior on relevance then refuse
_WRAPPER_EPOCHS = 5  # for the user's estimator, since steered epochs follow
_NARROW_EPOCHS, _FEW_FEATURES = 2, 100  # with a fixed size among so few features, the steered epochs find the rest
_MOST_AT_ONCE = 8  # runs in one archipelago; so many keep its ranks busy
# Bytes on a node for their prepared copies of the table, which may also take twice the table's own.
_LEAST_ROOM, _ROOM_A_RANK = 1 << 30, 1 << 26


def _fewer_epochs(table: Table, settings: Settings, has_estimator: bool) -> int | None:
    """None where the job's own default stands."""
    if has_estimator:
        is_narrow = isinstance(settings.select.size, int) and len(table.names) <= _FEW_FEATURES
        return _NARROW_EPOCHS if is_narrow else _WRAPPER_EPOCHS
    is_short = (is_size_open(settings) or table.outcome is not None) and not settings.data.costs
    return _SHORT_EPOCHS if is_short else None


def _with_defaults(table: Table, settings: Settings, has_estimator: bool) -> Settings:
    """The defaults that depend on the table or on the rest of the job."""
    rows, evaluate, budget = len(table.labels), settings.evaluate, settings.budget
    groups = rows if table.groups is None else int(table.groups.max()) + 1
    is_usual = evaluate.model_fields_set <= {"permutations", "inner_folds"}
    if "folds" not in evaluate.model_fields_set and 1 < groups < min(evaluate.folds, rows):
        evaluate = evaluate.model_copy(update={"folds": groups})
    elif is_usual and table.order is None and evaluate.folds < groups and rows < _FEW_ROWS:
        evaluate = evaluate.model_copy(update={"repeats": 2})
    if "epochs" not in budget.model_fields_set and (epochs := _fewer_epochs(table, settings, has_estimator)):
        budget = budget.model_copy(update={"epochs": epochs})
    return settings.model_copy(update={"evaluate": evaluate, "budget": budget})


def _with_estimator(study: Study, wrapped: Wrapped) -> Study:
    table, settings, constraints = study.table, study.settings, study.constraints
    if settings.model not in ("auto", "estimator") or settings.referee != "elm":
        raise InputError("An estimator is both the model and the last referee. Remove model and referee from the job.")
    wrapped = wrapped.set_up(table, study.together.columns(constraints.allowed), constraints.least, settings)
    if wrapped.form.is_prepared and settings.estimator.inputs == "auto":
        note = f"{wrapped.name} cannot take the table's text or gaps, so it gets scaled numbers and indicators instead."
        table = replace(table, notes=[*table.notes, note])
    settings = settings.model_copy(update={"model": "estimator"})
    return replace(study, table=table, settings=settings, estimator=wrapped)


def new_study(table: Table, settings: Settings, wrapped: Wrapped | None = None) -> Study:
    """`wrapped` is an estimator that was given as an object, and not named by the job."""
    if settings.evaluate.permutations and not settings.evaluate.folds:
        raise InputError("evaluate.permutations tests the held-out estimate, so evaluate.folds cannot be 0.")
    settings = suited(settings, table)
    if (section := settings.estimator).name and not wrapped:
        from islands.models.estimator.wrapped import Wrapped

        wrapped = Wrapped(estimator_named(section.name, section.params), section.scoring)
    if not wrapped and (settings.model == "estimator" or section != EstimatorSettings()):
        raise InputError("The job sets up an estimator, but names none. Add estimator.class.")
    settings, together = _with_defaults(table, settings, bool(wrapped)), together_in(table, settings)
    target = target_for(table, settings, bool(wrapped))
    table = replace(table, notes=table.notes + target.notes)
    study = Study(table, target, settings, constrain(table, settings, together), together)
    return _with_estimator(study, wrapped) if wrapped else study


def splits_of(study: Study) -> list[Split]:
    """Each run's training rows and held-out rows."""
    evaluate, every = study.settings.evaluate, np.arange(len(study.target))
    seeds = [derive(study.settings.seed, "folds", repeat) for repeat in range(evaluate.repeats)]
    return [(every, every[:0]), *outer_folds(study.table, evaluate.folds, seeds)]


def lanes_for(study: Study, executor: Executor) -> list[int]:
    """An archipelago for each run that may be under way at once. Every archipelago has one before any has a second.

    Each of these runs holds a prepared copy of the table on its archipelago's nodes, so memory bounds their number.
    """
    cells, ranks_on, lanes = stored(study.table.values), Counter(executor.nodes), []
    room = {node: max(_LEAST_ROOM, _ROOM_A_RANK * ranks, 2 * cells.nbytes) for node, ranks in ranks_on.items()}
    for nth in range(_MOST_AT_ONCE):
        for archipelago, ranks in enumerate(executor.archipelagos):
            nodes, threads = {executor.nodes[rank] for rank in ranks}, sum(executor.threads[rank] for rank in ranks)
            if (threads > 1 or nth == 0) and all(room[node] >= 4 * cells.size for node in nodes):
                room |= {node: room[node] - 4 * cells.size for node in nodes}
                lanes.append(archipelago)
    return lanes or [0]


def run_study(state: StudyState, executor: Executor) -> Plan[None]:
    """Finish the runs, and then the permutations. Each run tells its progress as a `Run`, under its number."""
    study, unfinished = state.study, [(number, run) for number, run in enumerate(state.runs) if not run.is_finished]
    waiting: Iterator[tuple[Callable[..., Plan[None]], tuple]] = chain(
        [(run_fold, (study, number, state.splits[number], run)) for number, run in unfinished],
        [(run_shuffled, (study, *key)) for key in np.argwhere(np.isnan(state.shuffled_gains)).tolist()],
    )

    def lane(archipelago: int) -> Plan[None]:
        return one_by_one(Delegation(archipelago, *run) if archipelago else run[0](*run[1]) for run in waiting)

    yield [lane(archipelago) for archipelago in lanes_for(study, executor)]
