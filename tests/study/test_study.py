"""Whole studies: the estimate, its honesty, and the result file."""

import json
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from tables import QUICK, planted

from islands import InputError, load, run
from islands.cli import main

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def study(frame, **settings):
    return run(frame, target="label", settings=QUICK | settings, quiet=True)


def test_the_estimate_is_that_of_the_stored_predictions():
    frame = planted()
    result = study(frame)
    rows = result.predictions
    assert sorted(rows["row"]) == list(range(len(frame)))
    assert rows["label"].tolist() == frame["label"][rows["row"]].tolist()
    assert result.holdout["accuracy"] == metrics.accuracy_score(rows["label"], rows["prediction"]) > 0.75
    assert result.baselines["majority"]["balanced_accuracy"] == pytest.approx(0.5, abs=0.01)
    assert min(result.baselines[name]["auc"] for name in ("all_features", "f_test")) > 0.8
    assert load(result.path).front.equals(result.front)


def test_held_out_rows_touch_nothing():
    """Wreck the rows that the first fold tests on: its choice, and its predictions for the others, stay the same."""
    frame = planted(rows=90)
    frame.iloc[::4, 0] = np.nan
    before = study(frame)
    tested = before.predictions.query("fold == 1")
    frame.iloc[tested["row"][5:], :-1] = np.random.default_rng(0).normal(1e3, 1e3, (len(tested) - 5, 30))
    after = study(frame)
    assert after.folds.iloc[0].equals(before.folds.iloc[0])
    assert after.predictions[:5].equals(before.predictions[:5])
    assert after.folds["loss"][1] != before.folds["loss"][1]


def test_noise_is_estimated_at_chance_though_the_search_fits_it():
    results = [study(planted(rows=60, features=500, informative=0, seed=seed)) for seed in range(6)]
    assert abs(np.mean([result.holdout["balanced_accuracy"] for result in results]) - 0.5) < 0.07
    assert max(result.front["loss"].min() for result in results) < 0.85


def test_groups_of_near_copies_are_estimated_at_chance():
    random, patients = np.random.default_rng(0), planted(rows=150, features=10, informative=0)
    frame = patients.loc[np.repeat(patients.index, 5)].reset_index(names="family")
    frame.iloc[:, 1:-1] += random.normal(0, 0.02, (750, 10))
    honest = study(frame, **{"data.groups": "family"})
    leaky = study(frame.drop(columns="family"), **{"data.groups": None})
    assert abs(honest.holdout["balanced_accuracy"] - 0.5) < 0.08
    assert leaky.holdout["balanced_accuracy"] > 0.85
    assert honest.front["loss"].min() > leaky.front["loss"].min() + 0.3  # the search's own validation keeps them too


def test_a_fold_must_train_on_more_than_one_group():
    frame = planted().assign(site=["north", "south"] * 100)
    with pytest.raises(InputError, match="train on a single group"):
        study(frame, **{"data.groups": "site", "evaluate.folds": 2})


def test_a_rare_class_counts_and_probabilities_are_calibrated():
    frame = planted(rows=2000, features=8, shift=0.7, share=0.1)
    balanced, plain = study(frame), study(frame, **{"select.metric": "accuracy"})
    assert balanced.positive == "case"
    assert min(balanced.holdout["sensitivity"], balanced.holdout["specificity"]) > 0.62
    assert plain.holdout["accuracy"] > 0.89 > balanced.holdout["accuracy"]
    for rows in (balanced.predictions, plain.predictions):
        bins = pd.qcut(rows["probability_case"], 5)
        gaps = (rows["probability_case"] - (rows["label"] == "case")).groupby(bins).mean()
        assert gaps.abs().max() < 0.04


def test_classes_with_fewer_rows_than_folds():
    frame = planted(rows=60)
    frame.loc[:2, "label"] = ["lone", "pair", "pair"]
    result = study(frame, **{"data.min_class_size": 1})
    assert any("'lone' (1), 'pair' (2)" in note for note in result.notes)
    assert np.isfinite(list(result.holdout.values())).all()


def test_figures_of_the_chosen_features():
    frame = planted(rows=400, informative=2)
    frame["f0"] += 0.8 * (frame["label"] == "case")
    frame.insert(2, "twin", frame["f1"])
    result = study(frame, **{"select.size": 3})
    table = result.chosen.set_index("name")
    assert table.index[0] == "f0"
    assert table["stand_ins"].sum() == list({"f1", "twin"} - set(result.selected))
    assert table["importance"].iloc[0] > 2 * table["importance"].iloc[1] > 0
    counts = result.folds["features"].explode().value_counts().reindex(result.features["name"], fill_value=0)
    np.testing.assert_allclose(result.features["frequency"], counts / 3)
    assert result.features["importance"].isna().tolist() == (counts == 0).tolist()


def test_show_has_the_promised_keys(capsys):
    result = study(planted())
    assert main(["show", str(result.path), "--json"]) == 0
    shown = json.loads(capsys.readouterr().out)
    assert (shown["status"], shown["selected"], shown["cost"]) == ("finished", result.selected, len(result.selected))
    assert set(shown["front"][0]) >= {"size", "loss", "cost", "features"}
    assert set(shown["islands"][0]) >= {"kind", "seed", "activation", "hidden", "evaluations"}
    assert all(0 <= shown["holdout"][name] <= 1 for name in ("accuracy", "balanced_accuracy", "auc", "f1"))
    assert shown["evaluations"] == pytest.approx(sum(island["evaluations"] for island in shown["islands"]), abs=4)


def test_every_group_of_the_file_is_documented():
    with h5py.File(study(planted()).path) as file:
        names = [*file, *file.attrs]
    manual = (ROOT / "docs" / "result-file.md").read_text()
    assert [name for name in names if f"`{name}`" not in manual] == []


@pytest.mark.skipif(not shutil.which("h5dump"), reason="needs h5dump")
def test_h5dump_reads_the_file():
    frame = planted(rows=100).rename(columns={"f0": "a/b ü"})
    dump = subprocess.run(["h5dump", study(frame).path], capture_output=True, check=True)
    assert b'"a/b ' in dump.stdout
    assert not dump.stderr


def test_the_papers_job():
    result = run(ROOT / "jobs" / "ipe-elm.yaml", settings=QUICK | {"budget.effort": 1}, quiet=True)
    assert result.migrations.empty
    assert result.islands["hidden"].between(0.02 * 569 - 1, 0.1 * 569 + 1).all()
    assert result.holdout["accuracy"] > 0.93


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv"], "absent.csv"),
        (["table.csv", "--target", "lable"], "Did you mean 'label'?"),
        (["table.csv", "--set", "budget.epoch=3"], "Did you mean 'budget.epochs'?"),
        (["table.csv", "--set", "seed"], "KEY=VALUE"),
        (["table.csv", "--set", "data.classes=case"], "class"),
        (["table.csv", "--set", "evaluate.folds=300"], "too few rows"),
        (["table.csv", "--out", "taken.h5"], "exists already"),
        (["table.csv", "--out", "table.csv", "--overwrite"], "is an input"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(arguments, message, capsys):
    planted().to_csv("table.csv", index=False)
    Path("taken.h5").write_text("mine")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    assert main(["run", *arguments]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before
