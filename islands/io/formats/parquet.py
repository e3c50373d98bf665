"""Parquet files."""

from pathlib import Path

from islands.io.formats.files import extra, open_bytes
from islands.io.frames import source_of
from islands.io.limits import check_shape
from islands.io.source import Source


def read_parquet(path: Path) -> Source:
    parquet = extra("pyarrow.parquet", "pyarrow")
    with open_bytes(path) as stream:
        file = parquet.ParquetFile(stream)
        check_shape(file.metadata.num_rows, file.metadata.num_columns)
        return source_of(file.read().to_pandas())
