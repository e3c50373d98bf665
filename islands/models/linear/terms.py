"""A linear model as an equation in the user's units."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from islands.io.table import Table
from islands.models.inputs import formula, legend, quoted
from islands.models.numeric_calibration import NumberCalibration
from islands.models.predictor import Predictor
from islands.prepare.encoding import MISSING, NUMERIC

_UNSEEN = -1  # a category that training never saw


class _Term(NamedTuple):
    feature: str
    term: str
    coefficient: np.ndarray  # for each class, or else one
    scale: float = np.nan  # a number's standard deviation
    mean: float = np.nan  # what a missing number counts as
    low: float = np.nan  # a number is cut to low..high
    high: float = np.nan


def lines(predictor: Predictor) -> tuple[np.ndarray, np.ndarray]:
    """The calibrated weights on the encoded columns, (columns, outputs), and their intercepts.

    They give logits, a risk, or a number in the target's units or in those of its log.
    """
    arrays, calibration = predictor.fitted.arrays, predictor.fitted.calibration
    weights, intercepts = calibration.slope * arrays["weights"].astype(float), calibration.line(arrays["biases"])
    if isinstance(calibration, NumberCalibration):
        return calibration.spread * weights, calibration.centre + calibration.spread * intercepts
    return weights, intercepts


def _encoded(predictor: Predictor, columns: np.ndarray, cells: list[float]) -> np.ndarray:
    """(cells, columns), for some raw cells of one feature."""
    return predictor.encoding.cells(np.tile(np.array(cells, float), (len(columns), 1)), columns).T.astype(float)


def _number_terms(predictor: Predictor, columns: np.ndarray, weights: np.ndarray) -> Iterator[_Term]:
    encoding = predictor.encoding
    for column in columns:
        name, own = predictor.names[encoding.feature[column]], np.array([column])
        if encoding.level[column] == MISSING:
            known, missing = _encoded(predictor, own, [0, np.nan]) * weights[column]
            yield from (_Term("", "", known), _Term(name, formula(predictor, column), missing - known))
            continue
        centre, scale = encoding.centre[column], encoding.scale[column]
        ends = centre + scale * _encoded(predictor, own, [encoding.low[column], encoding.high[column]])[:, 0]
        low, high = (round(end, 5 - int(np.log10(scale))) + 0.0 for end in ends.tolist())  # less float32's noise
        yield _Term("", "", -weights[column] * centre / scale)
        yield _Term(name, formula(predictor, column), weights[column] / scale, scale, centre, low, high)


def _text_terms(predictor: Predictor, columns: np.ndarray, weights: np.ndarray) -> Iterator[_Term]:
    """Each category against a common one, which has no term, so that every coefficient is a contrast."""
    feature = predictor.encoding.feature[columns[0]]
    name, levels = predictor.names[feature], [*map(quoted, predictor.levels[feature]), "missing"]
    x = _encoded(predictor, columns, [*range(len(levels) - 1), np.nan, _UNSEEN])
    logits, base = x @ weights[columns], max(predictor.encoding.level[columns[0]], 0)
    yield _Term("", "", logits[base])
    named = [place for place in np.flatnonzero((x[:-1] != x[-1]).any(axis=1)) if place != base]
    for place in named:
        yield _Term(name, f"[{quoted(name)} is {levels[place]}]", logits[place] - logits[base])
    others = f"none of these, nor {levels[base]}" if named else f"not {levels[base]}"
    yield _Term(name, f"[{quoted(name)} is {others}]", logits[-1] - logits[base])


def terms(predictor: Predictor, table: Table) -> list[dict[str, Any]]:
    """The rows of the result's table. Log-odds are against the first class, or with two, against the other one."""
    weights, intercepts = lines(predictor)
    parts: list[_Term] = []  # those without a name add to the intercept
    for feature in range(len(predictor.names)):
        columns = np.flatnonzero(predictor.encoding.feature == feature)
        parts += (_text_terms if feature in predictor.levels else _number_terms)(predictor, columns, weights)
    constant = sum((part.coefficient for part in parts if not part.term), intercepts)
    parts = [_Term("", "centring" if table.time else "intercept", constant), *(part for part in parts if part.term)]
    if table.outcome is not None:
        return [part._replace(coefficient=part.coefficient[0])._asdict() for part in parts]
    classes, base = table.classes, 1 - table.positive if len(table.classes) == 2 else 0
    return [
        {"class": name, "against": classes[base]}
        | part._replace(coefficient=part.coefficient[label] - part.coefficient[base])._asdict()
        for label, name in enumerate(classes)
        if label != base
        for part in parts
    ]


def units(predictor: Predictor) -> list[str]:
    """Sentences on the terms that are not in the table's own units, such as dates."""
    return legend(predictor, np.flatnonzero(predictor.encoding.level == NUMERIC))
