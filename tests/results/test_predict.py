import io
import re

import numpy as np
import pandas as pd
import pytest
from clinic import FORMULA, QUICK, SCRIPT, SIGNAL, patients, study
from sklearn import metrics

from islands import InputError, IslandClassifier, load, run
from islands.cli import main


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return study(tmp_path_factory.mktemp("run"), data_positive="+ve")


@pytest.fixture
def predict(result, tmp_path, capsys):
    def command(table, *options, status=0):
        table.to_csv(tmp_path / "new.csv", index=False)
        assert main(["predict", str(result.path), str(tmp_path / "new.csv"), *map(str, options)]) == status
        return capsys.readouterr()

    return command


def test_new_rows_may_have_another_encoding(result, predict, tmp_path):
    new = patients(20, seed=1)
    new.to_csv(tmp_path / "wide.csv", index=False, encoding="utf-16")
    with pytest.raises(InputError, match=r"data\.encoding"):
        result.predict(tmp_path / "wide.csv")
    predictions = result.predict(tmp_path / "wide.csv", settings={"data.encoding": "utf-16"})
    assert predictions["probability_+ve"].tolist() == result.predict(new)["probability_+ve"].tolist()
    assert "part of the model" in predict(new, "--set", "data.transform=log2", status=2).err


def test_only_the_chosen_columns_are_needed_in_any_order(result, predict):
    new = patients(40, seed=1)
    whole = pd.read_csv(io.StringIO(predict(new).out))
    bare = pd.read_csv(io.StringIO(predict(new[result.selected[::-1]]).out))
    shared = ["prediction", "probability_+ve", "probability_-ve"]
    assert list(whole) == ["id", *shared, "label"]
    assert list(bare) == ["row", *shared]
    assert whole[shared].equals(bare[shared])
    assert whole["id"].tolist() == new["patient id"].tolist()
    assert (whole["prediction"] == new["outcome"]).mean() > 0.8


def test_the_file_holds_the_model_that_was_fitted(result):
    X, new = patients().drop(columns="outcome"), patients(30, seed=1).drop(columns="outcome")
    job = QUICK | {f"select.{key}": value for key, value in result.job["select"].items()}
    fitted = IslandClassifier(settings=job).fit(X, patients()["outcome"])
    predictions = load(result.path).predict(new)
    assert predictions["prediction"].tolist() == fitted.predict(new).tolist()
    np.testing.assert_array_equal(predictions.filter(like="probability"), fitted.predict_proba(new))


def test_a_frame_keeps_its_index_and_one_row_is_enough(result):
    new = patients(10, seed=1).set_axis(list("abcdefghij"))
    pd.testing.assert_frame_equal(result.predict(new[3:4]), result.predict(new)[3:4], atol=1e-5)
    assert result.predict(new).index.equals(new.index)


def test_unseen_categories_and_missing_cells_are_predicted_and_pointed_out(predict):
    new = patients(20, seed=1).drop(columns="outcome")
    new.loc[0, SIGNAL[2]], new.loc[[1, 2], FORMULA] = "annex", np.nan
    out, err = predict(new)
    assert pd.read_csv(io.StringIO(out)).notna().all(axis=None)
    assert f"2 rows with no value in {FORMULA!r}" in err
    assert f"1 row with a category that training never saw in {SIGNAL[2]!r}" in err


def test_other_units_are_pointed_out(predict):
    new = patients(20, seed=1)
    assert "training range" not in predict(new).err
    assert f"{SCRIPT!r} lie outside the training range" in predict(new.assign(**{SCRIPT: new[SCRIPT] / 100})).err


def test_a_second_cohort_gets_its_figures(result):
    new = patients(120, seed=2)
    predictions, figures = result.predict(new), result.validate(new).set_index("metric")
    actual, called = new["outcome"] == "+ve", predictions["prediction"] == "+ve"
    expected = {
        "accuracy": metrics.accuracy_score(actual, called),
        "sensitivity": metrics.recall_score(actual, called),
        "specificity": metrics.recall_score(~actual, ~called),
        "ppv": metrics.precision_score(actual, called),
        "npv": metrics.precision_score(~actual, ~called),
        "auc": metrics.roc_auc_score(actual, predictions["probability_+ve"]),
    }
    assert figures["value"].to_dict() == pytest.approx(expected)
    assert ((figures["low"] < figures["value"]) & (figures["value"] < figures["high"])).all()


def test_the_figures_keep_out_of_the_csv(predict, tmp_path):
    new = patients(30, seed=2)
    new.loc[0, "outcome"], new.loc[1, "outcome"] = "unsure", None
    out, err = predict(new)
    assert len(pd.read_csv(io.StringIO(out))) == 30
    assert "On the 28 labelled" in err and "'unsure' are not scored" in err
    assert "negative predictive value" in predict(new, "--out", tmp_path / "out.csv").out
    assert (tmp_path / "out.csv").read_text() == out


