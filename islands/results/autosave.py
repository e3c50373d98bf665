"""When a running study is saved, and when it is stopped."""

import math
import time
from pathlib import Path

from islands.parallel import halting
from islands.parallel.executor import Executor
from islands.results import file
from islands.results.record import record
from islands.results.result import Result
from islands.study.state import StudyState


def checkpoint_gap(running: float, cost: float) -> float:
    """Seconds to wait. Writing takes a hundredth of the time, and where it is cheap a kill loses a minute at most."""
    return min(max(100 * cost, min(running / 20, 60)), max(running, 60))


class Autosave:
    """Saves a study by the clock, and stops it for a signal or for its time limit."""

    def __init__(self, state: StudyState, executor: Executor, path: Path, started: float) -> None:
        self._state, self._executor, self._path, self._started = state, executor, path, started
        self._earlier, self._due = (state.elapsed, state.cpu_seconds, state.core_seconds), 0.0
        self._saved = self._state.steps
        self.has_gained = False
        self._is_own = "model" not in state.runs[0].pieces  # the model will not come from a file

    @property
    def _can_save(self) -> bool:
        return bool(self._state.digest and self._state.runs[0].search.epoch)

    @property
    def has_news(self) -> bool:
        """Whether this start has gained anything that can be saved."""
        return self.has_gained or (self._can_save and self._state.steps > self._saved)

    def save(self, status: str) -> Result:
        elapsed, cpu_seconds, core_seconds = self._earlier
        self._state.elapsed = elapsed + time.monotonic() - self._started
        self._state.cpu_seconds = cpu_seconds + self._executor.cpu_seconds
        self._state.core_seconds = core_seconds + self._executor.core_seconds
        tree = record(self._state, status)
        file.write(self._path, tree)
        return Result(tree, self._path, trust=self._is_own)

    def tick(self) -> None:
        now = time.monotonic()
        if now >= self._due and self._can_save and (done := self._state.steps) > self._saved:
            self.save("running")
            self._saved, self.has_gained = done, True
            self._due = time.monotonic() + checkpoint_gap(now - self._started, time.monotonic() - now)
        # A time limit waits for the first gain, or a job with a short limit would never get on.
        if self.has_gained and now - self._started > (self._state.study.settings.budget.time or math.inf):
            raise halting.Halt("budget.time")
        halting.check(heed_warning=self.has_gained)
