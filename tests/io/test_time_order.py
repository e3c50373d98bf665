"""data.order: the tables that are found to be time series, and those that are only sorted."""

import numpy as np
import pandas as pd
import pytest
from dependent_rows import days, drifting, labelled, noise, panel, runs, table_of, with_first
from scipy.signal import lfilter

from islands.errors import InputError
from islands.io.describe import describe_text

pytestmark = pytest.mark.parametrize("seed", range(2))
ROWS = np.arange(600)


@pytest.mark.parametrize("arrangement", [ROWS, ROWS[::-1], ROWS * 7 % 600])
@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("date", days(600)),
        ("seen", pd.to_datetime(days(600)).strftime("%d/%m/%Y")),
        ("t", ROWS),
        ("Time (s)", ROWS / 8),
    ],
)
def test_a_column_gives_the_order_however_the_file_is_sorted(seed, name, times, arrangement):
    table = table_of(with_first(drifting(np.random.default_rng(seed)), name, times).iloc[arrangement])
    assert np.array_equal(table.order, arrangement) and table.groups is None and table.identifiers == [0]
    assert "600, in time order" in describe_text(table) and f"in the order of {name!r}" in describe_text(table)


def test_dates_in_the_index(seed):
    frame = drifting(np.random.default_rng(seed)).set_axis(pd.to_datetime(days(600)))
    assert np.array_equal(table_of(frame[::-1]).order, ROWS[::-1])


@pytest.mark.parametrize(("walks", "columns"), [(8, 8), (1, 20), (300, 300)])
def test_without_times_the_file_gives_the_order(seed, walks, columns):
    table = table_of(drifting(np.random.default_rng(seed), 600, walks, columns))
    assert np.array_equal(table.order, ROWS) and table.groups is None


def test_a_series_that_forgets_its_past_and_sets_the_label(seed):
    frame = noise(np.random.default_rng(seed), 600).apply(lambda steps: lfilter([1], [1, -0.8], steps))
    assert table_of(labelled(frame, frame.x0 > 0)).order is not None


def test_a_month_that_comes_round_again_is_not_the_time(seed):
    frame = with_first(drifting(np.random.default_rng(seed)), "day_of_month", ROWS % 30)
    assert np.array_equal(table_of(frame).order, ROWS)


@pytest.mark.parametrize("keys", [["date"], ["shop", "date"], ["x0"]])
def test_a_panel_is_ordered_by_its_dates(seed, keys):
    frame = panel(np.random.default_rng(seed)).sort_values(keys, kind="stable")
    assert np.array_equal(table_of(frame).order, pd.factorize(frame.date, sort=True)[0])


@pytest.mark.parametrize("shared", [False, True])
def test_patients_need_an_order_too_only_if_they_drift_together(seed, shared):
    frame = panel(np.random.default_rng(seed), shared=shared)
    table = table_of(frame.assign(shop=frame.shop + "1").rename(columns={"shop": "patient_id"}))
    assert table.groups.max() == 7 and (table.order is not None) == shared


def test_a_table_that_is_only_sorted_is_no_series(seed):
    random = np.random.default_rng(seed)
    plain, size, site = noise(random, 600), np.sort(random.lognormal(size=600)), ROWS // 60
    dated = with_first(plain.assign(follow_up=600 - ROWS, day_of_year=ROWS % 365), "date", days(600))
    for frame in (
        labelled(dated, (ROWS > 300) ^ (random.random(600) < 0.05)),
        labelled(dated, runs(random, 600)),
        labelled(plain.add(3.0 * (ROWS > 300), axis=0), ROWS > 300),
        labelled(plain.add(3.0 * (ROWS // 150 % 2), axis=0), ROWS // 150 % 2),
        labelled((plain / 3).add(np.log(size), axis=0).assign(size=size), size + plain.x0 / 10 > 1),
        labelled(with_first(plain + 2 * noise(random, 10).to_numpy()[site], "site", site), runs(random, 600)),
        labelled(drifting(random), random.random(600) < 0.5),
    ):
        assert table_of(frame).order is None


def test_the_job_overrides_what_would_be_found(seed):
    frame = with_first(drifting(np.random.default_rng(seed)), "wave", 9 - ROWS // 100)
    assert table_of(frame, order=None).order is None
    named = table_of(frame, order="Wave")
    assert np.array_equal(named.order, 5 - ROWS // 100) and "wave" not in named.names
    for cells, fault in ((1, "the same in every row"), ("soon", "has 'soon'"), (frame.wave.shift(), "a missing cell")):
        with pytest.raises(InputError, match=fault):
            table_of(frame.assign(wave=cells), order="wave")


@pytest.mark.parametrize("form", ["unix", "milliseconds", "camel case", "calendar"])
def test_a_shuffled_series_is_ordered_by_times_that_are_plain_numbers(seed, form):
    random, steps, dates = np.random.default_rng(seed), np.arange(600), pd.date_range("2020-01-01", periods=600)
    times = {
        "unix": {"created": 1_600_000_000 + 3600 * steps},
        "milliseconds": {"created": 1_600_000_000_000 + 250 * steps},
        "camel case": {"elapsedTime": steps / 4},
        "calendar": {"Day": dates.day, "Month": dates.month, "Year": dates.year},
    }
    shuffled = random.permutation(steps)
    frame = pd.DataFrame(times[form]).join(drifting(random))
    np.testing.assert_array_equal(table_of(frame.iloc[shuffled].reset_index(drop=True)).order, shuffled)


def test_the_index_of_a_sample_is_a_time_only_where_the_files_order_is(seed):
    series = drifting(random := np.random.default_rng(seed))
    by_class = series.sort_values(series.columns[-1], kind="stable", ignore_index=True)
    sample = random.permutation(600)[:450]
    assert np.array_equal(table_of(series.iloc[sample]).order, np.argsort(np.argsort(sample)))
    assert table_of(by_class.iloc[sample]).order is table_of(by_class.iloc[np.sort(sample)]).order is None
