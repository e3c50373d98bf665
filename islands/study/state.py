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
    shuffled_gains: np.ndarray  # (permutations, folds), NaN for a fold that is not done
    digest: str = ""  # of the table
    starts: dict[str, np.ndarray] = field(default_factory=dict)
    elapsed: float = 0.0  # seconds, over all starts
    cpu_seconds: float = 0.0  # used by all ranks, over all starts
    core_seconds: float = 0.0  # that they could have used

    @property
    def waiting(self) -> int:
        """The runs that are not finished, those of the permutations included."""
        return sum(not run.is_finished for run in self.runs) + int(np.isnan(self.shuffled_gains).sum())

    @property
    def steps(self) -> int:
        """A count that grows with each gain that is worth saving."""
        return sum(run.steps for run in self.runs) + int(np.isfinite(self.shuffled_gains).sum())

    @property
    def folds(self) -> list[int]:
        """The numbers of the outer folds' runs that are finished."""
        return [number for number, run in enumerate(self.runs) if number and run.is_finished]
