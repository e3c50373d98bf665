"""Progress on stderr: a live display on a terminal, and plain lines in a log."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Self

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Column

from islands.compiled import jit
from islands.io.spelling import counted
from islands.parallel.executor import Executor
from islands.results.summary import duration
from islands.study.plan import lanes_for
from islands.study.state import StudyState
from islands.study.workload import share_done
from islands.study.wrapper.shortlist import SAVED_AS

_LOG_SECONDS = 10
_REFRESH_SECONDS = 0.25


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """rich would exit. Ctrl-C ends the `tee` in `islands run 2>&1 | tee log` before the run has saved."""
        self.quiet = True


class Display:
    def __init__(self, quiet: bool) -> None:
        self._console = _Console(stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False)
        self._started = self._logged = time.monotonic()
        self._done, self._has_announced, self._refreshed = 0.0, False, 0.0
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

    def wait_for(self, line: str) -> None:
        self._bar.update(self._task, description=line)
        self.remind()

    def remind(self) -> None:
        """A log that has been silent for long says what is going on."""
        if self._bar.disable and time.monotonic() - self._logged > _LOG_SECONDS:
            self.say(self._bar.tasks[0].description)

    def start(self, state: StudyState, executor: Executor, path: Path | None, is_resumed: bool) -> None:
        self._state, self._first = state, (0.0, 0.0)
        self._done = share_done(state)
        searches, islands = (
            counted(len(state.runs) + state.shuffled_gains.size, "run"),
            counted(state.study.settings.islands.total, "island"),
        )
        threads = counted(executor.threads[0], "thread")
        hosts = threads if executor.ranks == 1 else f"{executor.ranks} ranks of {threads}"
        hosts += " and a GPU" if state.study.settings.device == "gpu" else ""
        aim = f", for {searches}, into {path}" if path else ""
        self.say(f"{'Resuming' if is_resumed else 'Starting'} {islands} on {hosts}{aim}")
        self.wait_for("scaling, ranking and testing the features, before the first epoch")
        waiting = state.waiting
        busy = set(lanes_for(state.study, executor)[: max(waiting, 1)])
        if idle := executor.ranks - sum(len(executor.archipelagos[archipelago]) for archipelago in busy):
            advice = "islands.count" if len(busy) < waiting else "evaluate.repeats or islands.count"
            self.say(f"{idle:,} ranks will be idle. To use them, raise {advice}")
        usable = sum(executor.cores[first].usable for first in set(executor.nodes))
        if usable < executor.allocated and any(cores.is_crowded for cores in executor.cores):
            self.say(
                f"Ranks share cores while others are idle: the launcher has bound {executor.ranks:,} ranks to "
                f"{usable:,} of the {executor.allocated:,} cores that are allocated. See docs/cluster.md"
            )

    def _news(self, number: int | None) -> str:
        if number is None:
            gains = self._state.shuffled_gains
            return f"{np.isfinite(gains).all(axis=1).sum():,} of {counted(len(gains), 'permutation')} done"
        run, study = self._state.runs[number], self._state.study
        line = f"fold {number} of {len(self._state.runs) - 1}" if number else "all rows"
        if run.is_finished:
            size = len(run.choice.subset) - len(study.table.covariates)
            return f"{line}: chose {counted(size, 'feature')} in {counted(run.search.epoch, 'epoch')}"
        judged = sum(len(piece["subsets"]) for name, piece in run.pieces.items() if name.startswith(SAVED_AS))
        if judged and "choice" not in run.pieces:
            return f"{line}: the estimator has judged {counted(judged, 'subset')}"
        if run.search.is_over(study.settings.budget):
            return f"{line}: {'fitting models' if 'choice' in run.pieces else 'choosing the size and the model'}"
        return f"{line}, epoch {run.search.epoch}: search loss {run.search.front[-1].loss:.4f}"

    def hear(self, number: int | None) -> None:
        """A run has got further, or else the permutations have."""
        runs, now = self._state.runs, time.monotonic()
        has_finished, is_due = number is not None and runs[number].is_finished, now - self._refreshed > _REFRESH_SECONDS
        if (number is not None and not runs[number].search.epoch) or not (is_due or has_finished):
            return
        if is_due or len(runs) < 100:
            self._done, self._refreshed = max(self._done, share_done(self._state)), now
        line = self._news(number)
        # The pace is measured from the first epoch on, since compiling comes before it.
        then, before = self._first = self._first if self._first[0] else (now, self._done)
        if before + 0.05 < self._done < 1:
            line += f"; about {duration((now - then) * (1 - self._done) / (self._done - before))} left"
        self._bar.update(self._task, description=line, completed=self._done)
        if self._bar.disable and has_finished and len(runs) < 100:
            self.say(line)
