"""The plan of a study: run 0, on all rows, gives the answer, and the runs of the outer folds give the estimate."""

import numpy as np

from islands.compiled.randomness import derive
from islands.errors import InputError
from islands.io.source import stored
from islands.io.table import Table
from islands.job.constraints import constrain
from islands.methods import kinds
from islands.parallel.executor import Executor
from islands.parallel.plans import Delegation, Plan, one_by_one
from islands.prepare.folds import Split, outer_folds
from islands.settings import Settings
from islands.study.run import Run, run_fold
from islands.study.study import Study
from islands.targets.classification import Classification

_MOST_AT_ONCE = 8  # runs in one archipelago; so many keep its ranks busy
_LEAST_ROOM = 1 << 30  # bytes for their prepared copies of the table, which may also take twice the table's own


def new_study(table: Table, settings: Settings) -> Study:
    target = Classification.of(table.labels, len(table.classes), table.positive, settings.select.metric == "balanced")
    for kind, method in kinds.in_use(settings).items():
        if target.task not in method.tasks:
            raise InputError(f"The kind {kind!r} cannot do {target.task}. Take it out of islands.kinds.")
    return Study(table, target, settings, constrain(table, settings))


def splits_of(study: Study) -> list[Split]:
    """Each run's training rows and held-out rows."""
    evaluate, every = study.settings.evaluate, np.arange(len(study.target))
    seeds = [derive(study.settings.seed, "folds", repeat) for repeat in range(evaluate.repeats)]
    return [(every, every[:0]), *outer_folds(study.table, evaluate.folds, seeds)]


def runs_at_once(study: Study, threads: int) -> int:
    """For an archipelago with so many threads in all."""
    cells = stored(study.table.values)
    affordable = max(_LEAST_ROOM, 2 * cells.nbytes) // max(4 * cells.size, 1)
    return 1 if threads == 1 else max(1, min(affordable, _MOST_AT_ONCE))


def run_study(study: Study, splits: list[Split], runs: list[Run], executor: Executor) -> Plan[None]:
    """Finish the runs. Each tells its progress as a `Run`, under its number."""
    waiting = iter([(study, number, splits[number], run) for number, run in enumerate(runs) if not run.is_finished])

    def lane(archipelago: int) -> Plan[None]:
        return one_by_one(Delegation(archipelago, run_fold, run) if archipelago else run_fold(*run) for run in waiting)

    counts = [runs_at_once(study, sum(executor.threads[rank] for rank in ranks)) for ranks in executor.archipelagos]
    # Every archipelago gets a run before any gets a second.
    yield [lane(archipelago) for nth in range(max(counts)) for archipelago, count in enumerate(counts) if nth < count]
