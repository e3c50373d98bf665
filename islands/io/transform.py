"""Log scales for expression data. Each row is transformed on its own, so nothing leaks between folds."""

import numpy as np

from islands.errors import InputError
from islands.io.identifiers import named_like_ids
from islands.io.source import Source, matching, stored
from islands.io.spelling import counted
from islands.io.table import Matrix
from islands.settings import DataSettings


def measured_columns(source: Source, settings: DataSettings, target: str) -> np.ndarray:
    """A mask of the columns that a transform applies to. It rests on names, so one new row gives the same mask."""
    measured = np.ones(len(source.names), bool)
    apart = source.columns_named(*(source.find(name) for name in (target, settings.groups) if name))
    for pattern in settings.drop + settings.categorical:
        apart |= matching(pattern, source.names)
    measured[[*apart, *source.text, *named_like_ids(source.names)]] = False
    return measured


def finite_and_transformed(source: Source, settings: DataSettings, target: str) -> tuple[Matrix, list[str]]:
    """A copy of the source's numbers, with infinite cells missing and the job's transform applied."""
    numbers, notes = source.numbers.copy(), []
    cells = stored(numbers)
    if (infinite := np.isinf(cells)).any():
        cells[infinite] = np.nan
        notes.append(f"Read {counted(int(infinite.sum()), 'infinite cell')} as missing.")
    if settings.transform is None:
        return numbers, notes
    measured = measured_columns(source, settings, target)
    where = measured if isinstance(numbers, np.ndarray) else np.repeat(measured, np.diff(numbers.indptr))
    if negative := int(((cells < 0) & where).sum()):
        if settings.transform == "log-cpm":
            raise InputError(
                f"data.transform: log-cpm needs counts, but the table has {counted(negative, 'negative cell')}. "
                "It may be on a log scale already; if so, remove the setting."
            )
        np.maximum(cells, 0, out=cells, where=where)
        notes.append(f"Raised {counted(negative, 'negative cell')} to 0 before taking logarithms.")
    if settings.transform == "log-cpm":
        counts = np.where(where & ~np.isnan(cells), cells, 0)
        if isinstance(numbers, np.ndarray):
            totals = counts.sum(axis=1, keepdims=True, dtype=np.float64)
        else:
            totals = np.bincount(numbers.indices, counts, source.rows)[numbers.indices]
        np.divide(cells, totals / 1e6, out=cells, where=where & (totals > 0))
    np.log2(cells + 1, out=cells, where=where)
    return numbers, notes
