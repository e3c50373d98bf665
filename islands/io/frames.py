"""A DataFrame, an array or a sparse matrix as a Source."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from islands.errors import InputError
from islands.io.columns import typed
from islands.io.grid import grid_of
from islands.io.limits import check_shape
from islands.io.source import Source, from_matrix
from islands.io.spelling import spell_all


def source_of(data: Any) -> Source:
    if isinstance(data, pd.DataFrame):
        return _from_frame(data)
    if sparse.issparse(data):
        return from_matrix(data)
    array = np.asarray(data)
    if array.dtype.names:
        return _from_frame(pd.DataFrame(array))
    if array.ndim == 2 and array.dtype.kind in "OSU":
        return _from_frame(pd.DataFrame(array).add_prefix("x"))
    return from_matrix(array)


def _from_frame(frame: pd.DataFrame) -> Source:
    if frame.columns.empty:
        raise InputError("The DataFrame has no columns. Give one with a column for each feature.")
    dtypes = frame.dtypes.tolist()
    names = [str(name) for name in frame.columns.tolist()]
    kinds = set(dtypes)
    if all(isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype in kinds):
        source = from_matrix(frame.sparse.to_coo(), names)
    else:
        check_shape(*frame.shape)
        source = _from_columns(frame, names, dtypes)
    if not frame.index.equals(pd.RangeIndex(len(frame))):
        source.row_ids = spell_all(frame.index).tolist()
    return source


def _from_columns(frame: pd.DataFrame, names: list[str], dtypes: list[Any]) -> Source:
    def spelling(column: int) -> np.ndarray:
        return spell_all(frame.iloc[:, column].tolist())

    is_number = np.array([dtype.kind in "biuf" for dtype in dtypes], dtype=bool)
    others = np.flatnonzero(~is_number).tolist()
    if not others or frame.empty:
        dtype = np.float32 if set(dtypes) == {np.dtype(np.float32)} else np.float64
        return Source(frame.to_numpy(dtype, na_value=np.nan), names, spelling=spelling)
    source = Source(np.empty(frame.shape), names, spelling=spelling)
    source.numbers[:, is_number] = frame.iloc[:, is_number].to_numpy(np.float64, na_value=np.nan)
    rows = zip(*map(spelling, others), strict=True)
    written = typed(grid_of(enumerate(rows, 1)), [source.names[column] for column in others])
    source.numbers[:, others] = written.numbers
    declared = {column for column in others if isinstance(dtypes[column], pd.CategoricalDtype)}
    source.text = declared | {others[column] for column in written.text}
    source.doubts = {others[column]: doubt for column, doubt in written.doubts.items()}
    source.notes += written.notes
    return source
