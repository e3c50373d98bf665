"""The ways in which large files are read give what the plain ways give."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from islands.errors import InputError
from islands.io.formats import delimited, parquet
from islands.io.grid import grid_from, grid_of
from islands.io.numerals import read_words
from islands.io.read import read_new_rows, read_table
from islands.settings import DataSettings

PLAIN = ["1", "-2.50", "007", "1e5", "+.5", "0.1234567890123456789", "9007199254740993", "1e999", "-0"]
ODD = ["", " ", "NA", "nan", "inf", "1.", " 3", "4 ", "1_2", "P01", "0x1", "1.234", "٣", "é\xa0", "5%", "(2)", "\t"]
QUOTED = ['"7"', '"a,b"', '"1,234"', '"a""b"', '"a"b', 'a"b', '""', ' "a,b"', '"two\nlines"', '"open', ",", "\n"]


@pytest.fixture
def small_blocks(monkeypatch):
    for name, size in {"TOP_LINES": 1, "TOP_CHARACTERS": 1, "BLOCK_CHARACTERS": (40, 40)}.items():
        monkeypatch.setattr(delimited, name, size)


def cells_or_error(make):
    try:
        grid = make()
    except InputError as error:
        return str(error)
    rows = [grid.row(row) for row in range(len(grid))]
    assert [grid.column(column).tolist() for column in range(grid.width)] == list(map(list, zip(*rows, strict=True)))
    values, kinds = read_words([cell for row in rows for cell in row])
    assert_array_equal(grid.values.ravel(), values)
    assert_array_equal(grid.kinds.ravel(), kinds)
    return rows, grid.lines.tolist(), grid.lengths.tolist()


@pytest.mark.parametrize("width", [1, 3])
def test_arrow_splits_and_reads_cells_as_python_does(small_blocks, width):
    random, by_arrow = np.random.default_rng(width), 0
    for _ in range(60):
        cells = random.choice(PLAIN * 8 + ODD * 2 + QUOTED, (12, width))
        text = "\n".join(map(",".join, cells)) + random.choice(["", "\n", "\n\n"])
        ours = cells_or_error(lambda text=text: grid_from(delimited.delimited_blocks(io.StringIO(text), ",")))
        assert ours == cells_or_error(lambda text=text: grid_of(delimited.numbered_rows(io.StringIO(text), ","))), text
        if not isinstance(ours, str):
            by_arrow += any(block.is_by_column for block in delimited.delimited_blocks(io.StringIO(text), ","))
    assert by_arrow > 20


def test_a_slip_deep_in_a_file_is_found_with_its_line(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).random((5000, 3)), columns=list("abc")).assign(y=[0, 1] * 2500)
    frame.to_csv(path := tmp_path / "table.csv", index=False)
    assert_array_equal(read_table(DataSettings(path=str(path))).values, frame[list("abc")])
    frame.astype(object).replace(frame.b[4000], "O.5").to_csv(path, index=False)
    with pytest.raises(InputError, match=r"'b' holds numbers, but row 4002 has 'O\.5'"):
        read_table(DataSettings(path=str(path)))


@pytest.mark.parametrize(
    "index", [None, pd.RangeIndex(5, 11), pd.Index([9, 8, 8, 6, 5, 4], name="visit"), list("uvwxyz")]
)
def test_a_wide_parquet_file_is_read_as_a_narrow_one(tmp_path, monkeypatch, index):
    columns = {
        "dose": [0.5, np.nan, 2, 1, 7, 3],
        "grade": pd.Categorical([2, 1, None, 2, 1, 1]),
        "count": pd.array([5, None, 3, 3, 1, 1], "Int64"),
        "maybe": pd.array([True, None, False, True, True, False], "boolean"),
        "dose.1": np.float32([1, 2, 2, 1, 0.25, 4]),
        "y": [0, 1, 0, 1, 0, 1],
    }
    pd.DataFrame(columns, index).to_parquet(path := tmp_path / "table.parquet")
    narrow = read_table(DataSettings(path=str(path)))
    monkeypatch.setattr(parquet, "BATCH_COLUMNS", 2)
    wide = read_table(DataSettings(path=str(path)))
    assert_array_equal(wide.values, narrow.values)
    for part in ("names", "levels", "classes", "row_ids", "notes"):
        assert getattr(wide, part) == getattr(narrow, part)


def test_libsvm_indices_without_a_value_cost_nothing(tmp_path):
    (path := tmp_path / "hashed.svm").write_text("0 7:1\n1 19000000:2\n0 7:3 500:1\n1 500:4 19000000:5\n")
    table = read_table(DataSettings(path=str(path)))
    assert table.names == ["x7", "x500", "x19000000"]
    assert table.values.toarray().tolist() == [[1, 0, 0], [0, 0, 2], [3, 1, 0], [0, 4, 5]]
    assert read_new_rows(DataSettings(path=str(path)), ["x8", "x500"], {}, "label").values[3].tolist() == [0, 4]
