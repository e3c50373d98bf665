"""What a search finds, and the constraints that it keeps."""

import numpy as np
import pandas as pd
import pytest
from tables import chosen, fitted, planted

from islands import InputError

PLANTED = ["f0", "f1", "f2"]


def test_auto_size_takes_the_planted_features_and_little_else():
    assert chosen(planted(rows=600)) == PLANTED


def test_markers_are_found_in_a_wide_table():
    assert chosen(planted(rows=80, features=3000, shift=1.8), 3) == PLANTED


@pytest.mark.parametrize("bits", [2, 3, 4])
def test_parity(bits):
    values = np.random.default_rng(bits).integers(2, size=(1000, 20))
    frame = pd.DataFrame(values).add_prefix("f").assign(label=values[:, :bits].sum(axis=1) % 2)
    assert chosen(frame) == [f"f{bit}" for bit in range(bits)]


def test_a_text_column_is_one_feature():
    frame = planted(rows=300, informative=0)
    colours = np.where(frame["label"] == "case", *np.random.default_rng(0).choice(4, (2, 300)) + np.c_[[0, 4]])
    frame.insert(5, "colour", [f"shade {number}" for number in colours])
    assert chosen(frame, 1) == ["colour"]


def test_one_of_two_near_copies_is_kept():
    frame = planted(rows=300)
    frame.insert(3, "copy", frame["f0"] * 10 + np.random.default_rng(1).normal(0, 0.3, 300))
    assert len({"f0", "copy"} & set(chosen(frame, 5))) == 1


@pytest.mark.parametrize("enumerate_", [False, True])
@pytest.mark.parametrize(("size", "max_size"), [(3, None), (None, 3), (None, 1)])
def test_constraints_hold_for_the_whole_front(size, max_size, enumerate_):
    settings = {"select.include": "f9", "select.exclude": ["f0", "f4"], "select.max_size": max_size, "budget.epochs": 3}
    front = fitted(planted(features=12), size, select__enumerate=enumerate_, **settings).front_
    assert all("f9" in names and not {"f0", "f4"} & set(names) for names in front["features"])
    assert set(front["size"]) == ({size} if size else set(range(1, max_size + 1)))


@pytest.mark.parametrize("size", [None, 2, 4])
def test_a_selector_never_keeps_nothing(size):
    frame = planted(features=4)
    frame.iloc[:, :4] = 7.0
    assert len(chosen(frame, size)) == (size or 1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"select.size": 31}, "only 30 feature"),
        ({"select.size": 5, "select.max_size": 4}, "above select.max_size"),
        ({"select.size": 1, "select.include": ["f1", "f2"]}, "names 2 features, but select.size is 1"),
        ({"select.include": "f1", "select.exclude": "f1"}, "in both"),
        ({"select.include": "F100"}, "not a feature. Did you mean 'f10'"),
        ({"select.exclude": [f"f{index}" for index in range(30)]}, "No feature is left"),
        ({"select.enumerate": True}, "Lower select.max_size"),
    ],
)
def test_impossible_constraints_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        chosen(planted(), **settings)
