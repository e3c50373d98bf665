"""Missing codes, ticks, words for nothing, and ranks."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.stats import rankdata
from signals import noise, table_of

from islands.errors import InputError
from islands.io.build import new_rows_from_memory
from islands.io.reading import Reading
from islands.io.source import dense
from islands.settings import DataSettings


def read_again(table, data, features=None, **settings):
    features = np.arange(len(table.names)) if features is None else np.array(features)
    names, reading = [table.names[feature] for feature in features], table.reading.of(features)
    return new_rows_from_memory(data, names, table.levels, "y", DataSettings(**settings), reading=reading).values


@pytest.mark.parametrize("kind", [np.asarray, np.float32, sparse.csc_array])
@pytest.mark.parametrize(
    ("low", "high", "codes"),
    [
        (-3, 3, [-999]),
        (-3, 3, [9999, 9999, -99.9, -99.9, -99.9]),
        (18, 90, [-9] * 3),
        (18, 90, [997, 998, 999, 999, 999]),
        (20_000, 900_000, [-999] * 3),
        (150, 200, [-1] * 3),
        (1, 5, [77, 99, 99, 99]),
        (0, 1, [1e30]),
    ],
)
def test_a_far_code_is_missing_in_training_and_in_a_single_new_row(low, high, codes, kind):
    values = np.append(codes, np.linspace(low, high, 50))[::-1, None]
    table = table_of(kind(values))
    assert np.isnan(dense(table.values)[:, 0]).tolist() == [False] * 50 + [True] * len(codes)
    assert any("data.missing_codes" in note for note in table.notes)
    assert np.isnan(read_again(table, kind(values[-1:]))).all()
    assert not np.isnan(dense(table_of(kind(values), missing_codes=False).values)).any()


@pytest.mark.parametrize(
    "column",
    [
        [*range(60, 98), 99, 99, 99],
        [*range(0, 2000, 37), 999, 999, 999],
        [-1, 0, 1] * 9,
        [-1, 1] * 9,
        [0, 99] * 9,
        [0, 1, 2] * 9 + [99],
        [*range(40, 900, 7), -99],
        [0, 1, 10, 1000] * 9,
    ],
)
def test_a_value_that_may_be_real_is_kept(column):
    assert table_of(pd.DataFrame({"dose": column})).values[:, 0].tolist() == column


def test_a_code_that_is_common_in_the_table_counts_where_it_occurs_once():
    values = np.random.default_rng(0).uniform(80, 200, (30, 6))
    np.fill_diagonal(values, 999)
    assert np.array_equal(np.isnan(table_of(values).values), values == 999)


def test_the_job_names_more_codes_but_never_a_label():
    frame = pd.DataFrame({"sugar": [0, 90, 85, 0], "age": ["Refused", "3", "4.5", "8"], "job": ["refused", *"aba"]})
    table = table_of(frame, [0, 1, 0, 1], missing=[0, "refused"])
    expected = [[np.nan, np.nan, np.nan], [90, 3, 0], [85, 4.5, 1], [np.nan, 8, 0]]
    np.testing.assert_array_equal(table.values, expected)
    np.testing.assert_array_equal(read_again(table, frame), expected)
    assert (table.classes, table.levels) == (["0", "1"], {2: ["a", "b"]})
    assert frame["sugar"].tolist() == [0, 90, 85, 0]


@pytest.mark.parametrize("transform", ["log2", "log-cpm", "rank"])
def test_codes_go_before_a_transform_also_in_columns_that_were_not_chosen(transform):
    clean = np.random.default_rng(0).uniform(1, 50, (20, 8))
    clean[::4, 3] = np.nan
    coded = np.nan_to_num(clean, nan=9999)
    table = table_of(coded, transform=transform)
    np.testing.assert_array_equal(table.values, table_of(clean, transform=transform).values)
    np.testing.assert_array_equal(read_again(table, coded[:1], [1], transform=transform), table.values[:1, [1]])


def test_words_for_nothing_are_categories_unless_they_stand_among_numbers():
    columns = {"allergy": ["None", "Unknown"] * 2, "aid": ["none", ""] * 2, "dose": ["None", "1", "2", "2"], "no": "NA"}
    table = table_of(pd.DataFrame(columns))
    assert table.levels == {0: ["None", "Unknown"], 1: ["none"]}
    assert np.isnan(table.values).sum(axis=0).tolist() == [0, 2, 1, 4]
    assert np.isnan(read_again(table, pd.DataFrame(columns)[:1])[0]).tolist() == [False, False, True, True]


def test_a_new_table_may_write_0_or_false_for_a_blank_tick():
    table = table_of(pd.DataFrame({"smoker": [1, None] * 3}))
    for column in ([1, 0], ["TRUE", "FALSE"], [1, None]):
        np.testing.assert_array_equal(read_again(table, pd.DataFrame({"smoker": column}))[:, 0], [1, np.nan])


def test_only_gaps_that_follow_the_class_get_a_note():
    random = np.random.default_rng(0)
    frame, ill = noise(random, 200, 300), random.random(200) < 0.5
    frame = frame.mask(random.random(frame.shape) < 0.2)
    assert not table_of(frame, ill).notes
    [note] = table_of(frame.assign(x7=frame["x7"].mask(~ill & (random.random(200) < 0.7))), ill).notes
    assert note.startswith("Being measured or missing predicts the class, whatever the value, for 'x7':")


def test_ranks_in_the_first_column_are_a_feature_and_row_numbers_are_not():
    random = np.random.default_rng(0)
    values = np.column_stack([random.permutation(40) + 1, random.normal(size=(40, 2))])
    ranks = pd.DataFrame(rankdata(values, axis=0), columns=list("abc"))
    for data in (values, pd.DataFrame(values), pd.DataFrame(values, columns=["Rank", "b", "c"]), ranks):
        assert table_of(data).identifiers == []
    for data in (pd.DataFrame(values, columns=["n", "b", "c"]), values[values[:, 0].argsort()]):
        assert table_of(data).identifiers == [0]


def test_many_categories_are_no_id_while_most_rows_share_theirs():
    codes = np.random.default_rng(0).integers(400, size=500)
    frame = pd.DataFrame({"postcode": [f"Z{code}" for code in codes], "name": [f"N{row % 450}" for row in range(500)]})
    assert table_of(frame).identifiers == [1]


@given(arrays(float, (5, 6), elements=st.sampled_from([0, 0, np.nan, -2, 0.5, 3, 7])), st.booleans(), st.booleans())
def test_ranks_are_scipys(values, is_sparse, is_signed):
    values = values if is_signed else np.abs(values)
    table = table_of(sparse.csc_array(values) if is_sparse else values, transform="rank")
    below = rankdata(values, "min", axis=1, nan_policy="omit") - 1
    np.testing.assert_allclose(dense(table.values), below / np.isfinite(values).sum(axis=1, keepdims=True).clip(1))


def test_new_rows_are_ranked_among_the_columns_of_training():
    frame = noise(np.random.default_rng(0), 10, 20)
    table = table_of(frame, transform="rank")
    moved = np.exp(frame[frame.columns[::-1]]).assign(age=50)
    np.testing.assert_array_equal(read_again(table, moved, [2, 5], transform="rank"), table.values[:, [2, 5]])
    with pytest.raises(InputError, match="among 20 columns"):
        read_again(table, frame[["x2", "x5", "x6"]], [2, 5], transform="rank")


def test_a_minus_sign_may_follow_its_number():
    assert table_of(pd.DataFrame({"balance": ["0.649-", "2.5", "12-", "3"]})).values[:, 0].tolist() == [
        -0.649,
        2.5,
        -12,
        3,
    ]


@pytest.mark.parametrize(("gain", "loss"), [("${}", "-${}"), ("${}", "(${})"), ("USD {}", "USD -{}"), ("{}%", "({}%)")])
def test_a_loss_with_a_unit_is_a_negative_number(gain, loss):
    amounts = np.arange(-20, 20) + 0.25
    frame = pd.DataFrame({"balance": [(loss if amount < 0 else gain).format(abs(amount)) for amount in amounts]})
    np.testing.assert_array_equal(table_of(frame).values[:, 0], amounts)


def test_new_rows_in_another_unit_are_refused():
    table = table_of(pd.DataFrame({"age": np.arange(20) % 7, "stay": [f"{days % 9} days" for days in range(20)]}))
    reading = Reading.restored(table.reading.of(np.array([1])).stored())

    def read(cell):
        return new_rows_from_memory(pd.DataFrame({"stay": [cell]}), ["stay"], {}, "y", reading=reading).values.item()

    assert [read(cell) for cell in ("3 days", "1 day", "4")] == [3, 1, 4]
    with pytest.raises(InputError, match="'stay' was in 'days' in training, but here it is in 'h'"):
        read("36 h")


@pytest.mark.parametrize(
    ("levels", "cells", "codes"),
    [
        (["False", "True"], [1, 0, 2], [1, 0, -1]),
        (["no", "yes"], ["Y", "FALSE", "maybe"], [1, 0, -1]),
        (["01", "07", "A1"], [7, 1, 10], [1, 0, -1]),
        (["001", "01", "A1"], ["1", "01"], [-1, 1]),
    ],
)
def test_new_rows_may_spell_a_category_as_another_program_does(levels, cells, codes):
    reading = Reading(bounds=np.array([[-np.inf], [np.inf]]))
    rows = new_rows_from_memory(pd.DataFrame({"answer": cells}), ["answer"], {0: levels}, "y", reading=reading)
    assert rows.values[:, 0].tolist() == codes