def test_labels_may_come_from_a_sheet(predict, tmp_path):
    new = patients(30, seed=2)
    new[["patient id", "outcome"]][::-1].to_csv(tmp_path / "sheet.csv", index=False)
    assert predict(new.drop(columns="outcome"), "--labels", tmp_path / "sheet.csv") == predict(new)


def test_figures_on_the_training_table_come_with_a_warning(result, capsys):
    assert main(["predict", str(result.path), result.job["data"]["path"]]) == 0
    assert "trained on this table" in capsys.readouterr().err


def test_many_classes_are_scored_one_against_the_rest(tmp_path, capsys):
    classes = ("01", "=2+2", "three")
    result = study(tmp_path, patients(classes=classes), evaluate_folds=0)
    patients(30, 1, classes).query("outcome != 'three'").to_csv(tmp_path / "new.csv", index=False)
    assert main(["predict", str(result.path), str(tmp_path / "new.csv")]) == 0
    out, err = capsys.readouterr()
    assert {"01", "'=2+2"} <= set(pd.read_csv(io.StringIO(out), dtype=str)["prediction"])
    assert err.splitlines()[-1].split()[:2] == ["three", "-"]


def test_bad_input_is_named(result, predict, tmp_path):
    new = patients(10, seed=1)
    assert repr(FORMULA) in predict(new.drop(columns=FORMULA), status=2).err
    assert "is an input" in predict(new, "--out", tmp_path / "new.csv", "--overwrite", status=2).err
    assert "is an input" in predict(new, "--out", result.job["data"]["path"], "--overwrite", status=2).err
    assert predict(new[:0], status=2).out == ""
    with pytest.raises(InputError, match="Add the column 'outcome'"):
        result.validate(new.drop(columns="outcome"))


def test_a_label_under_another_name_is_pointed_out(predict, tmp_path):
    new = patients(30, seed=2)
    assert "Not scored" not in predict(new).err
    new = new.rename(columns={"outcome": "state"})
    assert "no labels under 'outcome'" in predict(new).err
    new[["patient id", "state", SIGNAL[2]]].to_csv(tmp_path / "sheet.csv", index=False)
    assert "with --target" in predict(new, "--labels", tmp_path / "sheet.csv", status=2).err


def test_target_names_the_label_of_a_second_cohort(result, predict, tmp_path):
    new = patients(30, seed=2)
    renamed, sheet = new.rename(columns={"outcome": "state"}), tmp_path / "sheet.csv"
    renamed[["patient id", "state", SIGNAL[2]]].to_csv(sheet, index=False)
    assert predict(renamed.assign(outcome="+ve"), "--target", "state") == predict(new)
    assert predict(new.drop(columns="outcome"), "--labels", sheet, "--target", "state") == predict(new)
    assert result.validate(renamed, target="state").equals(result.validate(new))
    assert "Did you mean 'state'?" in predict(renamed, "--target", "stat", status=2).err
    assert "Did you mean 'state'?" in predict(new, "--labels", sheet, "--target", "stat", status=2).err


def test_an_empty_frame_is_refused(result):
    X, y = patients().drop(columns="outcome"), patients()["outcome"]
    fitted = IslandClassifier(settings=QUICK | {"data.target": "outcome"}).fit(X, y)
    assert len(fitted.predict(X[:1])) == 1
    for predictor in (fitted.predict, fitted.predict_proba, result.predict):
        with pytest.raises(InputError, match="has no rows"):
            predictor(X[:0])
    for command in (result.predict, run):
        with pytest.raises(InputError, match="has no columns"):
            command(pd.DataFrame())


def test_paths_from_python_may_begin_with_a_tilde(result, monkeypatch):
    monkeypatch.setenv("HOME", str(result.path.parent))
    patients(5, seed=1).to_csv("~/five.csv", index=False)
    assert len(load(f"~/{result.path.name}").predict("~/five.csv")) == 5


def test_a_row_that_gets_no_prediction_is_named(result, predict):
    new = patients(6, seed=1)[result.selected]
    new.iloc[[0, 3]] = np.nan
    out, err = predict(new)
    assert len(pd.read_csv(io.StringIO(out))) == 4
    assert "Passed over as empty: row 2, 5." in err


def test_a_lone_island_or_feature_is_counted_in_the_singular(tmp_path, capsys):
    result = study(tmp_path, patients()[[SCRIPT, "outcome"]], islands_count=1, evaluate_folds=0, select_include=SCRIPT)
    assert main(["show", str(result.path)]) == 0
    out = capsys.readouterr().out
    assert re.search(r"1 island scored \d+ subsets in [\d.]+ (s|min), using \d+% of the cores' time\.", out)
    assert "rows, 1 feature." in out and "1 of 1 feature:" in out
