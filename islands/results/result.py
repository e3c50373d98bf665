"""A result as users get it: its tables, and the views of them. A view is imported when it is first used."""

import json
from collections.abc import Sequence
from os.path import expanduser
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from islands.errors import InputError, suggest
from islands.results import file
from islands.results.tables import Tables

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result(Tables):
    def predict(
        self,
        data: Any,
        labels: str | Path | None = None,
        target: str | None = None,
        settings: dict[str, Any] | None = None,
        times: Sequence[float] | float | None = None,
    ) -> pd.DataFrame:
        """Predictions for a table, in a file or in memory. The options are the command's, and `times` is its --at."""
        from islands.results.predicting import Cohort

        return Cohort(self, data, labels, target, settings, times).predictions()

    def validate(
        self,
        data: Any,
        labels: str | Path | None = None,
        target: str | None = None,
        settings: dict[str, Any] | None = None,
        times: Sequence[float] | float | None = None,
    ) -> pd.DataFrame:
        """The model's figures on a second cohort, with 95% intervals."""
        from islands.results.predicting import Cohort

        return Cohort(self, data, labels, target, settings, times).figures()

    def plot(self, name: str) -> "Figure":
        """One of the report's plots."""
        from islands.results import plots

        if name not in (known := plots.available(self)):
            raise InputError(f"{self.path} has no plot {name!r}. {suggest(name, known)}")
        return plots.draw(self, name)

    def report(self) -> str:
        """The report, as HTML."""
        from islands.results.report import render

        return render(self)

    def export(self, form: str) -> str:
        """The text that `islands export --as FORM` writes."""
        from islands.results.exports import export

        return export(self, form)


def load(path: str | Path, trust: bool = False) -> Result:
    """Open a result file. That works while its run is still going, too.

    `trust` lets `predict` load any type that the file's own estimator holds. Give it only for a file that you trust.
    """
    path = Path(expanduser(path))
    try:
        return Result(file.read(path), path, trust)
    except (KeyError, IndexError, json.JSONDecodeError) as error:
        raise InputError(f"{path} is damaged ({error!r}). Use another copy of it, or run the job again.") from None
