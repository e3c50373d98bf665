"""Dates, times and durations are numbers, in training and in new rows."""

import numpy as np
import pandas as pd
import pytest
from signals import table_of

from islands.errors import InputError
from islands.io.build import new_rows_from_memory
from islands.io.times import read_times
from islands.settings import DataSettings

SECONDS = np.random.default_rng(0).integers(-(10**9), 2 * 10**9, 60)
MOMENTS = pd.to_datetime(SECONDS, unit="s")
DAY, MINUTE = 86400, 60


def cells(*words):
    return np.array(words, object)


def read_again(table, frame, dates="auto"):
    return new_rows_from_memory(
        frame, table.names, table.levels, "y", DataSettings(dates=dates), reading=table.reading
    ).values


@pytest.mark.parametrize(
    ("form", "step"),
    [
        *(
            (form, DAY)
            for form in ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%-m/%-d/%y", "%d-%b-%y", "%d%b%Y"]
        ),
        *((form, DAY) for form in ("%Y_%m_%d", "%Y年%-m月%-d日", "%Y.%m.%d.", "%-d. %-m. %Y")),
        *((form, 1) for form in ("%d%b%Y:%H:%M:%S", "%a %b %e %H:%M:%S %Y", "%a %b %d %H:%M:%S CEST %Y")),
        *((form, 1) for form in ("%Y-%m-%d %H:%M:%S EST", "%Y-%m-%d_%H-%M-%S")),
        ("%d.%m.%Y %H.%M", MINUTE),
        *((form, DAY) for form in ("%B %-d, %Y", "%a, %d %b %Y", "%-dth %B %Y", "%d.%m.%y", "%Y-%b-%d")),
        *((form, 1) for form in ("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M:%S UTC")),
        *((form, MINUTE) for form in ("%m/%d/%Y %-I:%M %p", "%d.%m.%Y, %H:%M", "%Y-%m-%d %-H:%M")),
    ],
)
def test_dates_are_days_since_1970(form, step):
    table = table_of(pd.DataFrame({"seen": ["", "unknown", *MOMENTS.strftime(form)]}))
    np.testing.assert_allclose(table.values[:, 0], [np.nan, np.nan, *(SECONDS // step * step / DAY)], atol=1e-8)
    assert (table.levels, table.identifiers, table.reading.dates) == ({}, [], {0})
    assert any("Read as dates" in note and "'seen'" in note for note in table.notes)


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (MOMENTS, SECONDS / DAY),
        (MOMENTS.tz_localize("UTC").tz_convert("Asia/Kolkata"), SECONDS / DAY),
        (MOMENTS.date, SECONDS // DAY),
        (MOMENTS.time, SECONDS % DAY / 3600),
        (pd.to_timedelta(SECONDS, "s"), SECONDS / 3600),
        (pd.to_timedelta(SECONDS, "s").to_pytimedelta().astype(str), SECONDS / 3600),
        (pd.period_range("1970-01", periods=4, freq="M"), [0, 31, 59, 90]),
        (pd.period_range("1970-01", periods=4, freq="Q"), [0, 90, 181, 273]),
        (pd.date_range("1971-01-01", periods=40), 365 + np.arange(40)),  # they count the rows, and are no id
        (["01/01/1970", "01/02/1970", "01/03/1970", "01/04/1970"], [0, 31, 59, 90]),
        (["Jan 1970", "February 1970", "03/1970", "1970-04"], [0, 31, 59, 90]),
        (["8:30", "12:15 am", "12:15 PM", "36:00:36"], [8.5, 0.25, 12.25, 36.01]),
        (["Q1 1970", "Q2-1970", "1970-W02", "1970-W03"], [0, 90, 4, 11]),
        (["8h30", "12 am", "3PM", "9:15"], [8.5, 0, 15, 9.25]),
        (["59:24", "1:00:36", "45:00", "1:30:00"], [0.99, 1.01, 0.75, 1.5]),
        (["1h 30m", "2 Days", "45 min", "1 week, 1 day"], [1.5, 48, 0.75, 192]),
        (["PT1H30M", "P2D", "P1M", "1y 1m"], [1.5, 48, 730.5, 9496.5]),
    ],
)
def test_frames_and_other_spellings(column, expected):
    frame = pd.DataFrame({"when": column})
    table = table_of(frame)
    np.testing.assert_allclose(table.values[:, 0], expected, atol=1e-8)
    np.testing.assert_array_equal(read_again(table, frame[1:2]), table.values[1:2])
    assert not table.identifiers


@pytest.mark.parametrize(
    "words",
    [
        "10-19 20-29",
        "1:2 1:160 1:80",
        "12D 14H 3S",
        "0/1 1/1",
        "1.2.10 1.3.11",
        "MARCH1 SEPT9",
        "2020-21 2019-20",
        "1-2-3",
    ],
)
def test_what_only_looks_like_a_time_stays_text(words):
    assert read_times(cells(*words.split())) is None


def test_a_date_that_reads_both_ways_needs_a_neighbour_or_the_key():
    frame = pd.DataFrame({"seen": ["02/03/1970", "04/01/1970"] * 2, "x": [1.5, 2, 3, 1]})
    with pytest.raises(InputError, match=r"'02/03/1970' may have the day or the month first.*data\.dates"):
        table_of(frame)
    assert table_of(frame, dates="day-first").values[:2, 0].tolist() == [60, 3]
    assert table_of(frame.assign(born="12/31/1950")).values[:2, 0].tolist() == [33, 90]
    assert table_of(frame, drop=["seen"]).identifiers == [0]
    for key in ({"dates": "text"}, {"categorical": ["seen"]}):
        assert table_of(frame, **key).levels == {0: ["02/03/1970", "04/01/1970"]}


def test_new_dates_are_read_in_the_order_of_training():
    table = table_of(pd.DataFrame({"seen": MOMENTS.strftime("%m/%d/%Y")}))
    new = pd.DataFrame({"seen": ["02/03/1970", "1970-02-03", None]})
    np.testing.assert_array_equal(read_again(table, new)[:, 0], [33, 33, np.nan])
    assert read_again(table, new, "day-first")[0] == 60
    for wrong in ("31/01/1970", 25602):
        with pytest.raises(InputError, match="should hold month-first dates"):
            read_again(table, pd.DataFrame({"seen": [wrong]}))
    with pytest.raises(InputError, match="day or the month first"):
        read_again(table_of(pd.DataFrame({"seen": MOMENTS})), new)


def test_a_word_among_dates_is_named_and_can_be_called_missing():
    frame = pd.DataFrame({"seen": ["pending", *MOMENTS.strftime("%Y-%m-%d")]})
    with pytest.raises(InputError, match="should hold dates, but has 'pending'"):
        table_of(frame)
    assert np.isnan(table_of(frame, missing=["pending"]).values[:, 0]).tolist() == [True] + [False] * 60


def test_a_transform_leaves_dates_alone():
    frame = pd.DataFrame({"seen": MOMENTS.date, "gene": 3})
    assert table_of(frame, transform="log2").values.tolist() == [[day, 2] for day in SECONDS // DAY]
