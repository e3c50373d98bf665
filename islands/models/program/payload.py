"""A program as it travels with a subset. Its inputs are numbered as the subset's own columns."""

import numpy as np

from islands.models.program.code import FIELDS


def encode(program: np.ndarray) -> tuple[int, ...]:
    return (program.shape[1], *program.ravel().tolist())


def decode(payload: tuple[int, ...]) -> np.ndarray:
    return np.array(payload[1:], np.int32).reshape(-1, payload[0], FIELDS)
