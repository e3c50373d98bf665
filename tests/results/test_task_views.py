"""What a user sees of regression, survival, weights, covariates and permutations."""

import ctypes
import io
import json

import numpy as np
import pandas as pd
import pytest
from exported import Value, compiled, value
from outcomes import TARGETS, cohort, study

from islands.cli import main
from islands.errors import InputError
from islands.results import plots, predicting, summary, validation


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return {kind: study(tmp_path_factory.mktemp(kind), kind, data_covariates=["age"]) for kind in TARGETS}


def sum_of_terms(result, rows):
    """As a reader would work it out from the exported terms."""
    terms, total = pd.read_csv(io.StringIO(result.export("terms")), keep_default_na=False), 0
    for term in terms.itertuples():
        if not term.feature:
            total += term.coefficient
        elif term.feature == "ward":
            total += term.coefficient * rows["ward"].map(lambda ward, term=term: term.term == f'["ward" is "{ward}"]')
        else:
            total += term.coefficient * rows[term.feature].clip(float(term.low), float(term.high))
    return total.to_numpy()


@pytest.mark.parametrize("kind", TARGETS)
def test_the_views_suit_the_task(results, kind):
    result = results[kind]
    text, page, plain = summary.as_text(result), result.report(), json.loads(summary.as_json(result))
    assert text.startswith(f"{plain['task'].capitalize()}: 150 rows")
    assert (plain["task"], plain["covariates"]) == ("survival" if kind == "survival" else "regression", ["age"])
    assert "marker" in result.selected
    assert "age" not in result.selected
    assert plain["gains"][0]["low"] > 0
    own = {"kaplan_meier", "over_time"} if kind == "survival" else {"predicted", "coverage"}
    assert own <= set(plots.available(result))
    for view in (text, page.split("<body>")[1].split('<section id="job">')[0]):
        assert "Over the covariates alone, the gain in" in view
        assert ("its log is fitted" in view) == (kind == "skewed")
        assert ("hazard ratio" in view) == (kind == "survival")
        assert not any(word in view for word in ("odds", "accuracy", "base rate", "Confusion", "Class means"))
    assert result.confusion.empty
    assert result.class_means.empty
    assert not result.classes
    assert not result.thresholds
    with pytest.raises(InputError, match="no plot 'roc'"):
        result.plot("roc")


@pytest.mark.parametrize("kind", TARGETS)
def test_the_exported_terms_give_the_predictions(results, kind):
    result, rows = results[kind], cohort(kind, 30, seed=1)
    predicted = result.predict(rows)["risk" if kind == "survival" else "prediction"]
    line = np.log(predicted) if kind == "skewed" else predicted
    assert sum_of_terms(result, rows) == pytest.approx(line.to_numpy(), abs=1e-4)
    slope = result.terms.set_index("feature")["coefficient"]["marker"]
    assert slope == pytest.approx(5 if kind == "number" else 0.5, rel=0.3)
    assert "estimated after selection" in result.export("equation")
    assert "_after_selection" in result.export("csv")


@pytest.mark.parametrize("kind", TARGETS)
def test_the_exported_c_gives_the_predictions(results, kind, tmp_path):
    result, rows = results[kind], cohort(kind, 30, seed=1)
    rows.loc[0, "marker"], rows.loc[1, "ward"], rows.loc[2, "age"] = np.nan, "never seen", 1e6
    library = compiled(result.export("c"), tmp_path / "model.so")
    raw = [(Value * len(row))(*map(value, row)) for row in rows[result.inputs].to_numpy(object)]
    library.islands_predict.restype = ctypes.c_double
    found = [[library.islands_predict(row)] for row in raw]
    times = [0, 5, 20, 1000] if kind == "survival" else None
    for own, row in zip(found, raw, strict=True):
        if times:
            library.islands_survival.restype = ctypes.c_double
            own += [library.islands_survival(row, ctypes.c_double(time)) for time in times]
        else:
            library.islands_interval(row, ends := (ctypes.c_double * 2)())
            own += ends
    expected = result.predict(rows, times=times).to_numpy(float)[:, : len(found[0])]
    assert np.array(found) == pytest.approx(expected, rel=1e-4, abs=1e-5)


def test_a_second_cohort_of_numbers(results):
    result, rows = results["number"], cohort("number", 400, seed=1)
    rows.loc[:9, "y"] = np.nan
    predicted, figures = result.predict(rows), result.validate(rows).set_index("metric")
    assert list(predicted) == ["prediction", "low", "high", "observed"]
    known = predicted.dropna()
    errors, covered = known["observed"] - known["prediction"], known["observed"].between(known["low"], known["high"])
    expected = {"rmse": (errors**2).mean() ** 0.5, "mae": errors.abs().mean(), "coverage": covered.mean()}
    expected["r2"] = 1 - expected["rmse"] ** 2 / known["observed"].var(ddof=0)
    assert figures["value"].to_dict() == pytest.approx(expected)
    assert ((figures["low"] < figures["value"]) & (figures["value"] < figures["high"])).all()
    with pytest.raises(InputError, match="No new row has an outcome"):
        result.validate(rows.drop(columns="y"))
    with pytest.raises(InputError, match="Only a model of survival"):
        result.predict(rows, times=12)


