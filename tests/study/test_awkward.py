"""Whole studies with the default mix of island kinds, on tables at the edges."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from tables import QUICK, chosen, planted

from islands import InputError, IslandSelector, run

MIXED = {"budget.epochs": 2, "budget.effort": 0.2, "evaluate.folds": 2, "select.enumerate": False, "threads": 1}
SMALL = planted(40, 4, informative=1, shift=8)


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def study(frame, settings):
    return run(frame, settings=MIXED | settings, quiet=True)


@pytest.mark.parametrize(
    ("frame", "settings", "expected"),
    [
        (SMALL[["f0", "label"]], {}, ["f0"]),
        (SMALL.assign(f1=np.nan, f2=7, f3="same"), {}, ["f0"]),
        (SMALL.assign(f1=np.nan, f2=7), {"select.size": 4}, ["f0", "f1", "f2", "f3"]),
        (SMALL.assign(f1=7), {"select.size": 2, "select.include": "f1"}, ["f0", "f1"]),
        (SMALL, {"select.size": 2, "select.include": ["f0", "f3"]}, ["f0", "f3"]),
        (SMALL, {"select.size": 1, "budget.effort": 1e-9}, ["f0"]),
        (SMALL, {"select.size": 1, "islands.count": 1}, ["f0"]),
    ],
)
def test_the_one_telling_feature_is_found(frame, settings, expected):
    result = study(frame, settings)
    assert sorted(result.selected) == expected
    assert result.holdout["balanced_accuracy"] > 0.9


def test_a_table_of_constants_is_at_chance():
    result = study(SMALL.assign(f0=1, f1=np.nan, f2=0, f3="same"), {})
    assert (len(result.selected), result.holdout["auc"]) == (0, 0.5)


def test_far_more_folds_than_rows_are_refused_at_once():
    with pytest.raises(InputError, match="too few rows"):
        study(SMALL, {"evaluate.folds": 10**9})


def test_a_class_in_fewer_groups_than_folds_is_noted():
    frame = SMALL.sort_values("label")
    frame.insert(0, "patient", [*np.repeat(["a", "b"], 10), *np.repeat(list("cdefg"), 4)])
    notes = study(frame, QUICK | {"data.groups": "patient"}).notes
    assert "Classes with fewer groups than the 3 folds are missing from some of the tests: 'case' (2)." in notes


def test_features_that_agree_only_in_the_first_groups_are_not_copies():
    random, patient = np.random.default_rng(0), np.arange(12_000) // 1000
    age, weight = np.arange(12)[patient], np.array([5, 9, 0, 7, 2, 11, 4, 1, 10, 6, 3, 8])[patient]
    frame = pd.DataFrame({"age": age, "weight": weight, "months": 12 * age, "patient": patient})
    frame["label"] = np.where(random.random(len(frame)) < (age + weight) / 22, "case", "control")
    result = study(frame, QUICK | {"data.groups": "patient", "select.size": 2, "evaluate.folds": 0})
    stand_ins = dict(zip(result.chosen["name"], map(list, result.chosen["stand_ins"]), strict=True))
    assert stand_ins in ({"age": ["months"], "weight": []}, {"months": ["age"], "weight": []})
    assert len(chosen(frame.drop(columns=["months", "patient"]), "best", patient)) == 2


def test_a_sparse_table_of_zeros_still_has_an_answer():
    selector = IslandSelector(3, settings=MIXED).fit(sparse.csr_array((60, 500)), np.arange(60) % 2)
    assert selector.get_support().sum() == 3


def test_out_may_begin_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert run(SMALL, settings=QUICK, out="~/a.h5", quiet=True).path == tmp_path / "home" / "a.h5"


def test_a_result_file_is_not_taken_for_a_table():
    with pytest.raises(InputError, match="is a result file"):
        run(run(SMALL, settings=QUICK, quiet=True).path, quiet=True)


def test_a_kind_without_an_island_has_no_findings():
    result = study(SMALL, {"islands.count": 1, "islands.kinds": ["elm", "perceptron"], "evaluate.folds": 0})
    assert list(result.findings) == []
