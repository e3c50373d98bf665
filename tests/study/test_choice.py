"""The size, the model and the probabilities, as the inner held-out rows choose them."""

import numpy as np
import pandas as pd
import pytest
from tables import QUICK, chosen, planted

from islands import InputError, IslandClassifier, load, run
from islands.cli import main
from islands.errors import DataWarning

CHEAP = QUICK | {"evaluate.folds": 0, "budget.effort": 0.3}
NOISE = planted(rows=80, features=60, informative=0, share=0.3)


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def study(frame, **settings):
    return run(frame, settings=CHEAP | {key.replace("__", "."): value for key, value in settings.items()}, quiet=True)


def test_noise_names_no_feature_and_gives_the_base_rates():
    NOISE.to_csv("noise.csv", index=False)
    settings = [f"--set={key}={value}" for key, value in (CHEAP | {"evaluate.folds": 2}).items()]
    assert main(["run", "noise.csv", "--out", "noise.h5", *settings]) == 0
    result = load("noise.h5")
    assert (result.selected, result.cost, result.beats_chance) == ([], 0, False)
    assert result.sizes.query("chosen")["size"].tolist() == [0]
    predicted = result.predict(NOISE)
    np.testing.assert_allclose(predicted["probability_case"], 0.3)
    assert set(predicted["prediction"]) == {"control"}


def test_on_noise_the_selector_keeps_one_column_and_the_classifier_none():
    with pytest.warns(DataWarning, match="kept only so that a pipeline runs"):
        assert len(chosen(NOISE, **CHEAP)) == 1
    with pytest.warns(DataWarning, match="says the same of every row"):
        classifier = IslandClassifier(settings=CHEAP).fit(x := NOISE.iloc[:, :-1], NOISE["label"])
    assert not classifier.support_.any()
    np.testing.assert_allclose(classifier.predict_proba(x), np.tile([0.3, 0.7], (len(x), 1)))


@pytest.mark.parametrize(
    "settings",
    [
        {"select.size": 6},
        {"select.size": "best", "model": "svm"},
        {"referee": "perceptron", "model": "perceptron", "islands.kinds": "perceptron"},
    ],
)
def test_an_answer_that_is_asked_for_keeps_its_features_but_claims_nothing_on_noise(settings):
    result = study(NOISE, **settings)
    assert result.selected
    np.testing.assert_allclose(result.predict(NOISE)["probability_case"], 0.3)


def test_noise_is_not_added_to_included_features():
    real = [f"f{index}" for index in range(5)]
    for seed in range(3):
        result = study(planted(features=8, informative=5, shift=0.7, seed=seed), select__include=real)
        assert (result.selected, result.beats_chance) == (real, True)


def test_too_many_features_for_a_weak_signal_are_as_sure_as_they_are_right():
    """One table's 120 rows can mislead by a tenth either way, so the mean over some tables is judged."""
    excess = []
    for seed in range(5):
        frame = planted(rows=1120, features=300, shift=0.9, seed=seed)
        said = study(frame[:120], select__size=15, model="elm").predict(frame[120:])
        sureness = np.maximum(said["probability_case"], said["probability_control"]).mean()
        excess.append(sureness - np.mean(said["prediction"].to_numpy() == frame["label"][120:]))
    assert abs(np.mean(excess)) < 0.04


@pytest.mark.parametrize("metric", ["balanced", "auc"])
def test_the_model_is_linear_unless_the_truth_bends(metric):
    frame = planted(rows=400, features=12, informative=2)
    result = study(frame, select__metric=metric)
    assert (result.selected, result.model) == (["f0", "f1"], "linear")
    assert result.front.query("chosen")["features"].tolist() == [result.selected]
    result = study(frame.assign(label=frame["f5"] * frame["f7"] > 0), select__metric=metric)
    assert (result.selected, result.model) == (["f5", "f7"], "elm")


@pytest.mark.parametrize(("aim", "label"), [("sensitivity", "case"), ("specificity", "control")])
def test_the_threshold_aims_for_a_share_of_new_rows(aim, label):
    frame = planted(rows=5000, features=6, shift=0.7, share=0.4)
    predicted = study(frame[:1000], **{f"select.{aim}": 0.95}).predict(frame[1000:].query("label == @label"))
    assert np.mean(predicted["prediction"] == label) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"select.specificity": 0.9}, "cannot aim for both"), ({"model": "rules"}, "no threshold"), ({}, "two classes")],
)
def test_an_aim_that_cannot_be_met_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        study(NOISE.assign(label=list("abcd") * 20), select__sensitivity=0.9, **settings)


def test_an_outcome_that_changes_once_in_time_is_refused_and_not_called_chance():
    x = pd.DataFrame({"day": np.arange(100), "level": np.random.default_rng(0).normal(np.arange(100) // 50 * 5)})
    with pytest.raises(InputError, match="cannot be told from its time"):
        IslandClassifier(settings={"data.order": "day"}).fit(x, np.arange(100) >= 50)
