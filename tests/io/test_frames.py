"""Frames of each library at each front door, and the estimators' warnings."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from clinic import QUICK
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from tables import planted

from islands import InputError, IslandClassifier, IslandSelector, run
from islands.errors import DataWarning
from islands.io.build import table_from_memory
from islands.settings import DataSettings

FRAME = planted(80, 4, informative=2, shift=2)
X, Y = FRAME.iloc[:, :-1], FRAME["label"]
MIXED = X.assign(
    colour=["red", "blue", None, "red"] * 20,
    grade=pd.Categorical(["1", "2", "3", None] * 20),
    count=pd.array([1, None, 3, 5, 8] * 16, "Int64"),
    flag=pd.array([True, None, False, True, True] * 16, "boolean"),
    day=pd.to_datetime(["2021-03-04", "2020-01-02"] * 40),
)
JOB = QUICK | {"select.include": ["f0", "colour", "grade", "count", "flag"]}
LIBRARIES = {
    "polars": pl.from_pandas,
    "lazy polars": lambda frame: pl.from_pandas(frame).lazy(),
    "arrow": pa.Table.from_pandas,
    "arrow batch": pa.RecordBatch.from_pandas,
}


@pytest.mark.parametrize("library", LIBRARIES)
def test_other_frames_give_the_same_table(library, monkeypatch):
    frame = LIBRARIES[library](MIXED)
    if "polars" in library:
        monkeypatch.setattr(pl.DataFrame, "to_pandas", None)  # it needs pyarrow, which a user may lack
    ours, theirs = (table_from_memory(given, Y, None, DataSettings()) for given in (MIXED, frame))
    assert (theirs.names, theirs.levels, theirs.notes) == (ours.names, ours.levels, ours.notes)
    assert_array_equal(theirs.values, ours.values)


@pytest.mark.parametrize("library", ["polars", "arrow"])
def test_other_frames_at_each_door(library, tmp_path):
    convert = LIBRARIES[library]
    frame, labels = convert(MIXED), convert(FRAME)["label"]
    ours, theirs = IslandClassifier(settings=JOB).fit(MIXED, Y), IslandClassifier(settings=JOB).fit(frame, labels)
    assert_array_equal(theirs.predict_proba(frame), ours.predict_proba(MIXED))
    assert_array_equal(theirs.predict(frame), ours.predict(MIXED))
    selector = IslandSelector(5, settings=JOB).set_output(transform="polars").fit(frame, labels)
    assert selector.transform(frame).equals(pl.from_pandas(MIXED[JOB["select.include"]]))
    result = run(
        convert(MIXED.assign(label=Y)), settings=JOB | {"evaluate.folds": 0}, out=tmp_path / "a.h5", quiet=True
    )
    assert_array_equal(result.predict(frame)["probability_case"], result.predict(MIXED)["probability_case"])


@pytest.fixture(scope="module")
def numbered():
    frame = X.set_axis([7157, 1956, 4609, 3], axis=1)
    return frame, IslandClassifier(2, settings=QUICK).fit(frame, Y), IslandSelector(2, settings=QUICK).fit(frame, Y)


@settings(max_examples=10)
@given(st.permutations(range(4)), st.sampled_from([int, str]))
def test_integer_names_are_matched_by_name(numbered, order, kind):
    frame, classifier, selector = numbered
    shuffled = frame.iloc[:, order].rename(columns=kind)
    assert_array_equal(classifier.predict_proba(shuffled), classifier.predict_proba(frame.to_numpy()))
    assert_array_equal(selector.transform(shuffled), X[["f0", "f1"]])


def test_an_integer_name_that_is_absent(numbered):
    frame, classifier, _ = numbered
    with pytest.raises(InputError, match=r"lacks.*'7157'"):
        classifier.predict(frame.rename(columns={7157: 1}))


@settings(max_examples=5)
@given(st.integers(0, 1000), st.sampled_from([int, "P{}".format, lambda row: row // 2]))
def test_one_index_in_two_orders_is_an_error(numbered, seed, name):
    frame, labels = numbered[0].rename(index=name), Y.rename(index=name)
    shuffled = labels.sample(frac=1, random_state=seed)
    for call in (
        lambda: IslandSelector().fit(frame, shuffled),
        lambda: IslandClassifier().fit(frame, labels, groups=shuffled),
        lambda: numbered[1].score(frame, shuffled),
    ):
        with pytest.raises(InputError, match="same index in different orders"):
            call()
    assert numbered[1].score(frame, labels) == numbered[1].score(frame, labels.set_axis(range(100, 180))) > 0.85


def test_a_named_index_can_be_the_groups():
    frame = X.set_index([pd.Index(np.arange(80) // 4, name="cage"), X.index])
    assert table_from_memory(frame, Y.to_numpy(), None, DataSettings(groups="cage")).groups.max() == 19


@pytest.mark.parametrize("estimator", [IslandSelector, IslandClassifier])
def test_the_estimators_warn_of_every_note(estimator):
    frame = X.assign(ward=Y.map({"case": "east", "control": "west"}), tag=[f"P{row}" for row in range(80)])
    with pytest.warns(DataWarning) as caught:
        fitted = estimator(2, settings=QUICK).fit(frame, Y.mask(Y.index == 0, "cas"))
    assert [str(warning.message) for warning in caught] == fitted.notes_
    assert all(name in " ".join(fitted.notes_) for name in ("'ward'", "'tag'", "'cas' in row 1 (P0)"))
    assert {warning.filename for warning in caught} == {__file__}
    with warnings.catch_warnings(action="error"):
        estimator(2, settings=QUICK).fit(X, Y)


@pytest.mark.parametrize(
    "labels", [Y.mask(Y.index == 0, "cat"), Y.map({"case": 1, "control": 7}).mask(Y.index == 0, 3).astype("Int64")]
)
@pytest.mark.filterwarnings("ignore::islands.errors.DataWarning")
def test_a_class_too_small_to_learn_has_no_probability(labels):
    classifier, clean = (IslandClassifier(2, settings=QUICK).fit(X[first:], labels[first:]) for first in (0, 1))
    assert classifier.classes_.tolist() == sorted(set(labels))
    assert_array_equal(classifier.predict_proba(X), np.insert(clean.predict_proba(X), 1, 0, axis=1))
    assert_array_equal(classifier.predict(X), clean.predict(X))
