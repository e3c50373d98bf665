"""An awkward form of a table scores within 3 points of the clean one, and noise scores at chance."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import cauchy, norm
from signals import QUICK, held_out, noise

from islands import run

TRAINING, ROWS = 400, 2400


def coded(frame, random, code):
    gaps = random.random(frame.shape) < 0.05
    return frame.mask(gaps), frame.mask(gaps, code)


def spelt(frame, column):
    return frame, frame.assign(x0=column)


def two_valued(frame, yes, no):
    ticked = frame["x0"] > 0
    return frame.assign(x0=1.0 * ticked), frame.assign(x0=[yes if tick else no for tick in ticked])


def days(frame):
    return pd.Timestamp("2015-06-01") + pd.to_timedelta(frame["x0"] * 500, "D")


FORMS = {
    "tick": lambda frame, _: two_valued(frame, 1, None),
    "text tick": lambda frame, _: two_valued(frame, "x", None),
    "none or unknown": lambda frame, _: two_valued(frame, "None", "Unknown"),
    "date": lambda frame, _: spelt(frame, days(frame).dt.strftime("%d/%m/%Y")),
    "time": lambda frame, _: spelt(frame, pd.to_datetime(frame["x0"] * 2 + 12, unit="h").dt.strftime("%H:%M")),
    "duration": lambda frame, _: spelt(frame, days(frame) - pd.Timestamp("2000-01-01")),
    "-999": lambda frame, random: coded(frame, random, -999),
    "9999": lambda frame, random: coded(frame, random, 9999),
    "skewed": lambda frame, _: (frame, np.exp(3 * frame).round(5)),
    "left-skewed": lambda frame, _: (frame, 10 - np.exp(-2 * frame)),
    "heavy-tailed": lambda frame, _: (frame, frame.apply(lambda z: cauchy.ppf(norm.cdf(z)))),
    "ranks": lambda frame, _: spelt(frame, frame["x0"].rank(method="first")),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("form", FORMS)
def test_the_awkward_form_scores_as_the_clean_one(form, seed):
    random = np.random.default_rng(seed)
    frame = noise(random, ROWS)
    labels = (frame["x0"] + frame["x1"] + 0.3 * random.normal(size=ROWS) > 0).to_numpy()
    (clean, _), (awkward, chosen) = (held_out(table, labels, TRAINING) for table in FORMS[form](frame, random))
    assert awkward > clean - 3 > 75
    assert chosen >= {"x0", "x1"}


@pytest.mark.parametrize(("seed", "classes", "model"), [(0, 2, "elm"), (1, 3, "elm"), (2, 2, "rules"), (3, 3, "rules")])
def test_hundreds_of_categories_score_as_their_true_kinds_do(seed, classes, model):
    random = np.random.default_rng(seed)
    frame, codes = noise(random, 5000), random.integers(200, size=5000)
    kinds = random.integers(classes, size=200)[codes]
    labels = np.where(random.random(5000) < 0.15, random.integers(classes, size=5000), kinds)
    (clean, _), (awkward, chosen) = (
        held_out(frame.assign(place=[f"Z{code}" for code in own]), labels, 3000, model=model) for own in (kinds, codes)
    )
    assert awkward > clean - 3 > 80
    assert "place" in chosen


@pytest.mark.parametrize("seed", range(3))
def test_categories_of_noise_do_not_lure_the_search_or_the_model(seed):
    random = np.random.default_rng(seed)
    frame = noise(random, ROWS)
    labels = (frame["x0"] + random.normal(size=ROWS) > 0).to_numpy()
    awkward = frame.assign(place=[f"Z{code}" for code in random.integers(150, size=ROWS)])
    forced = held_out(awkward, labels, TRAINING, **{"select.include": ["place"]})[0]
    assert min(forced, held_out(awkward, labels, TRAINING)[0]) > held_out(frame, labels, TRAINING)[0] - 3


@pytest.mark.parametrize("seed", range(2))
def test_being_measured_scores_as_a_column_that_says_so_and_the_result_tells(seed, tmp_path):
    random = np.random.default_rng(seed)
    frame, ill = noise(random, ROWS), random.random(ROWS) < 0.5
    absent = random.random(ROWS) < np.where(ill, 0.1, 0.8)
    awkward = frame.assign(x0=frame["x0"].mask(absent))
    assert held_out(awkward, ill, TRAINING)[0] > held_out(frame.assign(x0=1.0 * absent), ill, TRAINING)[0] - 3 > 75
    result = run(awkward.assign(y=ill)[:300], settings=QUICK | {"evaluate.folds": 0}, out=tmp_path / "r.h5", quiet=True)
    assert any(note.startswith("Being measured") and "'x0'" in note for note in result.notes)
    assert "The model uses whether a value is missing, for 'x0'." in result.notes
    assert ("x0", "(missing)") in result.class_means.index


def cohort(seed, rows, share=0.5, markers=3, gap=1.5):
    random = np.random.default_rng(seed)
    frame, ill = noise(random, rows, 30) + 8, random.random(rows) < share
    frame.iloc[:, :markers] += gap * ill[:, None]
    return frame, ill


def shift_notes(result, frame):
    return [note for note in result.predict(frame).attrs["notes"] if "shifted" in note]


@pytest.mark.parametrize(("markers", "gap"), [(3, 1.5), (1, 2.5)])
def test_a_shifted_cohort_gets_a_note_and_another_mix_of_classes_does_not(tmp_path, markers, gap):
    frame, ill = cohort(0, 300, 0.5, markers, gap)
    settings = QUICK | {"evaluate.folds": 0, "select.size": markers, "select.include": list(frame)[:markers]}
    result = run(frame.assign(y=ill), settings=settings, out=tmp_path / "r.h5", quiet=True)
    for seed, share in enumerate([0, 0.1, 0.5, 0.9, 1], 1):
        assert not any(shift_notes(result, cohort(seed, rows, share, markers, gap)[0]) for rows in (1, 8, 300))
    for shift in (1, -1):
        [note] = shift_notes(result, cohort(9, 200, 0.5, markers, gap)[0] + shift)
        assert "'x0'" in note and "data.transform" in note


def test_no_shift_moves_a_model_of_ranks(tmp_path):
    (frame, ill), (new, truth) = cohort(0, 300), cohort(1, 300)
    settings = QUICK | {"evaluate.folds": 0, "data.transform": "rank", "select.include": ["x0", "x1", "x2"]}
    result = run(frame.assign(y=ill), settings=settings, out=tmp_path / "r.h5", quiet=True)
    predictions = result.predict(new)
    pd.testing.assert_frame_equal(result.predict(2 * new + np.arange(300)[:, None] / 8), predictions)
    assert (predictions["prediction"] == truth.astype(str)).mean() > 0.83
