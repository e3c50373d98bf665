"""What all runs of a study have in common."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from islands.io.digest import digest
from islands.io.table import Table
from islands.job.together import Together
from islands.parallel.plans import Shared
from islands.prepare.folds import Split
from islands.search.space import Constraints
from islands.settings import Settings
from islands.targets.target import Target
from islands.targets.tasks import target_of

if TYPE_CHECKING:
    from islands.models.estimator.wrapped import Wrapped

Goal = Literal["features", "model", "result"]  # how much is wanted of the run on all rows


def target_for(table: Table, settings: Settings, has_estimator: bool) -> Target:
    """The user's estimator is judged in the table's own units, in which it may predict numbers below 0."""
    return target_of(table, settings.select.metric != "accuracy", may_log=not has_estimator)


@dataclass(frozen=True)
class Study(Shared):
    table: Table
    target: Target
    settings: Settings
    constraints: Constraints
    together: Together = field(default_factory=Together)
    goal: Goal = "result"
    search_seconds: float = math.inf  # then a search ends with its epoch, and its run goes on to the model
    estimator: Wrapped | None = None  # the user's own model
    cv: list[Split] | None = None  # the user's own inner splits, in a study with no outer folds

    @property
    def wrapped(self) -> Wrapped:
        assert self.estimator, "only a study with an estimator asks for it"
        return self.estimator

    def digest(self) -> str:
        return digest(self.table)
