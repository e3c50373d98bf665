"""How far a whole study has got."""

from dataclasses import dataclass, field

import numpy as np

from islands.prepare.folds import Split
from islands.study.run import Run
from islands.study.study import Study


@dataclass
class StudyState:
    """A study so far, as the master knows it."""

    study: Study
    splits: list[Split]  # for each run
    runs: list[Run]
    digest: str = ""  # of the table
    starts: dict[str, np.ndarray] = field(default_factory=dict)
    elapsed: float = 0.0  # seconds, over all starts
    cpu_seconds: float = 0.0  # used by all ranks, over all starts
    core_seconds: float = 0.0  # that they could have used

    @property
    def folds(self) -> list[int]:
        """The numbers of the outer folds' runs that are finished."""
        return [number for number, run in enumerate(self.runs) if number and run.is_finished]
