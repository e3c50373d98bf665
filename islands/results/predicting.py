"""A result's model on new rows, and its figures on those that have labels."""

from collections.abc import Mapping
from os.path import expanduser
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from islands.errors import InputError
from islands.io.build import new_rows_from_memory
from islands.io.new_rows import NewRows
from islands.io.read import read_new_rows
from islands.io.spelling import counted, listing
from islands.job.schema import flatten, make_job
from islands.models.predictor import Predictor
from islands.prepare.encoding import NUMERIC
from islands.results.tables import Tables
from islands.settings import DataSettings
from islands.targets.intervals import interval
from islands.targets.scores import judged_classes, roc_area, share

_FILE_KEYS = ("data.encoding", "data.sheet", "data.header", "data.cls_order")
_FEWEST_FOR_SCALE = 5  # rows; fewer may all be extreme by chance


def _file_settings(keys: Mapping[str, Any]) -> dict[str, Any]:
    if others := flatten(keys).keys() - set(_FILE_KEYS):
        raise InputError(f"{min(others)} is part of the model. New rows can only set {listing(_FILE_KEYS, 4, False)}.")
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
    own = {"path": path, "labels": labels and expanduser(labels), "target": target}
    settings = DataSettings(**result.job["data"] | own | _file_settings(keys))
    if path is not None:
        return read_new_rows(settings, predictor.names, predictor.levels, result.target, list(result.classes))
    if labels:
        raise InputError(f"A file of labels goes with a file of data. In memory, add the column {result.target!r}.")
    return new_rows_from_memory(data, predictor.names, predictor.levels, result.target, settings, list(result.classes))


def _notes(predictor: Predictor, values: np.ndarray) -> list[str]:
    """What may make these predictions worse than the held-out ones."""
    names, encoding, notes = np.array(predictor.names, object), predictor.encoding, []
    unseen = (values == -1) & np.isin(np.arange(len(names)), list(predictor.levels))
    for cells, what in ((np.isnan(values), "no value"), (unseen, "a category that training never saw")):
        if cells.any():
            rows = counted(int(cells.any(axis=1).sum()), "row")
            notes.append(f"Predicted {rows} with {what} in {listing(names[cells.any(axis=0)])}.")
    raw = values[:, encoding.feature]
    outside = ((raw < encoding.low) | (raw > encoding.high)).mean(axis=0) > 0.5
    outside &= (encoding.level == NUMERIC) & (encoding.low < encoding.high)  # a constant column has no range
    if len(values) >= _FEWEST_FOR_SCALE and outside.any():
        notes.append(
            f"Most values of {listing(names[encoding.feature[outside]])} lie outside the training range. "
            "Check that the units and the normalisation are the same."
        )
    return notes


def predict(
    result: Tables, data: Any, labels: str | Path | None, target: str | None, settings: Mapping[str, Any]
) -> pd.DataFrame:
    """The index is the rows' ids, or else their numbers from 1; a DataFrame keeps its own. attrs["notes"] warns."""
    predictor, classes = result.predictor, np.array(list(result.classes), object)
    rows = _read(result, predictor, data, labels, target, settings)
    predicted, probabilities = predictor(rows.values)
    columns = {"prediction": classes[predicted]}
    columns |= {f"probability_{name}": column for name, column in zip(classes, probabilities.T, strict=True)}
    extras = {"deferred": predictor.deferred(rows.values), "label": rows.labels}
    index = pd.Index(rows.row_ids, name="id") if rows.row_ids else pd.RangeIndex(1, len(predicted) + 1, name="row")
    table = pd.DataFrame(
        columns | {name: column for name, column in extras.items() if column is not None},
        data.index if isinstance(data, pd.DataFrame) else index,
    )
    table.attrs["notes"] = rows.notes + _notes(predictor, rows.values)
    if strange := [label for label in dict.fromkeys(rows.labels or []) if label and label not in result.classes]:
        table.attrs["notes"].append(f"Rows labelled {listing(strange)} are not scored: the model has no such class.")
    return table


def scorable(result: Tables, predictions: pd.DataFrame) -> pd.DataFrame:
    """The rows whose label is one of the model's classes."""
    return predictions[predictions["label"].isin(result.classes)] if "label" in predictions else predictions[:0]


def cohort_figures(result: Tables, predictions: pd.DataFrame) -> pd.DataFrame:
    """Accuracy, and the figures of the positive class or of each class against the rest, with 95% intervals."""
    rows, classes = scorable(result, predictions), list(result.classes)
    if rows.empty:
        raise InputError(
            f"No new row is labelled as one of {listing(classes)}. "
            f"Add the column {result.target!r}, or name another with target=."
        )

    is_right = (rows["label"] == rows["prediction"]).to_numpy()
    figures = {("", "accuracy"): share(is_right, np.ones(len(rows)))}
    for name in (classes[index] for index in judged_classes(len(classes), classes.index(result.positive))):
        actual, called = (rows["label"] == name).to_numpy(), (rows["prediction"] == name).to_numpy()
        among = {"sensitivity": actual, "specificity": ~actual, "ppv": called, "npv": ~called}
        figures |= {(name, metric): share((actual == called) & part, part) for metric, part in among.items()}
        figures[name, "auc"] = roc_area(actual, rows[f"probability_{name}"].to_numpy())
    table = [(*key, figure.value, *interval(figure)) for key, figure in figures.items()]
    return pd.DataFrame(table, columns=["class", "metric", "value", "low", "high"])
