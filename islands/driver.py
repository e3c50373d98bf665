"""A run from end to end, as the master does it: checks, the study, checkpoints and the result file."""

import json
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from threadpoolctl import threadpool_limits

from islands import progress
from islands.archipelago.warming import warm
from islands.errors import InputError
from islands.io.read import read_table
from islands.io.table import Table
from islands.parallel import halting
from islands.parallel.executor import Crew
from islands.results import checkpoint, file, output
from islands.results.record import add_start, record
from islands.results.result import Result
from islands.settings import EXAMPLE, Settings
from islands.study.study import Study


def stem_of(path: str | None) -> str:
    return Path(path or "table").name.removeprefix(EXAMPLE).split(".")[0][:100] or "table"


def check_out(job: Settings, out: Path, may_exist: bool, choices: str) -> None:
    output.check_free(out, may_exist, [job.data.path, job.data.labels, job.data.annotation, job.data.costs], choices)


def open_study(job: Settings, table: Table, earlier: file.Tree, ranks: int) -> Study:
    """A new study, or the one in `earlier`. The count of islands is fixed at the first start, as ranks may change."""
    first = json.loads(earlier["job"])["islands"]["count"] if earlier else max(job.islands.total, ranks)
    job = job.model_copy(update={"islands": job.islands.model_copy(update={"count": job.islands.count or first})})
    return checkpoint.resume(earlier, table, job) if earlier else Study(table, job)


def checkpoint_gap(running: float, cost: float) -> float:
    """Seconds to wait. Writing takes a hundredth of the time, and where it is cheap a kill loses a minute at most."""
    return min(max(100 * cost, min(running / 20, 60)), max(running, 60))


def _pursue(study: Study, crew: Crew, save: Callable[[], object], display: progress.Display, started: float) -> None:
    budget, due = study.settings.budget, 0.0
    for _ in study.run(crew):
        now = time.monotonic()
        display.epoch(study)
        if now >= due:
            save()
            due = time.monotonic() + checkpoint_gap(now - started, time.monotonic() - now)
        if now - started > (budget.time or float("inf")):
            raise halting.Halt("budget.time")
        halting.check()


def conduct(
    job: Settings,
    crew: Crew,
    *,
    table: Table | None = None,
    out: Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
    quiet: bool = False,
) -> Result:
    """Raises Halt if it is stopped while there is no file to show."""
    started, crew.threads = time.monotonic(), job.threads
    if resume and (overwrite or not out):
        raise InputError("--resume needs the result file to go on with, in --out, and no --overwrite.")
    if out:
        check_out(job, out, resume or overwrite, "--overwrite or --resume")
    crew.equip(job.device)
    with ExitStack() as held, threadpool_limits(1), progress.Display(quiet) as display:
        # The warning of a time limit waits for one epoch, or a short limit would requeue a job that never gets on.
        patience = held.enter_context(ExitStack())
        patience.enter_context(halting.deferring(halting.WARNING))
        path = held.enter_context(output.claim(out, resume or overwrite)) if out else None
        earlier = file.read(path) if path and resume and path.exists() else {}
        saved: list[Result] = []

        def save(status: str) -> Result:
            with halting.deferring(*halting.NAMES):
                tree = record(study, status, digest, starts)
                tree["checkpoint"] |= checkpoint.of_folds(study)
                file.write(target, tree)
            patience.close()
            saved[:] = [Result(tree, target)]
            return saved[0]

        try:
            with halting.at_once():
                table = table or read_table(job.data)
                study = open_study(job, table, earlier, crew.ranks)
                digest = earlier["data"]["digest"] if earlier else checkpoint.digest(table)
            target = path or held.enter_context(output.claim_fresh(stem_of(job.data.path)))
            starts = add_start(earlier.get("starts", {}), crew.ranks)
            display.start(study, crew, target, bool(earlier))
            warm(study.settings, crew)
            _pursue(study, crew, lambda: save("running"), display, started)
        except halting.Halt as halt:
            if not saved and not (path and earlier):
                raise
            display.say(f"Stopped by {halt}")
            return save("stopped") if saved else Result(earlier | {"status": "stopped"}, path)  # type: ignore[arg-type]
        return save("finished")
