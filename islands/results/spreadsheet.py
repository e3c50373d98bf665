"""CSV in which users' text stays text: a spreadsheet would run a cell that begins with =, +, - or @."""

import re
from collections.abc import Collection

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_FORMULA = re.compile(r"\s*[=+\-@]")
_NUMBER_OR_SIGNS = re.compile(r"[+-]+|[+-]\d*[.,]?\d+([eE][+-]?\d+)?")
_SIGNED_WORD = re.compile(r"[+-]\w+")
_SPECIAL = re.compile(r'[",\n]')


def _cell(text: str, is_label: bool = False) -> str:
    is_harmless = _NUMBER_OR_SIGNS.fullmatch(text) or (is_label and _SIGNED_WORD.fullmatch(text))
    text = text.replace("\r", "\n")  # a lone return would begin a new row
    text = f"'{text}" if _FORMULA.match(text) and not is_harmless else text
    return '"' + text.replace('"', '""') + '"' if _SPECIAL.search(text) else text


def _cells(column: pd.Series, is_label: bool) -> pa.Array:
    if column.dtype.kind in "iuf":
        cells = pc.cast(pa.array(column), pa.string())
        has_whole_floats = column.dtype.kind == "f" and (column == column.round()).any()  # which must read back as such
        return pc.replace_substring_regex(cells, r"^(-?\d+)$", r"\1.0") if has_whole_floats else cells
    codes, words = pd.factorize(column)
    return pa.array([_cell(str(word), is_label) for word in words], pa.string()).take(pa.array(codes, mask=codes < 0))


def as_csv(table: pd.DataFrame, labels: Collection[str] = (), header: bool = True) -> str:
    """The columns in `labels` keep classes such as +ve as they are spelt: a lone word can run nothing.

    Arrow writes the numbers, at several times the speed of pandas. Its own CSV writer would quote every text.
    """
    columns = [_cells(column, name in labels) for name, column in table.items()]
    lines = pc.binary_join_element_wise(*columns, ",", null_handling="replace").to_pylist()
    return "\n".join([*[",".join(map(_cell, table.columns))] * header, *lines, ""])
