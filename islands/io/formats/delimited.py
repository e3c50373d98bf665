"""CSV and its relatives."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from islands.errors import InputError
from islands.io.formats.files import Head
from islands.io.grid import Grid, grid_of
from islands.io.limits import check_cells

SEPARATORS = "\t;|,"  # the comma is last, as it may be a decimal mark
SAMPLE_LINES = 50
SAMPLE_CHARACTERS = 200_000


def delimited_grid(head: Head, comments: tuple[str, ...] = ()) -> Grid:
    separator = _separator([line for line in head.lines if not line.startswith(("#", *comments))] or head.lines)
    if separator != " ":
        check_cells(sum(line.count(separator) + 1 for line in head.lines) / head.share)
    with head.open() as stream:
        return grid_of(numbered_rows(("" if line.startswith(comments) else line for line in stream), separator))


def numbered_rows(lines: Iterable[str], separator: str, first: int = 1) -> Iterator[tuple[int, list[str]]]:
    reader, done = _reader(lines, separator), 0
    try:
        for cells in reader:
            if reader.line_num > done + 1 and any(
                "\n" in cell and cell.count(separator) >= len(cells) for cell in cells
            ):
                raise csv.Error  # a cell has swallowed whole rows
            yield first + done, cells or [""]
            done = reader.line_num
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
    agreement = {separator: _agreement(lines, separator) for separator in SEPARATORS}
    best = max(agreement, key=agreement.__getitem__)
    return " " if agreement[best] < len(lines) / 2 < _agreement(lines, " ") else best


def _agreement(lines: list[str], separator: str) -> int:
    if not any(separator in line for line in lines):
        return 0
    try:
        widths = [len(cells) for cells in _reader(lines, separator)]
    except csv.Error:
        return 0
    counts = Counter(width for width in widths if width > 1)
    return max((count + (widths[0] == width - 1 > 1) for width, count in counts.items()), default=0)  # R's short header