def test_the_intervals_of_a_small_cohort_cover(results):
    random, truth, covered = np.random.default_rng(0), np.array([0.5, 1, (2 / np.pi) ** 0.5]), []
    for predicted, errors in random.normal(size=(400, 2, 12)):
        rows = pd.DataFrame({"prediction": predicted, "low": -9, "high": 9, "observed": predicted + errors})
        figures = validation.cohort_figures(results["number"], rows, []).set_index("metric").loc[["r2", "rmse", "mae"]]
        covered.append((figures["low"] <= truth) & (truth <= figures["high"]))
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.035)
    assert validation.cohort_figures(results["number"], rows[:1], [])["low"].isna().all()


def test_survival_at_chosen_times(results, tmp_path, capsys):
    result, rows, path = results["survival"], cohort("survival", 200, seed=1), tmp_path / "new.csv"
    rows.to_csv(path, index=False)
    assert main(["predict", str(result.path), str(path), "--at", "12", "24", "500"]) == 0
    out, err = capsys.readouterr()
    table = pd.read_csv(io.StringIO(out))
    assert list(table) == ["row", "risk", "survival_12", "survival_24", "survival_500", "time", "event"]
    assert (table["survival_12"] > table["survival_24"]).all()
    assert "The survival given for 500 is that at the end" in err
    assert "ROC area at 24" in err
    assert "ROC area at 500" not in err
    pairs = (rows["months"].to_numpy()[:, None] < rows["months"].to_numpy()) & (rows[["died"]].to_numpy() == 1)
    concordance = (table[["risk"]].to_numpy() > table["risk"].to_numpy())[pairs].mean()
    assert result.validate(rows)["value"][0] == pytest.approx(concordance, abs=1e-3)
    with pytest.raises(InputError, match="numbers of 0 or more"):
        result.predict(rows, times=[-1])


def test_a_cohort_without_times_is_predicted_and_not_scored(results, tmp_path, capsys):
    cohort("survival", 20, seed=1).rename(columns={"months": "followed"}).to_csv(tmp_path / "new.csv", index=False)
    command = ["predict", str(results["survival"].path), str(tmp_path / "new.csv")]
    assert main(command) == 0
    assert "Not scored, as that takes events under 'died' and times under 'months'" in capsys.readouterr().err
    assert main([*command, "--set", "data.time=followed"]) == 0
    assert "concordance" in capsys.readouterr().err


def test_covariates_and_outcomes_may_come_in_a_sheet(results, tmp_path):
    result, rows = results["survival"], cohort("survival", 40, seed=1).rename(index="s{}".format).rename_axis("id")
    sheet = ["age", "months", "died"]
    rows.drop(columns=sheet).to_csv(tmp_path / "new.csv")
    rows[sheet][::-1].to_csv(tmp_path / "sheet.csv")
    predicted = result.predict(tmp_path / "new.csv", labels=tmp_path / "sheet.csv")
    assert predicted.to_numpy(float) == pytest.approx(result.predict(rows).to_numpy(float))
    with pytest.raises(InputError, match="Covariates may also come in a sample sheet"):
        result.predict(tmp_path / "new.csv")


def test_blocks_change_nothing(results, tmp_path, monkeypatch, capsys):
    cohort("number", 50, seed=1).to_csv(tmp_path / "new.csv", index=False)
    tables = []
    for rows in (1000, 7):
        monkeypatch.setattr(predicting, "_BLOCK_ROWS", rows)
        assert main(["predict", str(results["number"].path), str(tmp_path / "new.csv")]) == 0
        tables.append(pd.read_csv(io.StringIO(capsys.readouterr().out)))
    pd.testing.assert_frame_equal(*tables)


def test_features_that_add_nothing_leave_the_model_of_the_covariates(tmp_path):
    rows = cohort("number", effect=0).assign(weight=1 + np.arange(150) % 3)
    result = study(tmp_path, "number", rows, data_covariates=["age"], data_weights="weight", evaluate_permutations=2)
    assert not result.selected
    for view in (summary.as_text(result), result.report()):
        assert "No feature adds to the covariates" in view
        assert "Nothing beats chance" not in view
        assert "Rows are weighted by" in view
        assert "against 2 permutations of the outcome: p = 0.33" in view
    assert "permutations" in plots.available(result)
    predicted = result.predict(rows)
    assert predicted["prediction"].corr(rows["age"]) > 0.99
    error = np.average((predicted["observed"] - predicted["prediction"]).abs(), weights=rows["weight"])
    assert result.validate(rows).set_index("metric")["value"]["mae"] == pytest.approx(error)


@pytest.mark.parametrize("kind", ["number", "survival"])
def test_noise_gives_the_same_for_every_row(kind, tmp_path):
    rows = cohort(kind, 60, effect=0).drop(columns="age")
    result = study(tmp_path, kind, rows)
    assert summary.as_text(result).startswith("Nothing beats chance")
    assert "Nothing beats chance" in result.report()
    assert result.predict(rows).iloc[:, 0].nunique() == 1
    assert "odds" not in result.export("equation")
