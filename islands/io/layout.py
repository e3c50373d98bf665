"""Where a table's header and data are, among titles, units, remarks and totals."""

import re
from collections.abc import Collection

import numpy as np

from islands.errors import InputError
from islands.io.columns import typed
from islands.io.grid import Grid, without_empty_rows
from islands.io.identifiers import ORDERED_ROWS, is_ordered
from islands.io.numerals import Kind
from islands.io.source import Source
from islands.io.spelling import counted, listing

SAMPLE_ROWS = 200
UNNAMED = re.compile(r"column\d+")
SUMMARY = re.compile(r"(grand )?totals?:?|sums?:?|means?:?", re.IGNORECASE)


def table_in(grid: Grid, expected: Collection[str] = ()) -> Source:
    """`expected` are names that the caller will look for; they settle whether the first row is a header."""
    lines, grid = grid.lines, without_empty_rows(grid)
    if not len(grid.codes):
        raise InputError("The file holds no cells. Export the table again.")
    header, start = _find_header(grid.rows(slice(SAMPLE_ROWS)), expected)
    notes = []
    if skipped := [str(grid.lines[row]) for row in range(start) if row != header]:
        notes.append(f"Passed over as a title or units: row {listing(skipped, quoted=False)}.")
    names = [""] * grid.codes.shape[1] if header is None else grid.row(header)
    body = _without_remarks(grid.rows(slice(start, None)), names, notes)
    if not len(body.codes):
        raise InputError("The file has a header but no rows of data. Export the table again.")
    empty = np.setdiff1d(lines[(lines > grid.lines[start - (start > 0)]) & (lines < body.lines[-1])], grid.lines)
    if len(empty):
        notes.append(f"Passed over as empty: row {listing(map(str, empty), quoted=False)}.")
    used = (body.kinds != Kind.BLANK).any(axis=0)
    if header is None:
        _check_lengths(body, int(np.median(body.lengths)))
        notes.append("There is no header, so the columns are named column1, column2 and so on.")
    else:
        names = _aligned(names, int(grid.lengths[header]), body, used)
    kept = np.flatnonzero(used | np.array([bool(name) for name in names]))
    row_ids = None
    if header is not None and not names[kept[0]]:
        row_ids, kept = body.column(kept[0]).tolist(), kept[1:]
    source = typed(body.columns(kept), [names[column] or f"column{column + 1}" for column in kept.tolist()])
    source.row_ids = row_ids
    source.notes[:0] = notes
    return source


def _find_header(sample: Grid, expected: Collection[str]) -> tuple[int | None, int]:
    """The header's row, if there is one, and the first row of data."""
    table = sample.rows(slice(top := _top(sample), None))
    numeric = _numeric(table)
    if expected and all(UNNAMED.fullmatch(name) for name in expected) and len(table.codes) < 3:
        is_header = bool(set(expected) & set(table.row(0)))
    else:
        is_header = (table.kinds[0, numeric] == Kind.WORD).any() or _names_columns(table, numeric, expected)
    if not is_header:
        filled = (sample.kinds != Kind.BLANK).sum(axis=1)
        return None, int(np.argmax(filled >= min(2, filled.max())))
    heading = _heading(table, numeric)
    return top + int(np.argmax(heading)), top + len(heading)


def _top(sample: Grid) -> int:
    """The first row that spans the table, unless a plain header follows that is wider or starts a new paragraph."""
    used = sample.kinds != Kind.BLANK
    used[:, used.any(axis=0).argmax()] = True  # the cell above the row names may be blank
    widths = used.sum(axis=1)
    top = int(np.argmax(widths > widths.max() / 2))
    after_gap = np.diff(sample.lines, prepend=0) > 1
    later = np.flatnonzero(widths + after_gap > widths[top])
    for row in later[later > top][:3].tolist():
        table = sample.rows(slice(row, None))
        numeric = _numeric(table)
        recurs = _recurring(table, numeric)
        is_plain = (table.kinds[0, table.kinds[0] != Kind.BLANK] == Kind.WORD).all() and not any(recurs)
        if is_plain and ((table.kinds[0, numeric] == Kind.WORD).any() or recurs) and table.row(0) != sample.row(top):
            return row if len(table.codes) > row else top
    return top


