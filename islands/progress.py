"""Progress on stderr: a live display on a terminal, and plain lines in a log."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Column

from islands.compiled import jit
from islands.io.spelling import counted
from islands.parallel.executor import Crew
from islands.study.study import Study

_LOG_SECONDS = 10


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """rich would exit. Ctrl-C ends the `tee` in `islands run 2>&1 | tee log` before the run has saved."""
        self.quiet = True


class Display:
    def __init__(self, quiet: bool) -> None:
        self._console = _Console(stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False)
        self._started = self._logged = time.monotonic()
        self._done, self._has_announced = 0.0, False
        self._bar = Progress(
            SpinnerColumn(),
            BarColumn(10),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1)),
            console=self._console,
            expand=True,
            transient=True,
            refresh_per_second=4,
            disable=quiet or not self._console.is_interactive,
        )
        self._task = self._bar.add_task("getting ready", total=1)

    def __enter__(self) -> Self:
        jit.announcers.append(self._announce)
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        jit.announcers.remove(self._announce)
        if not self._bar.disable:
            self._bar.stop()

    def _announce(self, news: str) -> None:
        if not self._has_announced:
            self._has_announced = True
            self.say(news)

    def say(self, line: str) -> None:
        self._logged = time.monotonic()
        stamp = f"[{self._logged - self._started:6.1f} s {self._done:4.0%}] " if self._bar.disable else ""
        with suppress(OSError):  # the log's disk may be full while the result's is not
            self._console.print(stamp + line, soft_wrap=True)

    def start(self, study: Study, crew: Crew, path: Path, is_resumed: bool) -> None:
        count = study.settings.islands.total
        threads = counted(crew.threads_for(-(-count // crew.ranks)), "thread")
        hosts = threads if crew.ranks == 1 else f"{crew.ranks} ranks of {threads}"
        hosts += " and a GPU" if crew.serve_gpu else ""
        self._done = (len(study.choices) if is_resumed else 0) / (1 + len(study.splits))
        self.say(f"{'Resuming' if is_resumed else 'Starting'} {counted(count, 'island')} on {hosts}, into {path}")

    def epoch(self, study: Study) -> None:
        voyage, budget = study.voyages[study.fold], study.settings.budget
        search = f"fold {study.fold} of {len(study.splits)}" if study.fold else "all rows"
        best, is_over = voyage.front[-1], voyage.is_over(budget)
        line = f"{search}, epoch {voyage.epoch}: search loss {best.loss:.4f}, {counted(len(best.subset), 'feature')}"
        self._done = (study.fold + (1 if is_over else voyage.epoch / budget.epochs)) / (1 + len(study.splits))
        self._bar.update(self._task, description=line, completed=self._done)
        if self._bar.disable and (is_over or time.monotonic() - self._logged > _LOG_SECONDS):
            self.say(line)
