"""CSV and its relatives."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from islands.errors import InputError
from islands.io.formats.files import Head
from islands.io.grid import Block, Grid, blocks_of, grid_from, grid_of
from islands.io.limits import check_cells

SEPARATORS = "\t;|,"  # the comma is last, as it may be a decimal mark
SAMPLE_LINES = 50
SAMPLE_CHARACTERS = 200_000
TOP_LINES, TOP_CHARACTERS = 4, 50_000  # where a header is likely to be
BLOCK_LINES = 1000  # Arrow has a cost for each column of a block
BLOCK_CHARACTERS = (1 << 22, 1 << 27)  # the least and the most


def delimited_grid(head: Head, comments: tuple[str, ...] = ()) -> Grid:
    separator = _separator([line for line in head.lines if not line.startswith(("#", *comments))] or head.lines)
    if separator != " ":
        check_cells(sum(line.count(separator) + 1 for line in head.lines) / head.share)
    with head.open() as stream:
        if separator != " " and not comments:
            return grid_from(delimited_blocks(stream, separator))
        return grid_of(numbered_rows(("" if line.startswith(comments) else line for line in stream), separator))


def delimited_blocks(stream: IO[str], separator: str, first: int = 1) -> Iterator[Block]:
    """`first` is the number of the stream's next line. Python splits the top of the file, and what Arrow cannot."""

    def further_lines() -> Iterator[str]:
        """For a last row that goes on within quotation marks."""
        nonlocal first
        for line in stream:
            first += 1
            yield line

    top = [*islice(stream, TOP_LINES), *stream.readlines(TOP_CHARACTERS)]
    text, is_top = "".join(top), True
    size = np.clip(BLOCK_LINES * len(text) // max(len(top), 1), *BLOCK_CHARACTERS)
    while text:
        if not is_top and (block := _regular_block(text, separator, first)):
            first += len(block.lines)
            yield block
        else:
            lines = io.StringIO(text).readlines()
            yield from blocks_of(numbered_rows(chain(lines, further_lines()), separator, first, len(lines)))
            first += len(lines)
        text, is_top = stream.read(size) + stream.readline(), False


def _regular_block(text: str, separator: str, first: int) -> Block | None:
    """Split by Arrow, which is many times as fast. None unless each line is one row, and all rows are equally long."""
    if '"' in text and ' "' in text and re.search(f'(?m)(^|[{separator}]) +"', text):  # Arrow would keep these marks
        return None
    raw = text.encode()
    rows = np.count_nonzero(np.frombuffer(raw, np.uint8) == ord("\n")) + (not text.endswith("\n"))
    try:
        names = list(map(str, range(len(next(_reader([text.partition("\n")[0]], separator))))))
        table = arrow_csv.read_csv(
            pa.py_buffer(raw),
            arrow_csv.ReadOptions(column_names=names, block_size=len(raw) + 1, use_threads=False),
            arrow_csv.ParseOptions(delimiter=separator),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid, csv.Error:
        return None
    if len(table) != rows or "\n" in table.column(len(names) - 1)[-1].as_py():
        return None
    cells = pa.concat_arrays([chunk for column in table.columns for chunk in column.chunks])
    cells = pc.ascii_trim_whitespace(cells) if " " in text else cells
    return Block(cells, first + np.arange(rows), np.full(rows, len(names)), is_by_column=True)


def numbered_rows(
    lines: Iterable[str], separator: str, first: int = 1, enough: float = math.inf
) -> Iterator[tuple[int, list[str]]]:
    """The rows that begin in the first `enough` lines."""
    reader, done = _reader(lines, separator), 0
    try:
        for cells in reader:
            if reader.line_num > done + 1 and any(
                "\n" in cell and cell.count(separator) >= len(cells) for cell in cells
            ):
                raise csv.Error  # a cell has swallowed whole rows
            yield first + done, cells or [""]
            if (done := reader.line_num) >= enough:
                return
    except csv.Error:
        raise InputError(
            f"Line {first + done} opens a quotation mark that is not closed. Close or remove it."
        ) from None


def _reader(lines: Iterable[str], separator: str) -> Any:
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator(lines: list[str]) -> str:
    """The one that splits the most lines into the same number of cells."""
    lines = lines[: max(3, min(SAMPLE_LINES, SAMPLE_CHARACTERS * len(lines) // (1 + sum(map(len, lines)))))]
    if _are_decimals(lines):
        return ";"
    agreement = {separator: _agreement(lines, separator) for separator in SEPARATORS}
    best = max(agreement, key=agreement.__getitem__)
    return " " if agreement[best] < len(lines) / 2 < _agreement(lines, " ") else best


def _are_decimals(lines: list[str]) -> bool:
    """Whether one name heads numbers with decimal commas, and not R's row numbers beside labels."""
    if "," in lines[0] or not all(re.fullmatch(r'(-?\d+(,\d+)?|NA|"")?\s*', line) for line in lines[1:]):
        return False
    parts = [line.strip().split(",") for line in lines[1:] if "," in line]
    wholes = [int(whole) for whole, _ in parts]
    return wholes != sorted(set(wholes))


def _agreement(lines: list[str], separator: str) -> int:
    if not any(separator in line for line in lines):
        return 0
    try:
        widths = [len(cells) for cells in _reader(lines, separator)]
    except csv.Error:
        return 0
    counts = Counter(width for width in widths if width > 1)
    return max((count + (widths[0] == width - 1 > 1) for width, count in counts.items()), default=0)  # R's short header
