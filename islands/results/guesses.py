"""Guesses and outcomes as named columns, alike for held-out rows and for new ones."""

import numpy as np

from islands.io.table import Table
from islands.targets.target import Guess


def survival_column(time: float) -> str:
    return f"survival_{time:.10g}"


def guess_columns(task: str, guess: Guess, times: np.ndarray) -> dict[str, np.ndarray]:
    """`times` are those of a survival guess. The probabilities of classes stay one array, (rows, classes)."""
    if task == "classification":
        return {"prediction": guess[0], "probability": guess[1]}
    if task == "regression":
        return {"prediction": guess[0], "low": guess[1][:, 0], "high": guess[1][:, 1]}
    return {"risk": guess[0]} | dict(zip(map(survival_column, times), guess[1].T, strict=True))


def outcome_columns(table: Table, rows: np.ndarray) -> dict[str, np.ndarray]:
    weights = {} if table.weights is None else {"weight": table.weights[rows]}
    if table.outcome is None:
        return {"label": table.labels[rows]} | weights
    if table.task == "regression":
        return {"observed": table.outcome[rows]} | weights
    return {"time": table.outcome[rows], "event": table.labels[rows]} | weights
