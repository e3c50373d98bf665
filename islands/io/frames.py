"""A frame, an array or a sparse matrix as a Source."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from islands.errors import InputError
from islands.io.columns import typed
from islands.io.grid import grid_of
from islands.io.limits import check_shape
from islands.io.source import Source, from_matrix, kept_type
from islands.io.spelling import spell_all


def as_pandas(data: Any) -> Any:
    """A polars or Arrow frame as a pandas one, with its names and types. Anything else is returned as it is."""
    libraries = {kind.__module__.partition(".")[0] for kind in type(data).__mro__}
    if "pyarrow" in libraries and hasattr(data, "column_names"):
        return data.to_pandas(date_as_object=False)
    if "polars" in libraries and hasattr(data, "lazy"):
        # Column by column, since polars' own to_pandas needs pyarrow.
        return pd.DataFrame({column.name: _polars_cells(column) for column in data.lazy().collect()})
    return data


def _polars_cells(column: Any) -> Any:
    kind = type(column.dtype).__name__
    if kind in ("Categorical", "Enum"):
        return pd.Categorical(column.to_list())
    if kind == "Boolean" and column.null_count():
        return pd.array(column.to_list(), "boolean")
    return column.to_list() if column.dtype.is_nested() else column.to_numpy()


def check_row_order(X: Any, **others: Any) -> None:
    """Rows are paired by position, which would mislabel them if the indexes pair them otherwise."""
    for name, other in others.items():
        if not isinstance(X, pd.DataFrame) or not isinstance(other, pd.Series | pd.DataFrame):
            continue
        ours, theirs = X.index.to_flat_index(), other.index.to_flat_index()
        if len(ours) == len(theirs) and not ours.equals(theirs) and ours.isin(theirs).all() and theirs.isin(ours).all():
            raise InputError(
                f"X and {name} have the same index in different orders. Pass {name}.loc[X.index] to pair the rows "
                f"by index, or {name}.to_numpy() to pair them by position."
            )


def source_of(data: Any) -> Source:
    if isinstance(data := as_pandas(data), pd.DataFrame):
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
        for level, name in enumerate(frame.index.names):
            if name is not None and str(name) not in source.names:
                source.traits[str(name)] = spell_all(frame.index.get_level_values(level))
    return source


def _from_columns(frame: pd.DataFrame, names: list[str], dtypes: list[Any]) -> Source:
    spelt: dict[int, np.ndarray] = {}  # the columns that are not numbers, which are asked for several times

    def spelling(column: int) -> np.ndarray:
        return spelt[column] if column in spelt else spell_all(frame.iloc[:, column].tolist())

    is_number = np.array([dtype.kind in "biuf" for dtype in dtypes], dtype=bool)
    others = np.flatnonzero(~is_number).tolist()
    if not others or frame.empty:
        if len(set(dtypes)) == 1 and isinstance(dtypes[0], np.dtype) and not others:
            return Source(frame.to_numpy(kept_type(dtypes[0])), names, spelling=spelling)
        return Source(frame.to_numpy(np.float64, na_value=np.nan), names, spelling=spelling)
    source = Source(np.empty(frame.shape), names, spelling=spelling)
    source.numbers[:, is_number] = frame.iloc[:, is_number].to_numpy(np.float64, na_value=np.nan)
    spelt |= {column: spelling(column) for column in others}
    rows = zip(*spelt.values(), strict=True)
    written = typed(grid_of(enumerate(rows, 1)), [source.names[column] for column in others])
    source.numbers[:, others] = written.numbers
    declared = {column for column in others if isinstance(dtypes[column], pd.CategoricalDtype)}
    source.text = declared | {others[column] for column in written.text}
    source.doubts = {others[column]: doubt for column, doubt in written.doubts.items()}
    source.units = written.units
    source.notes += written.notes
    return source
