"""Where a table's header and data are, among titles, units, remarks and totals."""

import re
from collections.abc import Collection

import numpy as np

from islands.errors import InputError
from islands.io.columns import typed
from islands.io.grid import Grid, without_empty_rows
from islands.io.headers import heads_groups, numbers_samples, stacked_names
from islands.io.identifiers import ORDERED_ROWS, is_ordered
from islands.io.numerals import Kind, read_words
from islands.io.source import Source, distinct
from islands.io.spelling import counted, listing

SAMPLE_ROWS = 200
UNNAMED = re.compile(r"column\d+")
PANDAS_BLANK = re.compile(r"^Unnamed: \d+_level_\d+$")
SUMMARY = re.compile(r"(grand )?totals?:?|sums?:?|means?:?", re.IGNORECASE)


def table_in(grid: Grid, expected: Collection[str] = (), header_line: int | None = None) -> Source:
    """`expected` are names that the caller will look for; they settle whether the first row is a header.

    `header_line` is the one row of the file that holds the names, where the job gives it; 0 stands for none.
    """
    sample = without_empty_rows(grid).rows(slice(SAMPLE_ROWS + (header_line or 0)))
    if not len(sample):
        raise InputError("The file holds no cells. Export the table again.")
    header, start = _find_header(sample, expected) if header_line is None else _given_header(sample, header_line)
    names, taken, notes = None, [], []
    if header is not None:
        names, taken = sample.row(header), [header]
        if header_line is None:
            names, taken, start = _names(sample, header, start, expected)
    if len(taken) > 1:
        lines = listing(map(str, sample.lines[taken]), quoted=False)
        notes.append(f"The names are put together from rows {lines}; data.header takes them from one row.")
    if skipped := [str(sample.lines[row]) for row in range(start) if row not in taken]:
        notes.append(f"Passed over as a title or units: row {listing(skipped, quoted=False)}.")
    first = int(np.searchsorted(grid.lines, sample.lines[start - 1], "right")) if start else 0
    source = table_below(grid, names, first, int(sample.lengths[taken].max(initial=0)))
    source.notes[:0] = notes
    return source


def table_below(grid: Grid, names: list[str] | None, start: int, length: int) -> Source:
    """The table from the row `start` on, below a header of `length` cells that gave `names`."""
    lines, filled, notes = grid.lines[start:], without_empty_rows(grid.rows(slice(start, None))), list[str]()
    has_header, names = names is not None, names or [""] * grid.width
    body = _without_remarks(filled, names, notes)
    if not len(body):
        raise InputError("The file has a header but no rows of data. Export the table again.")
    within = lines[(lines > (0 if start else filled.lines[0])) & (lines < body.lines[-1])]
    if len(empty := within[~np.isin(within, filled.lines)]):
        notes.append(f"Passed over as empty: row {listing(map(str, empty), quoted=False)}.")
    used = body.kinds.max(axis=0) > Kind.BLANK
    if has_header:
        names = _aligned(names, length, body, used)
    else:
        _check_lengths(body, int(np.median(body.lengths)))
        notes.append("There is no header, so the columns are named column1, column2 and so on; data.header names one.")
    kept = np.flatnonzero(used | np.array([bool(name) for name in names]))
    row_ids = None
    if has_header and not names[kept[0]]:
        row_ids, kept = body.column(kept[0]).tolist(), kept[1:]
    source = typed(body.columns(kept), [names[column] or f"column{column + 1}" for column in kept.tolist()])
    source.row_ids, source.lines = row_ids, body.lines
    source.notes[:0] = notes
    return source


def _given_header(sample: Grid, line: int) -> tuple[int | None, int]:
    if line == 0:
        return None, 0
    if line not in sample.lines:
        raise InputError(f"data.header: row {line} is empty or past the end. Name the row that holds the names.")
    table = sample.rows(slice(header := int(np.argmax(sample.lines == line)), None))
    return header, header + len(_heading(table, _numeric(table)))


