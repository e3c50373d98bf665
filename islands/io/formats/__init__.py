"""One reader for each file format, and the choice among them: binary files by suffix, text by its first lines."""

from collections.abc import Callable, Collection
from pathlib import Path

from islands.errors import InputError
from islands.io.formats.arff import is_arff, read_arff
from islands.io.formats.arrays import read_hdf5, read_matlab, read_numpy
from islands.io.formats.delimited import delimited_grid
from islands.io.formats.examples import read_example
from islands.io.formats.excel import workbook_grid
from islands.io.formats.files import head_of, reading, suffix_of
from islands.io.formats.genes import is_gct, read_cls, read_gct
from islands.io.formats.geo import is_geo, read_geo, read_geo_samples
from islands.io.formats.libsvm import is_libsvm, read_libsvm
from islands.io.formats.orange import orange_table
from islands.io.formats.parquet import read_parquet
from islands.io.formats.plink import read_plink
from islands.io.grid import Grid, without_empty_rows
from islands.io.layout import table_in
from islands.io.source import Source
from islands.settings import EXAMPLE, DataSettings

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
BINARY: dict[str, Callable[[Path], Source]] = {
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
    **dict.fromkeys([".npy", ".npz"], read_numpy),
    **dict.fromkeys([".h5", ".hdf5", ".hdf", ".h5ad"], read_hdf5),
    ".mat": read_matlab,
    ".bed": read_plink,
}
UNREAD = {".pkl", ".pickle", ".joblib", ".rds", ".rda", ".rdata", ".sav", ".dta", ".sas7bdat", ".json", ".jsonl"}
UNREAD |= {".xml", ".html", ".pdf", ".docx", ".tar", ".mtx", ".soft", ".cel", ".feather"}


def read_source(path: Path, settings: DataSettings, expected: Collection[str] = ()) -> Source:
    """`expected` are column names that the caller will look for."""
    if str(path).startswith(EXAMPLE):
        return read_example(str(path).removeprefix(EXAMPLE))
    with reading(path):
        source = _read(path, settings, expected)
        if not source.names:
            raise InputError("The table has no columns of data. Export it again.")
        return source


def read_sample_sheet(path: Path, settings: DataSettings) -> Source:
    with reading(path):
        suffix = suffix_of(path)
        if suffix == ".cls":
            return read_cls(head_of(path, settings.encoding), settings.cls_order)
        if suffix not in {*WORKBOOKS, *BINARY} and is_geo(head := head_of(path, settings.encoding)):
            return read_geo_samples(head)
        return _read(path, DataSettings(encoding=settings.encoding), ())


def read_grid(path: Path, encoding: str, comments: tuple[str, ...]) -> Grid:
    """The bare cells of a workbook or a text file, less the lines that start with one of `comments`."""
    with reading(path):
        if suffix_of(path) in WORKBOOKS:
            return without_empty_rows(workbook_grid(path)[0])
        return without_empty_rows(delimited_grid(head_of(path, encoding), comments))


def _read(path: Path, settings: DataSettings, expected: Collection[str]) -> Source:
    suffix = suffix_of(path)
    if suffix in UNREAD:
        raise InputError(f"{suffix} files are not read. Export the table as CSV or Parquet.")
    if suffix == ".cls":
        raise InputError("A CLS file holds only labels. Name the table of values, and give this file with --labels.")
    if suffix in BINARY:
        return BINARY[suffix](path)
    if suffix in WORKBOOKS:
        grid, notes = workbook_grid(path, settings.sheet)
        source = _table(grid, settings, expected)
        source.notes[:0] = notes
        return source
    head = head_of(path, settings.encoding)
    if is_arff(head):
        return read_arff(head)
    if is_geo(head):
        return read_geo(head)
    if is_gct(head):
        return read_gct(head)
    if is_libsvm(head):
        return read_libsvm(head)
    if head.lines[0].lstrip().lower().startswith(("<!doctype", "<html")):
        raise InputError("This is a web page, not a table. Download the raw file.")
    return _table(delimited_grid(head), settings, expected)


def _table(grid: Grid, settings: DataSettings, expected: Collection[str]) -> Source:
    if settings.header != "auto":
        return table_in(grid, expected, settings.header)
    return orange_table(grid) or table_in(grid, expected)
