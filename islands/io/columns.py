"""Which columns of a grid are numbers and which are text."""

import numpy as np

from islands.io.grid import Grid, grid_of
from islands.io.numerals import EITHER_POINT, Kind, without_unit
from islands.io.source import Source
from islands.io.spelling import MISSING, listing

NUMBERS_PER_STRAY = 10  # with this many different numbers for each different word, the words are slips


def typed(grid: Grid, names: list[str]) -> Source:
    """The source takes over the grid's values."""
    kinds = grid.kinds
    source = Source(grid.values, names, spelling=grid.column)
    if (kinds > Kind.NUMBER).any():
        _settle_thousands(grid, source)
    mixed = []
    for column in np.flatnonzero((kinds == Kind.WORD).any(axis=0)).tolist():
        name, cells = source.names[column], grid.column(column)
        is_word, is_number = kinds[:, column] == Kind.WORD, kinds[:, column] >= Kind.NUMBER
        if (bare := without_unit(cells)) and not (inner := typed(_single_column(grid, bare[0]), [name])).text:
            source.numbers[:, column] = inner.numbers[:, 0]
            if inner.doubts:
                source.doubts[column] = inner.doubts[0]
            source.units[name] = bare[1]
            continue
        if is_number.sum() > is_word.sum():
            if len(set(cells[is_number])) >= NUMBERS_PER_STRAY * len(set(cells[is_word])):
                source.doubts[column] = (
                    f"Column {name!r} holds numbers, but {_cell(grid, is_word, column)}. Correct or empty such cells, "
                    "or list the column in data.categorical or data.drop."
                )
                continue
            mixed.append(name)
        source.text.add(column)
        source.doubts.pop(column, None)
    source.text |= _only_gaps(grid, kinds)
    if source.units:
        source.notes.append(f"Read as numbers, without their unit: {listing(source.units)}.")
    if mixed:
        source.notes.append(f"Read as categories, because there are words among the numbers: {listing(mixed)}.")
    return source


def _only_gaps(grid: Grid, kinds: np.ndarray) -> set[int]:
    """The columns where words such as None and Unknown stand among no numbers, and so are categories."""
    columns = np.flatnonzero(kinds.max(axis=0, initial=0) == Kind.GAP).tolist()
    return {column for column in columns if not MISSING.issuperset(grid.column(column))}


def _single_column(grid: Grid, cells: list[str]) -> Grid:
    return grid_of((line, [cell]) for line, cell in zip(grid.lines, cells, strict=True))


def _cell(grid: Grid, among: np.ndarray, column: int) -> str:
    row = int(among.argmax())
    return f"row {grid.lines[row]} has {grid.row(row)[column]!r}"


def _settle_thousands(grid: Grid, source: Source) -> None:
    """Read 1,234 and 1.234 by the decimal mark that their column shows, or else by the one that the table shows."""
    kinds = grid.kinds
    has_point = (kinds == Kind.NUMBER) & grid.matching(r".*\..*")
    like_comma, like_point = kinds == Kind.EITHER_COMMA, has_point & grid.matching(EITHER_POINT.pattern)
    numeric = (kinds >= Kind.NUMBER).sum(axis=0) > (kinds == Kind.WORD).sum(axis=0)
    shows_point = (has_point & ~like_point).any(axis=0) & numeric
    shows_comma = (kinds == Kind.DECIMAL_COMMA).any(axis=0) & numeric
    silent = ~shows_point & ~shows_comma
    point = shows_point | (silent & shows_point.any())
    comma = shows_comma | (silent & shows_comma.any())
    thousands = (like_comma & (point & ~comma)) | (like_point & (comma & ~point))
    source.numbers[thousands] = np.round(source.numbers[thousands] * 1000)
    unsettled = (like_comma & (point == comma)) | (like_point & shows_point & shows_comma)
    for column in np.flatnonzero(unsettled.any(axis=0)).tolist():
        source.doubts[column] = (
            f"In column {source.names[column]!r}, {_cell(grid, unsettled[:, column], column)}, which may have "
            "three decimals or a thousands separator. Save the numbers with a decimal point and no separator."
        )
