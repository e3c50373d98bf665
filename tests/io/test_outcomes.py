"""Numbers and survival times as outcomes."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from islands.cli import main
from islands.errors import InputError
from islands.io.build import new_rows_from_memory, table_from_memory
from islands.io.digest import digest
from islands.io.read import read_table
from islands.settings import DataSettings

ROWS = 120
RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(ROWS, 3)).round(3), columns=["a", "b", "c"])
NUMBERS = (50 + 10 * RANDOM.normal(size=ROWS)).round(2)
TIMES = RANDOM.exponential(30, ROWS).round(1)
EVENTS = RANDOM.integers(2, size=ROWS)
STUDY = X.assign(months=TIMES, died=EVENTS)


@pytest.fixture
def read(tmp_path):
    def read(frame, saved=None, **settings):
        frame.to_csv(tmp_path / "table.csv", index=False, **saved or {})
        return read_table(DataSettings(path=str(tmp_path / "table.csv"), **settings))

    return read


def noted(table, words):
    return any(words in note for note in table.notes)


def with_first(cells, *first):
    return np.array([*first, *cells[len(first) :]], object)


@pytest.mark.parametrize("saved", [{}, {"sep": ";", "decimal": ","}])
def test_a_continuous_target_is_regression(read, saved):
    table = read(X.assign(size=NUMBERS), saved)
    assert (table.task, table.classes, table.positive, table.names) == ("regression", [], 0, ["a", "b", "c"])
    assert_array_equal(table.outcome, NUMBERS)
    assert_array_equal(table.labels[np.argsort(NUMBERS)], np.repeat(range(4), ROWS // 4))
    assert digest(table) == digest(table_from_memory(X, NUMBERS, None, DataSettings()))
    assert digest(table) != digest(read(X.assign(size=NUMBERS + 1)))


def test_rows_without_a_number_are_left_out(read):
    table = read(
        X.assign(size=with_first(NUMBERS, "", "NA", -999, "inf", "unknown", "refused", 0)), missing=["refused", 0]
    )
    assert_array_equal(table.outcome, [0, *NUMBERS[7:]])
    assert_array_equal(table.values, X[6:])
    assert noted(table, "Left out 6 rows")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("y.cls", "#numeric\n#size\n" + " ".join(map(str, NUMBERS))),
        ("y.txt", "\n".join(map(str, NUMBERS))),
        ("y.csv", "\n".join(["size", *map(str, NUMBERS)]).replace(".", ",")),
    ],
    ids=["cls", "list", "decimal commas"],
)
def test_numbers_in_a_second_file(read, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert_array_equal(read(X, labels=str(tmp_path / name)).outcome, NUMBERS)


def test_ties_share_a_quarter(read):
    table = read(X.assign(claims=np.where(np.arange(ROWS) < 3, NUMBERS, 0)), task="regression")
    assert_array_equal(table.labels, np.arange(ROWS) < 3)


@pytest.mark.parametrize(
    ("name", "cells", "settings", "task", "is_doubtful"),
    [
        ("salary", 1000 * np.arange(ROWS) ** 2, {}, "regression", False),
        ("y", NUMBERS.round(), {}, "regression", True),
        ("age", 30 + np.arange(ROWS) % 15, {}, "regression", True),
        ("dose", [f"{number} mg" for number in NUMBERS], {}, "regression", False),
        ("age", 30 + np.arange(ROWS) % 15, {"task": "classification"}, "classification", False),
        ("age", 30 + np.arange(ROWS) % 15, {"categorical": "age"}, "classification", False),
        ("age_group", np.arange(ROWS) % 12, {}, "classification", False),
        ("letter", np.arange(ROWS) % 24, {}, "classification", True),
        ("quality", 3 + np.arange(ROWS) % 6, {}, "classification", True),
        ("quality", 3 + np.arange(ROWS) % 6, {"task": "regression"}, "regression", False),
        ("dose", np.arange(ROWS) % 3 / 2, {}, "classification", False),
    ],
)
def test_which_task(read, name, cells, settings, task, is_doubtful):
    table = read(X.assign(**{name: cells}), **settings)
    assert (table.task, noted(table, "data.task")) == (task, is_doubtful)


def test_the_task_of_an_array():
    def table_of(y, **settings):
        return table_from_memory(X, y, None, DataSettings(**settings))

    assert table_of(EVENTS / 2).task == table_of(NUMBERS.astype(object)).task == "regression"
    assert table_of(EVENTS * 1.0).task == table_of(EVENTS / 2, task="classification").task == "classification"
    assert_array_equal(table_of(EVENTS, task="regression").outcome, EVENTS)
    table = table_of(np.rec.fromarrays([EVENTS > 0, TIMES], names="cens,stay"))
    assert (table.task, table.target, table.time) == ("survival", "cens", "stay")
    assert_array_equal([table.labels, table.outcome], [EVENTS, TIMES])
    with pytest.raises(InputError, match="the event as a bool"):
        table_of(np.rec.fromarrays([TIMES, EVENTS > 0]))


def test_features_that_restate_a_number(read):
    band = pd.cut(NUMBERS, [0, 45, 55, 100], labels=["low", "mid", "high"])
    table = read(X.assign(log=np.log(NUMBERS), band=band, close=NUMBERS + 3 * X.a, size=NUMBERS))
    assert noted(table, "'log', 'band' may only restate the target") and not table.identifiers


@pytest.mark.parametrize(
    ("censored", "event"),
    [
        (0, 1),
        (0.0, 1.0),
        (False, True),
        ("No", "YES"),
        ("alive", "Dead"),
        ("0:LIVING", "1:DECEASED"),
        ("0:DiseaseFree", "1:Recurred/Progressed"),
        ("censored", "event"),
        ("no event", "event"),
        ("relapse-free", "relapse"),
        ("Alive with disease", "Died of disease"),
    ],
)
def test_spellings_of_an_event(read, censored, event):
    table = read(STUDY.assign(died=np.where(EVENTS, event, censored)), time="Months")
    assert (table.task, table.classes, table.positive) == ("survival", ["censored", "event"], 1)
    assert (table.names, table.time, table.order) == (["a", "b", "c"], "months", None)
    assert_array_equal([table.labels, table.outcome], [EVENTS, TIMES])


@pytest.mark.parametrize(
    ("name", "censored", "event"),
    [("status", "1", "2"), ("status", "B", "A"), ("censored", "1", "0"), ("end", "Died of other causes", "Died")],
)
def test_a_coding_in_doubt_is_asked_for(read, name, censored, event):
    frame = X.assign(months=TIMES, **{name: np.where(EVENTS, event, censored)})
    with pytest.raises(InputError, match=r"Which value .* data\.positive"):
        read(frame, time="months")
    assert_array_equal(read(frame, time="months", positive=event).labels, EVENTS)


def test_every_row_may_have_the_event(read):
    table = read(STUDY.assign(died=1, months=with_first(TIMES, "")), time="months")
    assert_array_equal([table.labels, table.outcome], [np.ones(ROWS - 1), TIMES[1:]])


def test_the_event_need_not_be_the_last_column(read):
    assert read(STUDY[["died", "months", "a", "b"]], time="months").target == "died"
    assert read(X.assign(end=EVENTS, months=TIMES), time="months").target == "end"


@pytest.mark.parametrize(
    ("frame", "settings", "message"),
    [
        (X.assign(y=2.5), {"task": "regression"}, "is constant"),
        (X.assign(y=with_first(NUMBERS, "<10")), {}, "must hold numbers, but it has '<10'"),
        (X.assign(y=NUMBERS), {"positive": "1"}, "data.positive is for classes"),
        (X.assign(y=EVENTS), {"task": "regression", "classes": [0, 1]}, "data.classes is for classes"),
        (STUDY, {"task": "survival"}, "--time"),
        (STUDY, {"task": "regression", "time": "months"}, "data.time is for survival"),
        (STUDY, {"time": "month"}, "Did you mean 'months'"),
        (STUDY, {"time": "died", "target": "died"}, "is the target"),
        (STUDY, {"time": "months", "order": "months"}, "is the follow-up time"),
        (STUDY.assign(months=with_first(TIMES, 3, -2)), {"time": "months"}, "negative.* -2 in row 3"),
        (STUDY.assign(months=12), {"time": "months"}, "is constant"),
        (STUDY.assign(months=pd.date_range("2020", periods=ROWS)), {"time": "months"}, "holds dates"),
        (STUDY.assign(died="alive"), {"time": "months"}, "no events"),
        (STUDY.assign(died=np.where(EVENTS, "1", "")), {"time": "months"}, "If a blank means censored"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_outcomes(read, frame, settings, message):
    with pytest.raises(InputError, match=message):
        read(frame, **settings)


@pytest.mark.parametrize(
    ("target", "name", "is_barred"),
    [
        ("died", "months", True),
        ("DEATH_EVENT", "time", True),
        ("status", "Time (days)", True),
        ("fustat", "futime", True),
        ("fstat", "lenfol", True),
        ("OS", "OS.time", True),
        ("OS_STATUS", "DFS_MONTHS", True),
        ("vital_status", "days_to_last_follow_up", True),
        ("stroke", "time_to_stroke", True),
        ("class", "SurvivalMonths", True),
        ("died", "age_months", False),
        ("died", "prothrombin_time", False),
        ("died", "time_to_treatment", False),
        ("died", "disease_duration", False),
        ("died", "follow_up_visits", False),
        ("smoking_status", "years", False),
        ("fraud", "time", False),
        ("class", "duration", False),
    ],
)
def test_a_classifier_never_gets_the_follow_up_time(read, target, name, is_barred):
    table = read(X.assign(**{name: TIMES, target: EVENTS}))
    assert (table.identifiers, noted(table, "--time")) == ([3] * is_barred, is_barred)


def test_the_values_must_suit_a_follow_up_time(read):
    assert read(X.assign(time=TIMES, y=np.where(EVENTS, "dead", "alive"))).identifiers == [3]
    assert read(X.assign(time=TIMES, status=np.where(EVENTS, "bad", "good"))).identifiers == []
    assert read(X.assign(time=X.a, died=EVENTS)).identifiers == []
    assert read(X.assign(years=TIMES + 30 * EVENTS, died=EVENTS)).identifiers == []


def test_a_survival_study_never_gets_its_outcome_again(read):
    again = {"stay": (30.4 * TIMES).round(), "lost": 1 - EVENTS, "pfs_months": NUMBERS, "pfs_status": EVENTS[::-1]}
    assert read(STUDY.assign(**again), time="months", target="died").identifiers == [3, 4, 5, 6]


def test_a_regression_on_a_follow_up_time_points_to_survival(read):
    assert noted(read(STUDY, target="months"), "--time") and not noted(read(STUDY, target="a"), "--time")


def test_the_outcomes_of_new_rows():
    def new(frame, task, target, **settings):
        return new_rows_from_memory(frame, ["a"], {}, target, DataSettings(**settings), task=task, time="months")

    rows = new(X.assign(size=with_first(NUMBERS, None)), "regression", "size")
    assert_array_equal(rows.outcome, [np.nan, *NUMBERS[1:]])
    rows = new(STUDY.assign(died=with_first(np.where(EVENTS, "dead", "alive"), "")), "survival", "died")
    assert_array_equal([rows.outcome, rows.events], [TIMES, [-1, *EVENTS[1:]]])
    rows = new(X, "survival", "died")
    assert (rows.outcome, rows.events, rows.labels) == (None, None, None)
    assert_array_equal(new(STUDY.assign(died=EVENTS + 1), "survival", "died", positive="2").events, EVENTS)
    assert not new(STUDY.assign(died=1), "survival", "died", positive="2").events.any()
    rows = new(STUDY.assign(died=EVENTS + 1, months=-TIMES), "survival", "died")
    assert (rows.events == -1).all() and np.isnan(rows.outcome).all() and noted(rows, "not scored")
    assert_array_equal(rows.values[:, 0], X.a)


def test_inspect_describes_each_task(tmp_path, capsys):
    STUDY.to_csv(path := tmp_path / "study.csv", index=False)
    assert main(["inspect", str(path), "--time", "months"]) == 0
    assert f"{EVENTS.sum()}, with {ROWS - EVENTS.sum()} censored" in capsys.readouterr().out
    assert main(["inspect", "example:diabetes", "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["task"], facts["samples"], facts["outcome"]["most"]) == ("regression", 442, 346)
