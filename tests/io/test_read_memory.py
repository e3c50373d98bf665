"""Tables in memory, and new rows for a model."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from islands.errors import InputError
from islands.io.build import new_rows_from_memory, table_from_memory
from islands.io.read import read_new_rows
from islands.settings import DataSettings

NAN = np.nan
X = np.array([[1.5, 0], [0, np.inf], [4, 2], [0, 7]])
Y = [10, 2, 10, 2]
NAMES, LEVELS = ["dose", "grade"], {1: ["01", "2", "high"]}


def test_dataframe_of_every_type():
    frame = pd.DataFrame(
        {
            "count": pd.array([5, None, 3, 3], "Int64"),
            "flag": [True, False, True, True],
            "maybe": pd.array([True, None, False, True], "boolean"),
            "colour": ["red", None, "blue", "red"],
            "grade": pd.Categorical([2, 1, None, 2]),
            "typed": ["1.5", "?", 2, 4.0],
            "batch": [1.0, 1, 2, 2],
        },
        index=list("wxyz"),
    )
    table = table_from_memory(frame, pd.Series(Y, name="state"), list("aabb"), DataSettings(drop="batch"))
    assert (table.names, table.identifiers, table.row_ids) == (list(frame), [6], list("wxyz"))
    assert table.levels == {3: ["blue", "red"], 4: ["1", "2"]}
    assert_array_equal(
        table.values,
        [[5, 1, 1, 1, 1, 1.5, 1], [NAN, 0, NAN, NAN, 0, NAN, 1], [3, 1, 0, 0, NAN, 2, 2], [3, 1, 1, 1, 1, 4, 2]],
    )
    assert (table.target, table.classes, table.labels.tolist()) == ("state", ["2", "10"], [1, 0, 1, 0])
    assert table.groups.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("kind", [np.array, sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_matrices_are_left_untouched(kind):
    given = kind(X)
    table = table_from_memory(given, Y, None, DataSettings())
    assert (table.names, sparse.issparse(table.values)) == (["x0", "x1"], sparse.issparse(given))
    assert_array_equal(sparse.csc_array(table.values).toarray(), np.where(np.isinf(X), NAN, X))
    assert_array_equal(sparse.csc_array(given).toarray(), X)


@pytest.mark.parametrize(
    ("features", "labels", "message"),
    [(X[:, 0], Y, "rows and columns"), (X[:3], Y, "equally long"), (X, [1] * 4, "one class"), (X + 1j, Y, "real")],
)
def test_bad_arrays(features, labels, message):
    with pytest.raises(InputError, match=message):
        table_from_memory(features, labels, None, DataSettings())


@pytest.fixture
def new_rows(tmp_path):
    def new_rows(text, names=NAMES, levels=LEVELS):
        (tmp_path / "new.csv").write_text(text)
        return read_new_rows(DataSettings(path=str(tmp_path / "new.csv")), names, levels, "state", ["ill", "ok"])

    return new_rows


def test_new_rows_are_matched_by_name(new_rows):
    rows = new_rows("id,Grade,other,state,dose\na,2,x,ill,1.5\nb,01,y,,NA\nc,7,z,OK,inf\nd,,z,odd,3\n")
    assert_array_equal(rows.values, [[1.5, 1], [NAN, 0], [NAN, -1], [3, NAN]])
    assert (rows.row_ids, rows.labels) == (list("abcd"), ["ill", None, "ok", "odd"])


@pytest.mark.parametrize("text", ["grade,dose\n2.0,1.5\n", "grade;dose\n2;1,5", "New patient\n\ngrade,dose\n2,1.5\n"])
def test_one_new_row(new_rows, text):
    rows = new_rows(text)
    assert (rows.values.tolist(), rows.row_ids, rows.labels) == ([[1.5, 1]], None, None)


def test_new_rows_that_are_mostly_blank_are_kept(new_rows):
    rows = new_rows("grade,dose,a,b\nhigh,,,\n2,1,1,1\n2,3,1,1\n2,4,1,1\n")
    assert_array_equal(rows.values, [[NAN, 2], [1, 1], [3, 1], [4, 1]])


def test_one_new_row_without_a_header(new_rows):
    assert new_rows("1.5,high,7\n", ["column1", "column2"]).values.tolist() == [[1.5, 2]]


@pytest.mark.parametrize(
    ("text", "message"), [("grade,doze\n2,1\n", "lacks: 'dose'"), ("grade,dose\n2,lots\n", "'dose'.*'lots'")]
)
def test_bad_new_rows(new_rows, text, message):
    with pytest.raises(InputError, match=message):
        new_rows(text)


def test_new_rows_in_memory():
    frame = pd.DataFrame({"grade": [2, NAN, 9], "dose": [True, False, True], "state": [1, 0, 1]})
    rows = new_rows_from_memory(frame, NAMES, LEVELS, "state")
    assert_array_equal(rows.values, [[1, 1], [0, NAN], [1, -1]])
    assert rows.labels == ["1", "0", "1"]
