"""Whole studies on rows that are not independent: noise scores at chance, and a signal as well as in a clean table."""

import numpy as np
import pytest
from dependent_rows import days, drifting, labelled, noise, oversampled, panel, replicates, with_first
from tables import QUICK

from islands import IslandClassifier, IslandSelector, run
from islands.errors import DataWarning

INDEPENDENT = {"data.groups": None, "data.order": None}
BRIEF = QUICK | {"budget.epochs": 1, "budget.effort": 0.1, "evaluate.repeats": 1, "model": "linear"}
WHOLE = {"select.size": 8, "model": "elm", "islands.count": 1}  # of the noise, which leaks most and needs no search


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def study(frame, settings=None):
    return run(frame, settings=BRIEF | (settings or {}), quiet=True)


def with_ids(frame, who):
    return with_first(frame, "patient_id", [f"P{number}" for number in who])


NOISE = {
    "copies": lambda random: oversampled(random, random.choice([0, 0.02]))[0],
    "patients": lambda random: with_ids(*replicates(random, 0.2, each=5, columns=8)),
    "dated drift": lambda random: with_first(drifting(random, 300), "date", days(300))[::-1],
    "panel": lambda random: panel(random, 2, 150, shared=True),
}


@pytest.mark.parametrize("kind", NOISE)
def test_noise_scores_at_chance(kind):
    frames = [NOISE[kind](np.random.default_rng(seed)) for seed in range(2)]
    # Held-out scores on noise fall a little below a half, since training has least of what the test has most.
    assert np.mean([study(frame, WHOLE).holdout["balanced_accuracy"] for frame in frames]) == pytest.approx(
        0.46, abs=0.1
    )
    assert study(frames[0], WHOLE | INDEPENDENT).holdout["balanced_accuracy"] > 0.7


def test_a_signal_scores_as_it_does_without_the_copies():
    random = np.random.default_rng(0)
    clean = noise(random, 400)
    clean = labelled(clean, clean.x0 + clean.x1 > 1)
    copied = clean.loc[clean.index.repeat(np.where(clean.outcome == "ill", 3, 1))].reset_index(drop=True)
    results = [study(frame, {"select.enumerate": True, "select.max_size": 3}) for frame in (clean, copied)]
    assert all({"x0", "x1"} <= set(result.selected) for result in results)
    assert np.ptp([result.holdout["balanced_accuracy"] for result in results]) < 0.03


def test_a_signal_is_found_among_drift():
    random = np.random.default_rng(0)
    frame = drifting(random, 900, walks=7)
    frame["x7"] += 2 * (frame.outcome == "ill")
    result = study(frame, {"select.max_size": 2, "select.enumerate": True, "evaluate.folds": 5})
    assert result.selected == ["x7"] and result.predictions["row"].min() == 300
    assert result.holdout["balanced_accuracy"] == pytest.approx(0.84, abs=0.03)
    assert any("time series" in note for note in result.notes)


@pytest.mark.parametrize("donors", [4, 8])
def test_a_few_huge_groups(donors):
    random, donor = np.random.default_rng(0), np.arange(2000) * donors // 2000
    frame = with_first(noise(random, 2000, 4), "donor", donor)
    frame["x1"] += 2 * (donor % 2)
    settings = {key: value for key, value in BRIEF.items() if key != "evaluate.folds"}
    result = run(labelled(frame, donor % 2), settings=settings | {"select.size": 1}, quiet=True)
    assert result.selected == ["x1"] and result.predictions["fold"].nunique() == min(donors, 5)
    assert result.holdout["balanced_accuracy"] == pytest.approx(0.84, abs=0.03 if donors == 8 else 0.05)


@pytest.mark.parametrize("model", ["elm", "svm", "perceptron", "rules"])
def test_a_class_of_one_in_a_thousand(model):
    def cohort(seed):
        x, is_ill = noise(np.random.default_rng(seed), 40_000, 6), np.arange(40_000) >= 39_960
        return x.assign(x3=x.x3 + 3 * is_ill), is_ill

    settings = BRIEF | {"model": model, "budget.epochs": 2, "select.enumerate": False}
    classifier, (x, is_ill) = IslandClassifier(1, settings=settings).fit(*cohort(0)), cohort(1)
    assert x.columns[classifier.support_].tolist() == ["x3"]
    assert classifier.predict_proba(x)[:, 1].mean() == pytest.approx(0.001, rel=0.4)
    predicted = classifier.predict(x)
    assert (predicted[is_ill].mean() + (~predicted[~is_ill]).mean()) / 2 > (0.7 if model == "rules" else 0.88)


def test_the_estimators_find_groups_and_say_so():
    frame, _ = replicates(np.random.default_rng(0), 0.0, 40, 6)
    x, y = frame.iloc[:, :-1].to_numpy(), frame.outcome
    with pytest.warns(DataWarning, match="Copies stay together"):
        found = IslandSelector(4, settings=BRIEF).fit(x, y)
    loose = IslandSelector(4, settings=BRIEF | INDEPENDENT).fit(x, y)
    assert found.front_["loss"].min() > loose.front_["loss"].min() + 0.3
