"""How large a table may be."""

from islands.errors import InputError

MIN_ROWS = 4
MAX_CLASSES = 1_000
MAX_ROWS_TIMES_CLASSES = 100_000_000  # a model holds several numbers for each row and class
MAX_SIDE = 20_000_000  # rows, or columns
MAX_CELLS = 500_000_000  # 4 GB as float64


def check_cells(cells: float) -> None:
    if cells > MAX_CELLS:
        raise InputError(
            f"The table has about {cells:,.0f} cells, and the limit is {MAX_CELLS:,}. Take a sample of the rows, "
            "filter the columns, or save it in a sparse format if most cells are zero."
        )


def check_shape(rows: int, columns: int, stored: int | None = None) -> None:
    """`stored` is the number of cells that a sparse table holds."""
    if max(rows, columns) > MAX_SIDE:
        raise InputError(
            f"The table has {rows:,} rows and {columns:,} columns, and the limit for either is {MAX_SIDE:,}. "
            "Take a sample of the rows or filter the columns."
        )
    check_cells(rows * columns if stored is None else stored)
