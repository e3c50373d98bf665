"""Rows of text cells, with the value and the kind of each. The text is held in Arrow arrays, not as Python objects."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from islands.io.limits import check_shape
from islands.io.numerals import Kind, read_words
from islands.io.source import as_slice

BLOCK_CELLS = 100_000  # small enough to stay in the processor's cache

NumberedRows = Iterable[tuple[int, Sequence[str]]]


class Block(NamedTuple):
    """Some adjacent rows."""

    cells: pa.Array  # row after row, or column after column
    lines: np.ndarray  # where the user finds each row
    lengths: np.ndarray  # how many cells each row has
    is_by_column: bool = False  # then the rows are equally long


@dataclass(frozen=True)
class Grid:
    """Short rows are filled with blanks."""

    values: np.ndarray  # (rows, columns), NaN where a cell is not a number
    kinds: np.ndarray  # (rows, columns)
    lines: np.ndarray  # (rows,), where the user finds each row
    lengths: np.ndarray  # (rows,), how many cells each row came with
    # The cell in row r and column c is text[starts[r] + steps[r] * fields[c]], if fields[c] < lengths[r].
    text: pa.ChunkedArray
    starts: np.ndarray
    steps: np.ndarray
    fields: np.ndarray

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def width(self) -> int:
        return len(self.fields)

    def rows(self, which: slice | np.ndarray) -> Grid:
        """`which` is a slice, a mask or ascending numbers, here and in `columns`."""
        which, parts = as_slice(which), ("values", "kinds", "lines", "lengths", "starts", "steps")
        return replace(self, **{part: getattr(self, part)[which] for part in parts})

    def columns(self, which: slice | np.ndarray) -> Grid:
        which = as_slice(which)
        return replace(self, values=self.values[:, which], kinds=self.kinds[:, which], fields=self.fields[which])

    def row(self, index: int) -> list[str]:
        return self._words(self.starts[index], self.steps[index], self.lengths[index], self.fields).tolist()

    def column(self, index: int) -> np.ndarray:
        return self._words(self.starts, self.steps, self.lengths, self.fields[index])

    def _words(self, starts: np.ndarray, steps: np.ndarray, lengths: np.ndarray, fields: np.ndarray) -> np.ndarray:
        is_there = fields < lengths
        cells = np.full(len(is_there), "", object)
        if len(places := (starts + steps * fields)[is_there]):
            codes, words = _distinct(_taken(self.text, places))
            cells[is_there] = np.array(words, object)[codes]
        return cells

    def matching(self, pattern: str) -> np.ndarray:
        """A mask of the cells that, once stripped, are all of this regular expression."""
        found = pc.match_substring_regex(self.text, rf"^[\s\pZ]*(?:{pattern})[\s\pZ]*$").to_numpy()
        is_there = self.fields < self.lengths[:, None]
        return found[(self.starts[:, None] + self.steps[:, None] * self.fields) * is_there] & is_there


def _taken(text: pa.ChunkedArray, places: np.ndarray) -> pa.Array:
    """The cells at ascending places. Arrow's own `take` would first join all the chunks."""
    parts, first = [], 0
    for chunk in text.iterchunks():
        start, stop = places.searchsorted([first, first + len(chunk)])
        parts += [chunk.take(places[start:stop] - first)] if stop > start else []
        first += len(chunk)
    return pa.concat_arrays(parts)


def _distinct(cells: pa.Array) -> tuple[np.ndarray, list[str]]:
    """Each cell's index into the different words, and those words, stripped."""
    coded = cells.dictionary_encode()
    return coded.indices.to_numpy(), list(map(str.strip, coded.dictionary.to_numpy(zero_copy_only=False)))


def _read(cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """`read_words`, with each different word read once."""
    codes, words = _distinct(cells)
    values, kinds = read_words(words)
    return values[codes], kinds[codes]


def _end_in_digits(cells: pa.Array) -> np.ndarray:
    _, offsets, characters = cells.buffers()
    ends = np.frombuffer(offsets, np.int32)[cells.offset : cells.offset + len(cells) + 1]
    if ends[0] == ends[-1]:
        return np.zeros(len(cells), bool)
    last = np.frombuffer(characters, np.uint8).take(ends[1:] - 1)
    return (last >= ord("0")) & (last <= ord("9")) & (ends[1:] > ends[:-1])


def _read_column(cells: pa.Array) -> tuple[np.ndarray, np.ndarray | int]:
    """As `_read`, but several times as fast for plain numbers. Arrow reads those just as Python does."""
    is_plain = _end_in_digits(cells)
    plain = cells if is_plain.all() else cells.filter(is_plain)
    try:
        plain[:8].cast(pa.float64())  # a cast that fails is slow, for it goes on to the end
        numbers = plain.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return _read(cells)
    if plain is cells:
        return numbers, Kind.NUMBER
    values, kinds = np.empty(len(cells)), np.full(len(cells), Kind.NUMBER, np.uint8)
    values[is_plain] = numbers
    values[~is_plain], kinds[~is_plain] = _read(cells.filter(~is_plain))
    return values, kinds


def blocks_of(rows: NumberedRows) -> Iterator[Block]:
    rows = iter(rows)
    while True:
        block, size = [], 0
        for row in rows:
            block.append(row)
            if (size := size + len(row[1]) + 1) >= BLOCK_CELLS:
                break
        if not block:
            return
        lines, cells = zip(*block, strict=True)
        text = pa.array(list(chain.from_iterable(cells)), pa.string())
        yield Block(text, np.array(lines), np.array(list(map(len, cells))))


def grid_of(rows: NumberedRows) -> Grid:
    return grid_from(blocks_of(rows))


def grid_from(stream: Iterable[Block]) -> Grid:
    blocks, height, width = [], 0, 0
    for block in stream:
        blocks.append(block)
        height, width = height + len(block.lines), max(width, int(block.lengths.max()))
        check_shape(height, width)
    values, kinds = np.empty((height, width), order="F"), np.zeros((height, width), np.uint8, order="F")
    lines, lengths, starts, steps = np.ones((4, height), np.int64)
    top = first = 0
    for block in blocks:
        count = len(block.lines)
        own = slice(top, top + count)
        lines[own], lengths[own] = block.lines, block.lengths
        values[own, block.lengths.min() :] = np.nan
        if block.is_by_column:
            starts[own], steps[own] = first + np.arange(count), count
            for column in range(block.lengths[0]):
                values[own, column], kinds[own, column] = _read_column(block.cells.slice(column * count, count))
        else:
            starts[own] = first + np.cumsum(block.lengths) - block.lengths
            is_there = np.arange(width) < block.lengths[:, None]
            values[own][is_there], kinds[own][is_there] = _read(block.cells)
        top, first = top + count, first + len(block.cells)
    text = pa.chunked_array([block.cells for block in blocks], pa.string())
    return Grid(values, kinds, lines, lengths, text, starts, steps, np.arange(width))


def without_empty_rows(grid: Grid) -> Grid:
    filled = grid.kinds.max(axis=1, initial=0) > Kind.BLANK
    return grid if filled.all() else grid.rows(filled)
