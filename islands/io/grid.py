"""Rows of text cells, held compactly: each distinct word of a block of rows is stored and parsed once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd

from islands.io.limits import check_shape
from islands.io.numerals import Kind, read_words

BLOCK_CELLS = 100_000  # small enough to stay in the processor's cache

NumberedRows = Iterable[tuple[int, Sequence[str]]]


@dataclass(frozen=True)
class Grid:
    codes: np.ndarray  # (rows, columns), indices into words; short rows are filled with blanks
    lines: np.ndarray  # (rows,), where the user finds each row
    lengths: np.ndarray  # (rows,), how many cells each row came with
    words: np.ndarray  # index it with take: NumPy 2.0 corrupts strings that brackets index with int32
    values: np.ndarray  # of each word
    word_kinds: np.ndarray

    @property
    def kinds(self) -> np.ndarray:
        return self.word_kinds[self.codes]

    def row(self, index: int) -> list[str]:
        return self.words.take(self.codes[index]).tolist()

    def column(self, index: int) -> np.ndarray:
        places, codes = pd.factorize(self.codes[:, index])
        return self.words.take(codes).astype(object)[places]

    def rows(self, which: slice | np.ndarray) -> "Grid":
        return replace(self, codes=self.codes[which], lines=self.lines[which], lengths=self.lengths[which])

    def columns(self, which: slice | np.ndarray) -> "Grid":
        return replace(self, codes=self.codes[:, which])


def grid_of(rows: NumberedRows) -> Grid:
    lines: list[int] = []
    lengths: list[int] = []
    codes = [np.empty(0, np.int32)]
    lexicons = [_lexicon([""])]
    known, width = 1, 0
    for block in _blocks(rows):
        lines += [line for line, _ in block]
        lengths += (block_lengths := [len(cells) for _, cells in block])
        width = max(width, *block_lengths)
        check_shape(len(lines), width)
        block_codes, words = pd.factorize(np.fromiter(chain.from_iterable(cells for _, cells in block), object))
        codes.append(block_codes.astype(np.int32) + np.int32(known))
        lexicons.append(_lexicon(list(map(str.strip, words))))
        known += len(words)
    sizes = np.array(lengths, dtype=np.intp)
    padded = np.zeros((len(lines), width), np.int32)
    padded[np.arange(width) < sizes[:, None]] = np.concatenate(codes)
    return Grid(padded, np.array(lines), sizes, *map(np.concatenate, zip(*lexicons, strict=True)))


def _lexicon(words: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return np.array(words, dtype=np.dtypes.StringDType()), *read_words(words)


def _blocks(rows: NumberedRows) -> Iterator[list[tuple[int, Sequence[str]]]]:
    block, cells = [], 0
    for row in rows:
        block.append(row)
        cells += len(row[1]) + 1
        if cells >= BLOCK_CELLS:
            yield block
            block, cells = [], 0
    if block:
        yield block


def without_empty_rows(grid: Grid) -> Grid:
    filled = (grid.kinds != Kind.BLANK).any(axis=1)
    return grid if filled.all() else grid.rows(filled)
