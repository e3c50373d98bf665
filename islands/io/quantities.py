"""Numbers that describe a row and are no feature: an outcome, a follow-up time, a weight."""

import numpy as np

from islands.errors import InputError
from islands.io.meaning import interpreted
from islands.io.numerals import Kind, read_words, without_unit
from islands.io.reading import Reading
from islands.io.reshaping import column_alone, row_named
from islands.io.source import Source, dense
from islands.io.spelling import folded, spell
from islands.settings import DataSettings


def numbers_in(column: Source, key: str, settings: DataSettings) -> tuple[np.ndarray, Reading, list[str]]:
    """A source of one column, read as a feature would be: its numbers with NaN for the missing, and notes.

    A 0 in data.missing is meant for features. As an outcome or a time it is an ordinary value.
    """
    own = {"missing": [word for word in settings.missing if folded(word) != "0"], "missingness": False}
    column, reading = interpreted(column, settings.model_copy(update=own | {"transform": None}), "", set(), set())
    numbers = dense(column.numbers)[:, 0].astype(float)
    if column.text or column.doubts:
        cells = column.spelt(0)
        numbers, kinds = read_words(cells.tolist())
        if (wrong := np.isin(kinds, [Kind.WORD, Kind.EITHER_COMMA])).any():
            words = cells[kinds == Kind.WORD]
            if column.doubts and (not len(words) or reading.kinds or without_unit(cells)):
                raise InputError(column.doubts[0])
            raise InputError(
                f"{key}: {column.names[0]!r} must hold numbers, but it has {[*words, *cells[wrong]][0]!r}. "
                "Correct or empty such cells, or name another column."
            )
    return np.where(np.isinf(numbers), np.nan, numbers), reading, column.notes


def outcome_in(source: Source, name: str, settings: DataSettings) -> tuple[np.ndarray, list[str]]:
    numbers, _, notes = numbers_in(column_alone(source, name), "data.target", settings)
    return numbers, notes


def times_in(source: Source, time: str, settings: DataSettings) -> tuple[np.ndarray, list[str]]:
    times, reading, notes = numbers_in(column_alone(source, time), "data.time", settings)
    if reading.dates:
        raise InputError(f"data.time: {time!r} holds dates. Give each row's time from its start, such as in days.")
    if (negative := times < 0).any():
        raise InputError(
            f"Follow-up times cannot be negative, but {time!r} has {spell(times[negative][0])} in "
            f"{row_named(source, negative)}. Correct or empty such cells."
        )
    return times, notes


def quarters(numbers: np.ndarray) -> np.ndarray:
    """Each row's quarter, by the middle of its ties, numbered from 0 without gaps. Two values give two of them."""
    _, places, counts = np.unique(numbers, return_inverse=True, return_counts=True)
    middles = np.cumsum(counts) - counts / 2
    return np.unique(4 * middles // len(numbers), return_inverse=True)[1][places]