def _find_header(sample: Grid, expected: Collection[str]) -> tuple[int | None, int]:
    """The header's row, if there is one, and the first row of data."""
    table = sample.rows(slice(top := _top(sample), None))
    numeric = _numeric(table)
    if len(table) < 3 and any(map(UNNAMED.fullmatch, expected)):
        is_header = bool(set(expected) & set(table.row(0)))
    else:
        is_header = (table.kinds[0, numeric] == Kind.WORD).any() or _names_columns(table, numeric, expected)
    if not is_header:
        filled = (sample.kinds != Kind.BLANK).sum(axis=1)
        first = int(np.argmax(filled >= min(2, filled.max())))
        if first == top or not _numbers_below_groups(sample, top - 1):
            return None, first
        return top, top + 1
    heading = _heading(table, numeric)
    if len(heading) == 1 and _numbers_below_groups(sample, top):
        return top + 1, top + 2
    return top + int(np.argmax(heading)), top + len(heading)


def _numbers_below_groups(sample: Grid, row: int) -> bool:
    """Whether the next row names columns by number, as weeks `0, 4, 0, 4` do below `dose, , weight,`."""
    if row + 2 >= len(sample):
        return False
    upper, lower = sample.row(row), sample.row(row + 1)
    cells = list(filter(None, lower))
    if len(set(cells)) > len(cells) / 2 or not heads_groups(upper, lower):
        return False
    worded = ~_numeric(sample.rows(slice(row + 1, None))) & (sample.kinds[row + 2] != Kind.BLANK)
    return bool(worded.any() and (sample.kinds[row + 1, worded] == Kind.BLANK).all())


def _names(sample: Grid, header: int, start: int, expected: Collection[str]) -> tuple[list[str], list[int], int]:
    """The names, the rows that gave them, and the first row of data."""
    top = header
    # A row above the names may head groups of them, unless it is a title or stands apart.
    while top and sample.lines[top] - sample.lines[top - 1] == 1 and _may_head_groups(sample, top - 1):
        top -= 1
    rows = (
        [[PANDAS_BLANK.sub("", cell) for cell in sample.row(row)] for row in range(top, start)]
        if start - top > 1
        else [sample.row(header)]
    )
    names, taken = stacked_names(rows, header - top, expected)
    if len(taken) > 1:
        alone = distinct([name or f"column{column}" for column, name in enumerate(sample.row(header), 1)])
        if len(set(expected) & set(alone)) > len(set(expected) & set(names)):  # a model that knows them by one row
            return sample.row(header), [header], start
    if len(taken) > 1 and start < len(sample) and not names[0] and not any(sample.row(start)[1:]):
        start += 1  # pandas gives the name of its index a row of its own
    return names, [top + row for row in taken], start


def _may_head_groups(sample: Grid, row: int) -> bool:
    first, *others = sample.row(row)
    return any(others) and not first.endswith(":") and sample.lengths[row] >= sample.lengths[row + 1]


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
            return row if len(table) > row else top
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
    if len(sample) == 1 or any(name in expected for name in first):
        return True
    used = (sample.kinds != Kind.BLANK).any(axis=0)
    if numbers_samples(sample.columns(used), numeric[used]):
        return True
    if (sample.lengths[1:] == sample.lengths[0] + 1).all():
        return True  # R writes no cell above the row names
    rows = [row[~np.isnan(row)] for row in sample.values[:3, numeric]]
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
    if not len(body):
        return body
    kinds = body.kinds
    cells = (kinds != Kind.BLANK).sum(axis=1, dtype=np.int32)
    remark = (cells == 1) & (kinds[:, 0] == Kind.WORD) & (np.median(cells) > 2)
    has_space = np.array([" " in cell for cell in body.rows(remark).column(0)], bool)
    remark[remark] = (body.lengths[remark] == 1) | (has_space & ((kinds[:, 0] >= Kind.NUMBER).mean() > 0.5))
    alike = np.flatnonzero((kinds == read_words(names)[1]).all(axis=1))
    for row in alike[body.rows(alike).column(0) == names[0]].tolist():
        remark[row] |= body.row(row) == names
    last = len(cells) - 1 - int(np.argmax(cells[::-1] > 1))
    first = int(np.argmax(kinds[last] != Kind.BLANK))
    if last > 2 and SUMMARY.fullmatch(lead := body.row(last)[first]):
        remark[last] |= np.count_nonzero(body.column(first) == lead) == 1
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
