"""Excel and OpenDocument workbooks."""

from pathlib import Path

from islands.errors import InputError, suggest
from islands.io.formats.files import open_bytes, suffix_of
from islands.io.grid import Grid, grid_of
from islands.io.limits import check_shape
from islands.io.spelling import listing, match, spell


def workbook_grid(path: Path, name: str | None = None) -> tuple[Grid, list[str]]:
    """The named sheet, or the first visible one that is not much smaller than the largest, as covers and notes are."""
    import python_calamine as calamine

    with open_bytes(path) as stream:
        book = calamine.CalamineWorkbook.from_filelike(stream)
    worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
    every = [sheet.name for sheet in worksheets]
    if name is None:
        offered = [sheet.name for sheet in worksheets if sheet.visible == calamine.SheetVisibleEnum.Visible] or every
    elif not (offered := [every[at] for at in match([name], every) if at >= 0]):
        raise InputError(f"data.sheet: there is no sheet {name!r}. {suggest(name, every)}")
    has_merges = suffix_of(path) != ".ods"
    sheets = [book.get_sheet_by_name(own, load_merged_cells=has_merges) for own in offered]
    largest = max(sheet.height * sheet.width for sheet in sheets)
    sheet = next(sheet for sheet in sheets if sheet.height * sheet.width >= largest / 10)
    check_shape(sheet.height, sheet.width)
    hidden = [own for own in every if own not in offered and name is None]
    if hidden and min(sheet.height, sheet.width) < 2:
        raise InputError(f"No visible sheet holds a table. To read the hidden {listing(hidden)}, set data.sheet.")
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if has_merges else []:
        if left == right and top < len(rows) and left < len(rows[top]):  # one value for several rows, such as a label
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    notes = []
    if len(every) > 1 and name is None:
        passed = f", passing over the hidden {listing(hidden)}" if hidden else ""
        notes.append(f"Read the sheet {sheet.name!r}, one of {len(every)}{passed}; data.sheet names another.")
    return grid_of(enumerate(([spell(cell) for cell in row] for row in rows), 1)), notes
