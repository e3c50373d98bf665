"""Parquet files."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from islands.io.formats.files import open_bytes
from islands.io.frames import source_of
from islands.io.limits import check_shape
from islands.io.source import Source

BATCH_COLUMNS = 2000  # Arrow takes about 10 kB for each column that it reads at once, however short


def read_parquet(path: Path) -> Source:
    from pyarrow.parquet import ParquetFile

    with open_bytes(path) as stream:
        file = ParquetFile(stream)
        check_shape(file.metadata.num_rows, file.metadata.num_columns)
        frame = _in_batches(file) if file.metadata.num_columns > BATCH_COLUMNS else file.read().to_pandas()
    del file  # its description of a wide table is as large as the cells
    return source_of(frame)


def _in_batches(file: Any) -> pd.DataFrame:
    """Only the index and the columns that are not plain numbers need what pandas has noted in the file."""
    schema = file.schema_arrow
    names, index = schema.names, (schema.pandas_metadata or {}).get("index_columns", [])
    if len(set(names)) < len(names):  # columns are asked for by name
        return file.read().to_pandas()
    kinds = {name: kind for name, kind in zip(names, schema.types, strict=True) if name not in index}
    is_plain = np.array([pa.types.is_floating(kind) or pa.types.is_integer(kind) for kind in kinds.values()])
    is_plain[-1], names = False, np.array(list(kinds), object)
    parts = [file.read(names[~is_plain].tolist(), use_pandas_metadata=True).to_pandas()]
    for batch in np.array_split(names[is_plain], len(names) // BATCH_COLUMNS + 1):
        table = file.read(batch.tolist(), use_threads=False).replace_schema_metadata()
        parts += [table.to_pandas(use_threads=False).set_axis(parts[0].index)] if len(batch) else []
    frame = pd.concat(parts, axis=1).iloc[:, np.argsort(np.argsort(is_plain, kind="stable"))]
    return frame.set_axis(names, axis=1)
