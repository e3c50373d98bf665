"""A study from end to end, as the master drives it for the command, for `run` and for the estimators."""

import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from islands.archipelago.gpus import attach_gpus
from islands.errors import InputError, explaining_memory
from islands.io.read import read_table
from islands.io.table import Table
from islands.parallel import halting
from islands.parallel.executor import Executor
from islands.parallel.plans import Plan, Progress, Task, call, run_here
from islands.prepare.folds import Split
from islands.progress import Display
from islands.results import checkpoint, file, output
from islands.results.autosave import Autosave
from islands.results.record import add_start
from islands.results.result import Result
from islands.settings import EXAMPLE, Settings
from islands.study import warming
from islands.study.plan import new_study, run_study, splits_of
from islands.study.preparation import prepare
from islands.study.run import Run
from islands.study.state import StudyState
from islands.study.study import Goal, Study

if TYPE_CHECKING:
    from islands.models.estimator.wrapped import Wrapped


def stem_of(path: str | None) -> str:
    return Path(path or "table").name.removeprefix(EXAMPLE).split(".")[0][:100] or "table"


def check_out(job: Settings, out: Path, may_exist: bool, choices: str) -> None:
    output.check_free(out, may_exist, [job.data.path, job.data.labels, job.data.annotation, job.data.costs], choices)


def _counted(job: Settings, earlier: file.Tree) -> Settings:
    """The job as a result records it, with its count of islands."""
    count = job.islands.count or checkpoint.island_count(earlier) or job.islands.total
    return job.model_copy(update={"islands": job.islands.model_copy(update={"count": count})})


def _open(job: Settings, table: Table, earlier: file.Tree, wrapped: Wrapped | None = None) -> StudyState:
    """A new study, or the one in `earlier`."""
    study = new_study(table, job, wrapped)
    splits = splits_of(study)
    gains = np.full((study.settings.evaluate.permutations, study.settings.evaluate.folds), np.nan)
    if not earlier:
        return StudyState(study, splits, [Run()] * len(splits), gains)
    runs, gains = checkpoint.resume(earlier, study, len(splits), gains)
    times = (earlier[name] for name in ("elapsed", "cpu_seconds", "core_seconds"))
    return StudyState(study, splits, runs, gains, earlier["data"]["digest"], earlier["starts"], *times)


def check(job: Settings, table: Table, earlier: file.Tree) -> int:
    """Make every check that a run makes before it searches, and give the islands of all its searches together."""
    if checkpoint.is_old_and_finished(earlier, job, table):
        return 0
    state = _open(_counted(job, earlier), table, earlier)
    run_here(prepare(state.study, state.splits[0][0], 0))
    return (len(state.runs) + state.shuffled_gains.size) * state.study.settings.islands.total


def _equip(job: Settings, executor: Executor) -> None:
    executor.configure(job.threads, job.device == "gpu", job.islands.total)
    if job.device == "gpu":
        attach_gpus(job, executor)
    for rank in range(1, executor.ranks):
        executor.start_on(rank, [Task(warming.load, (job,))], lambda _: None)


def _drive(state: StudyState, executor: Executor, display: Display, tick: Callable[[], None]) -> None:
    """Finish the runs of the study."""

    def listen(progress: Progress) -> None:
        is_shuffled = isinstance(progress.key, tuple)
        (state.shuffled_gains if is_shuffled else state.runs)[progress.key] = progress.value
        display.hear(None if is_shuffled else progress.key)

    def take_digest() -> Plan[None]:
        if not state.digest and state.study.goal == "result":
            state.digest = yield from call(Study.digest, state.study)

    def plan() -> Plan[None]:
        yield [take_digest(), run_study(state, executor)]

    def on_tick() -> None:
        tick()
        display.remind()

    state.study = executor.share(state.study)
    executor.run(plan(), listen, on_tick)


def search(
    job: Settings,
    table: Table,
    goal: Goal,
    wrapped: Wrapped | None = None,
    cv: list[Split] | None = None,
    quiet: bool = True,
) -> StudyState:
    """The run on all rows alone, in this process and with no file."""
    job = job.model_copy(update={"evaluate": job.evaluate.model_copy(update={"folds": 0, "permutations": 0})})
    with explaining_memory(), Executor() as executor, Display(quiet) as display:
        _equip(job, executor)
        state = _open(job, table, {}, wrapped)
        state.study = replace(state.study, goal=goal, search_seconds=job.budget.time or math.inf, cv=cv)
        display.start(state, executor, None, False)
        _drive(state, executor, display, lambda: None)
    return state


def conduct(
    job: Settings,
    executor: Executor,
    *,
    table: Table | None = None,
    out: Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
    quiet: bool = False,
) -> Result:
    """A whole study, with its result file. Raises Halt if it is stopped while there is no file to show."""
    started = time.monotonic()
    if resume and (overwrite or not out):
        raise InputError("--resume needs the result file to go on with, in --out, and no --overwrite.")
    if out:
        check_out(job, out, resume or overwrite, "--overwrite or --resume")
    with ExitStack() as held, Display(quiet) as display:
        path = held.enter_context(output.claim(out, resume or overwrite)) if out else None
        earlier = file.read(path) if path and resume and path.exists() else {}
        given, job, autosave = job, _counted(job, earlier), None
        _equip(job, executor)
        try:
            with halting.at_once():
                display.wait_for("reading and checking the table")
                table = table or read_table(job.data)
                if path and checkpoint.is_old_and_finished(earlier, given, table):
                    return Result(earlier, path)
                state = _open(job, table, earlier)
                del table  # on several ranks, a copy in shared memory is about to take its place
                state.starts = add_start(state.starts, executor.ranks)
                warming.warm(state.study.settings, executor.ranks, sum(executor.threads), display.wait_for)
            path = path or held.enter_context(output.claim_fresh(stem_of(job.data.path)))
            display.start(state, executor, path, bool(earlier))
            autosave = Autosave(state, executor, path, started)
            with explaining_memory():
                _drive(state, executor, display, autosave.tick)
        except InputError:  # such as the user's estimator's, or a lack of memory
            if autosave and autosave.has_news:
                autosave.save("stopped")
            raise
        except halting.Halt as halt:
            if autosave and autosave.has_news:
                display.say(f"Stopped by {halt}")
                return autosave.save("stopped")
            if not (path and earlier):
                raise
            display.say(f"Stopped by {halt}, with the file as it was")
            return Result(earlier | {"status": "stopped"}, path)
        return autosave.save("finished")
