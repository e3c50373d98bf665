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
from islands.io.spelling import listing
from islands.job.schema import flatten, make_job
from islands.models.cohort import cohort_notes
from islands.models.predictor import Predictor
from islands.results.tables import Tables
from islands.settings import DataSettings
from islands.targets.intervals import interval
from islands.targets.scores import judged_classes, roc_area, share

_FILE_KEYS = ("data.encoding", "data.sheet", "data.header", "data.cls_order", "data.dates")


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
    own = {"path": path, "labels": labels and expanduser(labels), "target": target}
    settings = DataSettings(**result.job["data"] | own | _file_settings(keys))
    model, classes = (predictor.names, predictor.levels, result.target), list(result.classes)
    if path is not None:
        return read_new_rows(settings, *model, classes, predictor.reading)
    if labels:
        raise InputError(f"A file of labels goes with a file of data. In memory, add the column {result.target!r}.")
    return new_rows_from_memory(data, *model, settings, classes, predictor.reading)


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
    table.attrs["notes"] = rows.notes + cohort_notes(predictor, rows.values)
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
