"""What all runs of a study have in common."""

import math
from dataclasses import dataclass
from typing import Literal

from islands.io.digest import digest
from islands.io.table import Table
from islands.parallel.plans import Shared
from islands.search.space import Constraints
from islands.settings import Settings
from islands.targets.target import Target

Goal = Literal["features", "model", "result"]  # how much is wanted of the run on all rows


@dataclass(frozen=True)
class Study(Shared):
    table: Table
    target: Target
    settings: Settings
    constraints: Constraints
    goal: Goal = "result"
    search_seconds: float = math.inf  # then a search ends with its epoch, and its run goes on to the model

    def digest(self) -> str:
        return digest(self.table)
