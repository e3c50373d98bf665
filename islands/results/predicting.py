"""A result's model on new rows, a block of them at a time."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from os.path import expanduser
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from islands.errors import InputError
from islands.io.build import new_rows_from_memory
from islands.io.new_rows import NewRows
from islands.io.read import read_new_rows
from islands.io.spelling import listing
from islands.job.schema import flatten, make_job
from islands.models.cohort import cohort_notes
from islands.models.numeric_calibration import RiskCalibration
from islands.models.predictor import Predictor
from islands.results.guesses import guess_columns
from islands.results.tables import Tables
from islands.results.validation import cohort_figures
from islands.settings import DataSettings

_FILE_KEYS = ("data.encoding", "data.sheet", "data.header", "data.cls_order", "data.dates", "data.time")
_BLOCK_ROWS = 8192
_SCORED_CELLS = 1 << 24  # rows times classes: an ROC area needs all of its rows' probabilities at once


def _file_settings(keys: Mapping[str, Any]) -> dict[str, Any]:
    if others := flatten(keys).keys() - set(_FILE_KEYS):
        raise InputError(
            f"{min(others)} is part of the model. New rows can only set {listing(_FILE_KEYS, quoted=False)}."
        )
    return make_job(keys).data.model_dump(exclude_unset=True) if keys else {}


def _read(
    result: Tables,
    predictor: Predictor,
    data: Any,
    labels: str | Path | None,
    target: str | None,
    keys: Mapping[str, Any],
) -> NewRows:
    path = expanduser(data) if isinstance(data, str | Path) else None
    own = {"path": path, "labels": labels and expanduser(labels), "target": target} | _file_settings(keys)
    if own.get("time") and not result.time:
        raise InputError(f"data.time is for survival, and {result.path} holds a {result.task}. Leave it out.")
    settings, names, levels = DataSettings(**result.job["data"] | own), predictor.names, predictor.levels
    task = list(result.classes), predictor.reading, result.task, own.get("time") or result.time
    if path is not None:
        return read_new_rows(settings, names, levels, result.target, *task)
    if labels:
        raise InputError(f"A file of labels goes with a file of data. In memory, add the column {result.target!r}.")
    return new_rows_from_memory(data, names, levels, result.target, settings, *task)


def _at_times(predictor: Predictor, times: list[float]) -> tuple[Predictor, list[str]]:
    """One that gives the chances of survival at these times, and notes on them."""
    if not isinstance(calibration := predictor.fitted.calibration, RiskCalibration):
        raise InputError("Only a model of survival predicts for chosen times. Leave the times out.")
    if not all(0 <= time < math.inf for time in times):
        raise InputError("The times must be numbers of 0 or more, in the unit of the follow-up times.")
    notes = [
        f"The follow-up in training ended at {calibration.times[-1]:g}. The survival given for {time:g} is that at "
        "the end, and the true one may be far lower."
        for time in times
        if time > calibration.times[-1]
    ]
    fitted = replace(predictor.fitted, calibration=replace(calibration, horizons=np.array(times)))
    return replace(predictor, fitted=fitted), notes


def _outcomes(result: Tables, rows: NewRows) -> pd.DataFrame:
    """Those columns of the outcome that the new table has."""
    events = None if rows.events is None else pd.arrays.IntegerArray(rows.events, rows.events < 0)
    columns = {"label": rows.labels, "time" if result.time else "observed": rows.outcome, "event": events}
    known = {name: column for name, column in (columns | {"weight": rows.weights}).items() if column is not None}
    return pd.DataFrame(known, pd.RangeIndex(len(rows.values)))


class Cohort:
    """New rows for a result's model. The arguments are those of `Result.predict`."""

    def __init__(
        self,
        result: Tables,
        data: Any,
        labels: str | Path | None,
        target: str | None,
        settings: Mapping[str, Any] | None,
        times: Sequence[float] | float | None,
    ) -> None:
        self._result, self._predictor, self._times = result, result.predictor, result.horizons
        late: list[str] = []
        if times is not None:
            self._times = list(dict.fromkeys(np.array(times, float).ravel().tolist()))
            self._predictor, late = _at_times(self._predictor, self._times)
        rows = _read(result, self._predictor, data, labels, target, settings or {})
        self._values, self._outcomes = rows.values, _outcomes(result, rows)
        ids = pd.Index(rows.row_ids, name="id") if rows.row_ids else pd.RangeIndex(1, len(rows.values) + 1, name="row")
        self._index = data.index if isinstance(data, pd.DataFrame) else ids
        self.notes = rows.notes + late + cohort_notes(self._predictor, rows.values)
        if strange := [label for label in dict.fromkeys(rows.labels or []) if label and label not in result.classes]:
            self.notes.append(f"Rows labelled {listing(strange)} are not scored: the model has no such class.")
        self.has_outcome = self._outcomes.columns.difference(["weight"]).size == (2 if result.time else 1)
        self.is_weighted = rows.weights is not None
        self.scorable = self._scorable()
        most = _SCORED_CELLS // max(len(result.classes), 1)
        self.scored = np.sort(np.random.default_rng(0).permutation(self.scorable)[:most])

    def _scorable(self) -> np.ndarray:
        """The rows whose outcome is known, and that count."""
        outcomes = self._outcomes
        is_known = outcomes.notna().all(axis=1) & self.has_outcome & (outcomes.get("weight", 1) > 0)
        return np.flatnonzero(
            is_known & outcomes["label"].isin(self._result.classes) if "label" in outcomes else is_known
        )

    def _predicted(self, rows: np.ndarray) -> pd.DataFrame:
        values, classes = self._values[rows], np.array(list(self._result.classes), object)
        columns = guess_columns(self._result.task, self._predictor(values), np.array(self._times))
        if len(classes):
            columns["prediction"] = classes[columns["prediction"]]
            columns |= dict(zip("probability_" + classes, columns.pop("probability").T, strict=True))
        if (deferred := self._predictor.deferred(values)) is not None:
            columns["deferred"] = deferred
        columns |= {name: column.array[rows] for name, column in self._outcomes.items()}
        return pd.DataFrame(columns, self._index[rows])

    def blocks(self, rows: np.ndarray | None = None) -> Iterator[pd.DataFrame]:
        """The predictions for all rows, or for some. The index is their ids, or else their numbers from 1."""
        rows = np.arange(len(self._values)) if rows is None else rows
        return map(self._predicted, np.split(rows, range(_BLOCK_ROWS, len(rows), _BLOCK_ROWS)))

    def predictions(self) -> pd.DataFrame:
        table = pd.concat(self.blocks())
        table.attrs["notes"] = self.notes
        return table

    def figures(self) -> pd.DataFrame:
        result = self._result
        if not len(self.scored):
            wanted = f"is labelled as one of {listing(list(result.classes))}" if result.classes else "has an outcome"
            follow_up = f" The follow-up times belong in {result.time!r}." if result.time else ""
            raise InputError(
                f"No new row {wanted}. Add the column {result.target!r}, or name another with target=.{follow_up}"
            )
        table = cohort_figures(result, pd.concat(self.blocks(self.scored)), self._times)
        table.attrs["notes"] = self.notes
        return table
