"""Classes that are too small, the positive class, and columns that restate the label."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import QUICK, planted

from islands import run
from islands.io.build import table_from_memory
from islands.io.describe import describe, describe_text
from islands.io.read import read_table, read_whole_table
from islands.settings import DataSettings

SEEDS = st.integers(0, 2**16)


def table_of(counts, **job):
    labels = np.repeat(list(counts), list(counts.values()))
    return table_from_memory(np.random.default_rng(0).normal(size=(len(labels), 2)), labels, None, DataSettings(**job))


def study(frame, folder, **job):
    return run(frame, settings=QUICK | {"budget.epochs": 1} | job, out=folder.mktemp("run") / "a.h5", quiet=True)


@pytest.mark.parametrize(
    ("counts", "job", "kept"),
    [
        ({"ill": 70, "well": 79, "wel": 1}, {}, ["ill", "well"]),
        ({"ill": 70, "well": 70, "unsure": 4, "x": 2, "y": 1}, {}, ["ill", "well"]),
        ({"ill": 700, "well": 700, "wel": 8}, {}, ["ill", "well"]),
        ({"ill": 700, "well": 700, "other": 8}, {}, ["ill", "other", "well"]),
        ({"a": 5, "b": 5, "c": 1}, {}, ["a", "b"]),
        ({"a": 3, "b": 2, "c": 2}, {}, ["a", "b", "c"]),
        (dict(zip("abcdefg", [41, 20, 13, 10, 8, 5, 4], strict=True)), {}, list("abcdefg")),
        ({"ill": 3, "well": 500, "wel": 1}, {}, ["ill", "well"]),
        ({"ill": 70, "well": 79, "wel": 1}, {"min_class_size": 1}, ["ill", "wel", "well"]),
        ({"a": 70, "b": 70, "c": 20}, {"min_class_size": 21}, ["a", "b"]),
        ({"a": 70, "b": 70, "c": 2}, {"classes": ["a", "b", "c"]}, ["a", "b", "c"]),
        ({"a": 70, "b": 70, "c": 2}, {"positive": "c"}, ["a", "b", "c"]),
    ],
)
def test_which_classes_are_learnt(counts, job, kept):
    table = table_of(counts, **job)
    assert dict(zip(table.classes, np.bincount(table.labels), strict=True)) == {name: counts[name] for name in kept}
    assert len(table.values) == len(table.labels)


def test_a_mistyped_row_is_named_and_still_counted_by_inspect(tmp_path):
    frame = planted(60, 3).assign(tag=[f"P{row}" for row in range(60)], ward=np.arange(60) // 3)
    frame.loc[5, "label"] = "contol"
    frame.to_csv(tmp_path / "table.csv", index=False)
    job = DataSettings(path=str(tmp_path / "table.csv"), target="label", groups="ward")
    table, facts = read_table(job), describe(read_whole_table(job))
    assert any("'contol' in row 7 (P5) of the file" in note for note in table.notes)
    assert (facts["samples"], facts["classes"]["contol"], facts["positive"]) == (60, 1, "case")
    assert table.row_ids == list(frame["tag"].drop(5)) and table.classes[table.positive] == "case"
    assert len(table.groups) == 59 and facts["notes"] == table.notes
    assert "Positive       case" in describe_text(read_whole_table(job), job)


@settings(max_examples=3)
@given(SEEDS, st.lists(st.sampled_from(["contol", "cas", "unsure"]), min_size=1, max_size=4))
def test_mistyped_labels_change_nothing(tmp_path_factory, seed, slips):
    frame = planted(150, 6, informative=2, shift=2.5, seed=seed)
    rows = np.random.default_rng(seed).choice(150, len(slips), replace=False)
    awkward = frame.copy()
    awkward.loc[rows, "label"] = slips
    clean, result = study(frame.drop(rows), tmp_path_factory), study(awkward, tmp_path_factory)
    assert (result.selected, result.holdout, result.positive) == (clean.selected, clean.holdout, "case")
    assert result.holdout["balanced_accuracy"] > 0.85


@pytest.mark.parametrize(
    ("control", "other"),
    [
        *[(name, "Cad") for name in ("Normal", "CONTROL", "healthy", "Healthy controls", "HealthyControl", "benign")],
        ("negative", "positive"),
        ("tested_negative", "tested_positive"),
        ("negative control", "positive control"),
        ("-ve", "+ve"),
        ("ER-", "ER+"),
        ("No", "Yes"),
        ("N", "Y"),
        ("no relapse", "relapse"),
        ("non-smoker", "smoker"),
        ("nonspam", "spam"),
        ("normal", "not normal"),
        ("normal", "abnormal"),
        ("healthy", "unhealthy"),
        ("control", "benign"),
        ("control", "no response"),
        (0, 1),
        (0.0, 1.0),
        (0, -1),
        (-1, 1),
        (False, True),
    ],
)
@pytest.mark.parametrize("rows", [5, 20, 35])
def test_a_control_is_never_positive(control, other, rows):
    table = table_of({control: rows, other: 40 - rows})
    assert table.classes[table.positive] == str(other)


@pytest.mark.parametrize(
    ("counts", "job", "positive"),
    [
        ({"AML": 10, "ALL": 20}, {}, "AML"),
        ({"F": 10, "M": 20}, {}, "F"),
        ({"nodular": 10, "diffuse": 20}, {}, "nodular"),
        ({"0-10": 10, "11-20": 20}, {}, "0-10"),
        ({"normal": 10, "adenoma": 15, "cancer": 20}, {}, "adenoma"),
        ({"normal": 10, "cancer": 20}, {"positive": "normal"}, "normal"),
    ],
)
def test_otherwise_the_rarest_is_positive(counts, job, positive):
    table = table_of(counts, **job)
    assert table.classes[table.positive] == positive


@settings(max_examples=2)
@given(SEEDS)
def test_a_common_disease_keeps_its_sensitivity(tmp_path_factory, seed):
    frame = planted(120, 4, share=0.75, seed=seed)
    named, result = study(frame, tmp_path_factory, **{"data.positive": "case"}), study(frame, tmp_path_factory)
    assert (result.positive, result.holdout) == ("case", named.holdout)


IS_ILL = np.arange(60) % 3 == 0
WARD = np.where(IS_ILL, "oncology", "home").astype(object)


def changed(cells, rows, value):
    cells = cells.copy()
    cells[rows] = value
    return cells


@pytest.mark.parametrize(
    ("cells", "is_barred"),
    [
        (WARD, True),
        (pd.Categorical(IS_ILL + 4), True),
        (changed(WARD, slice(12), None), True),
        (changed(WARD, 0, "Oncology"), True),
        (changed(WARD, 0, "oncolgy"), True),
        (changed(WARD, ~IS_ILL, None), True),
        (changed(WARD, 0, "home"), False),
        (changed(WARD, slice(1, None, 3), "surgery"), False),
        (changed(WARD, slice(6, None), None), False),
        (IS_ILL * 2.5, False),
    ],
)
@pytest.mark.parametrize("last_label", ["well", "wel"])
def test_text_that_restates_the_label(cells, is_barred, last_label):
    labels = changed(np.where(IS_ILL, "ill", "well"), -1, last_label)
    table = table_from_memory(planted(60, 2).iloc[:, :2].assign(ward=cells), labels, None, DataSettings())
    assert table.identifiers == [2] * is_barred
    assert any("restate the label with" in note and "'ward'" in note for note in table.notes) == is_barred


def test_a_match_that_luck_explains_or_a_declared_category_stays():
    frame = pd.DataFrame({"x": np.sin(np.arange(60)), "ward": WARD})
    assert table_from_memory(frame[:6], IS_ILL[:6], None, DataSettings()).identifiers == []
    assert table_from_memory(frame, IS_ILL, None, DataSettings(categorical="ward")).identifiers == []


@settings(max_examples=2)
@given(SEEDS)
def test_a_restated_label_adds_nothing_unless_it_is_included(tmp_path_factory, seed):
    frame = planted(120, 4, informative=1, shift=1.5, seed=seed)
    awkward = frame.assign(ward=frame["label"].map({"case": "oncology", "control": "home"}))
    job = {"data.target": "label"}
    clean, result = study(frame, tmp_path_factory), study(awkward, tmp_path_factory, **job)
    assert "ward" not in result.selected
    assert result.holdout["balanced_accuracy"] == pytest.approx(clean.holdout["balanced_accuracy"], abs=0.03)
    assert study(awkward, tmp_path_factory, **job, **{"select.include": "ward"}).holdout["accuracy"] == 1


def test_a_mistyped_row_leaves_the_time_order_of_the_others():
    frame = planted(60, 2).assign(week=np.arange(60)[::-1])
    labels = changed(frame.pop("label").to_numpy(object), 5, "contol")
    assert table_from_memory(frame, labels, None, DataSettings(order="week")).order.tolist() == list(range(59))[::-1]


@pytest.mark.parametrize(
    ("labels", "job", "classes"),
    [
        *((["0", "1", gap], {}, ["0", "1"]) for gap in (".", "Unknown", "-9", "-999", "9999")),
        (["0", "1", "-999"], {"missing_codes": False}, ["-999", "0", "1"]),
        (["1", "2", "None"], {}, ["1", "2", "None"]),
        (["-1", "0", "1"], {}, ["-1", "0", "1"]),
        (["401", "250", "999"], {}, ["250", "401", "999"]),
        (["1", "-"], {}, ["-", "1"]),
    ],
)
def test_a_gap_among_numbered_classes_is_no_class(tmp_path, labels, job, classes):
    frame = pd.DataFrame({"dose": np.sin(np.arange(60)), "outcome": np.resize(labels, 60)})
    frame.to_csv(tmp_path / "table.csv", index=False)
    assert read_table(DataSettings(path=str(tmp_path / "table.csv"), **job)).classes == classes


@pytest.mark.parametrize(("event", "other"), [("relapse", "relapse-free"), ("dead", "alive"), ("ja", "nein")])
def test_a_common_event_is_positive(event, other):
    table = table_of({event: 30, other: 10})
    assert table.classes[table.positive] == event
