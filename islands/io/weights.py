"""Row weights. A row of weight 0 is gone before anything else is decided about the table."""

from typing import Any

import numpy as np

from islands.errors import InputError
from islands.io.quantities import numbers_in
from islands.io.reshaping import column_alone, of_rows, row_named
from islands.io.source import Source
from islands.io.spelling import counted, spell
from islands.settings import DataSettings


def weights_in(source: Source, settings: DataSettings) -> np.ndarray | None:
    if settings.weights is None:
        return None
    column = column_alone(source, source.require(settings.weights, "data.weights"))
    return numbers_in(column, "data.weights", settings.model_copy(update={"missing_codes": False}))[0]


def weights_of(given: Any) -> np.ndarray:
    try:
        weights = np.array(given, float)
    except TypeError, ValueError:
        raise InputError("The weights must be numbers, one for each row.") from None
    if weights.ndim != 1:
        raise InputError(f"The weights must be one number for each row, but their shape is {weights.shape}.")
    return weights


def without_weightless(source: Source, weights: np.ndarray | None) -> tuple[Source, np.ndarray | None]:
    if weights is None:
        return source, None
    if (negative := weights < 0).any():
        raise InputError(
            f"Weights cannot be negative, but {row_named(source, negative)} has {spell(weights[negative][0])}. "
            "Correct it, or give the row a weight of 0 to leave it out."
        )
    if not (weights > 0).any():
        raise InputError("The weights are all zero or missing, so no row is left. Give some rows a weight above 0.")
    if (kept := weights != 0).all():
        return source, weights
    source = of_rows(source, kept)
    source.notes.append(f"Left out {counted(int((~kept).sum()), 'row')} of weight 0.")
    return source, weights[kept]


def check_present(source: Source, weights: np.ndarray, rows: np.ndarray) -> None:
    """Only the `rows` with an outcome need a weight: a sample that the sheet lacks has neither."""
    if (absent := rows & ~np.isfinite(weights)).any():
        raise InputError(
            f"The weight is missing or infinite in {counted(int(absent.sum()), 'row')}, first in "
            f"{row_named(source, absent)}. Give each row a weight, or 0 to leave it out."
        )