def _numeric(table: Grid) -> np.ndarray:
    """A mask of the columns that hold mostly numbers below the first row."""
    kinds = table.kinds[1:]
    return (kinds >= Kind.NUMBER).sum(axis=0) > (kinds == Kind.WORD).sum(axis=0)


def _heading(sample: Grid, numeric: np.ndarray) -> list[int]:
    """How many different cells each heading row has. The names are more varied than group names or units."""
    kinds = sample.kinds
    variety = [len(set(sample.row(0)) - {""})]
    for row in range(1, len(kinds) - 1):
        words = (kinds[row, numeric] == Kind.WORD).sum()
        if not words or (kinds[row, numeric] >= Kind.NUMBER).any():
            break
        different = len(set(sample.row(row)) - {""})
        if (words == 1 and different <= variety[0]) or any(_recurring(sample.rows(slice(row, None)), numeric)):
            break
        variety.append(different)
    return variety


def _recurring(sample: Grid, numeric: np.ndarray) -> list[bool]:
    """For each column of categories, whether the first row's word is one of them."""
    columns = map(sample.column, np.flatnonzero(~numeric & (sample.kinds[0] == Kind.WORD))[:50])
    return [cells[0] in cells[1:] for cells in columns if len(set(cells[1:])) <= (len(cells) - 1) / 2]


def _names_columns(sample: Grid, numeric: np.ndarray, expected: Collection[str]) -> bool:
    """Whether the first row is a header, where no word above a column of numbers gives it away."""
    first = sample.row(0)
    if len(sample.codes) == 1 or any(name in expected for name in first):
        return True
    rows = [row[~np.isnan(row)] for row in sample.values[sample.codes[:3, numeric]]]
    if len(rows[0]) > 2 and (rows[0] == np.arange(len(rows[0]))).all():
        return True  # a DataFrame's 0, 1, 2
    ordered = [len(row) >= ORDERED_ROWS and is_ordered(row) for row in rows]
    if ordered[0] and not any(ordered[1:]):
        return True  # wavelengths or times
    if len(set(first) - {""}) < np.count_nonzero(first) / 2:
        return False
    recurs = _recurring(sample, numeric)
    return sum(recurs) < len(recurs) / 2 if recurs else not numeric.any()


def _without_remarks(body: Grid, names: list[str], notes: list[str]) -> Grid:
    """Without lines of free text, repeats of the header and a final row of totals."""
    if not len(body.codes):
        return body
    kinds = body.kinds
    filled = kinds != Kind.BLANK
    cells = filled.sum(axis=1)
    first = body.words.take(body.codes[:, 0])
    prose = (np.strings.find(first, " ") > 0) & ((kinds[:, 0] >= Kind.NUMBER).mean() > 0.5)
    remark = (cells == 1) & (kinds[:, 0] == Kind.WORD) & ((body.lengths == 1) | prose) & (np.median(cells) > 2)
    for row in np.flatnonzero(first == names[0]).tolist():
        remark[row] |= body.row(row) == names
    last = len(cells) - 1 - int(np.argmax(cells[::-1] > 1))
    leads = body.column(int(filled[last].argmax())).tolist()
    remark[last] |= last > 2 and bool(SUMMARY.fullmatch(leads[last])) and leads.count(leads[last]) == 1
    if not remark.any():
        return body
    lines = listing(map(str, body.lines[remark]), quoted=False)
    notes.append(f"Passed over as a remark, a repeated header or a total: row {lines}.")
    return body.rows(~remark)


def _aligned(names: list[str], length: int, body: Grid, used: np.ndarray) -> list[str]:
    """The header's names, each above its column."""
    if len(used) > length and used[length] and (body.lengths == length + 1).all():
        return ["", *names[:-1]]  # R writes no cell above the row names
    named = max(column for column, name in enumerate(names) if name) + 1
    _check_lengths(body, length, named)
    return [names[0].removeprefix("# "), *names[1:]]


def _check_lengths(body: Grid, length: int, least: int | None = None) -> None:
    wrong = (body.lengths < (least or length)) | (body.kinds[:, length:] != Kind.BLANK).any(axis=1)
    if wrong.any():
        row = wrong.argmax()
        raise InputError(
            f"Line {body.lines[row]} has {counted(body.lengths[row], 'cell')} where the table has {length} columns. "
            "Complete the line if it was cut short, and put quotes around any cell that holds the separator."
        )
