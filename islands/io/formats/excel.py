"""Excel and OpenDocument workbooks."""

from pathlib import Path

from islands.io.formats.files import extra, open_bytes, suffix_of
from islands.io.grid import Grid, grid_of
from islands.io.limits import check_shape
from islands.io.spelling import spell


def workbook_grid(path: Path) -> tuple[Grid, list[str]]:
    """The first sheet that is not much smaller than the largest, which passes over covers and notes."""
    calamine = extra("python_calamine", "python-calamine")
    with open_bytes(path) as stream:
        book = calamine.CalamineWorkbook.from_filelike(stream)
    has_merges = suffix_of(path) != ".ods"
    sheets = [book.get_sheet_by_name(name, load_merged_cells=has_merges) for name in book.sheet_names]
    largest = max(sheet.height * sheet.width for sheet in sheets)
    sheet = next(sheet for sheet in sheets if sheet.height * sheet.width >= largest / 10)
    check_shape(sheet.height, sheet.width)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if has_merges else []:
        if left == right and top < len(rows) and left < len(rows[top]):  # one value for several rows, such as a label
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    notes = [f"Read the sheet {sheet.name!r}, one of {len(sheets)}."] if len(sheets) > 1 else []
    return grid_of(enumerate(([spell(cell) for cell in row] for row in rows), 1)), notes
