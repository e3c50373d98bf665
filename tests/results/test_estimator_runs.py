"""Whole studies with an estimator in the job: stops, ranks, errors, and the stored model."""

import os
import sys

import numpy as np
import pandas as pd
import pytest
import skops.io
import yaml
from cluster_support import ask
from launching import ISLANDS, MPICH, differences
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier

from islands import InputError, load, run
from islands.cli import main
from islands.results import file
from islands.results.summary import as_text


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("estimator"), np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(150, 10)).round(3)).add_prefix("x")
    table.assign(outcome=np.where(table["x0"] + table["x1"] > 0, "yes", "no")).to_csv(folder / "t.csv", index=False)
    settings = {
        "data": {"path": "t.csv"},
        "estimator": {"class": "sklearn.ensemble.RandomForestClassifier", "params": {"n_estimators": 3}, "fits": 20},
        "islands": {"count": 2, "kinds": "elm"},
        "select": {"max_size": 2},
        "budget": {"epochs": 1, "effort": 0.1},
        "evaluate": {"folds": 2, "inner_folds": 2},
        "threads": 1,
    }
    (folder / "job.yaml").write_text(yaml.safe_dump(settings))
    return folder / "job.yaml"


@pytest.fixture(scope="module")
def result(job):
    return run(job, out=job.with_suffix(".h5"), quiet=True)


@pytest.fixture
def rows(job):
    return pd.read_csv(job.with_name("t.csv"))


def test_the_estimate_and_the_baselines_are_the_estimators(result, rows):
    assert (result.model, result.selected) == ("estimator", ["x0", "x1"])
    assert 0.75 < result.holdout["accuracy"] < 0.97 < (result.predict(rows)["prediction"] == rows["outcome"]).mean()
    assert result.baselines["all_features"]["auc"] < result.holdout["auc"] < result.baselines["lasso"]["auc"]
    assert "chosen for sklearn.ensemble.RandomForestClassifier" in as_text(result)


def test_stops_and_ranks_change_nothing_and_repeat_few_fits(job, result, rows, tmp_path, monkeypatch):
    fit, fits, out = RandomForestClassifier.fit, [], tmp_path / "r.h5"
    monkeypatch.setattr(RandomForestClassifier, "fit", lambda self, X, y: fits.append(len(X)) or fit(self, X, y))
    monkeypatch.setattr("islands.results.autosave.checkpoint_gap", lambda *_: 0)
    starts = (run(job, out=out, resume=True, quiet=True, settings={"budget.time": 1e-9}) for _ in range(15))
    count = next(nth for nth, start in enumerate(starts, 1) if start.has_model)
    assert count > 5
    assert fits.count(75) <= 20 + count  # each start may lose the fit that is under way
    ask(*MPICH(2, *ISLANDS, "run", job, "--out", out, "--resume"))
    assert differences(out, result.path) == []
    assert load(out, trust=True).predict(rows).equals(result.predict(rows))


def test_an_estimator_that_raises_leaves_a_checkpoint(job, result, tmp_path, monkeypatch, capsys):
    command, fit, fits = ["run", str(job), "--out", str(tmp_path / "r.h5"), "--quiet"], DecisionTreeClassifier._fit, []

    def failing(*arguments, **options):
        fits.append(1)
        if len(fits) > 45:
            raise MemoryError("no room for a tree")
        return fit(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(DecisionTreeClassifier, "_fit", failing)
        assert main(command) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "RandomForestClassifier failed to fit" in line and line.endswith("MemoryError: no room for a tree")
    assert load(tmp_path / "r.h5").status == "stopped"
    assert main([*command, "--resume"]) == 0
    assert differences(tmp_path / "r.h5", result.path) == []


def test_a_job_that_names_a_function_is_refused(job, tmp_path, capsys):
    assert main(["run", str(job), "--out", str(tmp_path / "r.h5"), "--set=estimator.class=os.system"]) == 2
    assert "'os.system', which is not a scikit-learn estimator" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_line_with_a_covariate_predicts_from_its_file_without_trust(job, rows, tmp_path):
    rows = rows.assign(outcome=rows["x0"] + rows["x1"] + rows["x2"] / 10, weight=1 + rows.index % 2)
    settings = yaml.safe_load(job.read_text()) | {
        "data": {"target": "outcome", "covariates": ["x0"], "weights": "weight"},
        "estimator": {"class": "sklearn.linear_model.LinearRegression"},
        "select": {"size": 1},
        "evaluate": {"folds": 0},
    }
    fresh = run(rows, settings=settings, out=tmp_path / "r.h5", quiet=True)
    own = LinearRegression().fit(x := rows[["x0", "x1"]], rows["outcome"], rows["weight"])
    assert fresh.selected == ["x1"]
    assert fresh.predict(rows)["prediction"].to_numpy() == pytest.approx(own.predict(x), abs=1e-5)
    rows.loc[0, "x0"] = np.nan
    assert load(fresh.path).predict(rows).equals(fresh.predict(rows))


def test_what_a_file_names_is_loaded_only_with_trust(job, result, rows, tmp_path):
    command = ["predict", str(result.path), str(job.with_name("t.csv"))]
    assert (main(command), main([*command, "--trust"])) == (2, 0)
    with pytest.raises(InputError, match=r"sklearn\.tree\._tree\.Tree.*trust=True"):
        load(result.path).predict(rows)
    tree = file.read(result.path)
    tree["job"] = tree["job"].replace("sklearn.ensemble.RandomForestClassifier", "this.Zen")
    tree["model"]["arrays"]["skops"] = np.frombuffer(skops.io.dumps({"estimator": os.getcwd}), np.uint8)
    file.write(path := tmp_path / "forged.h5", tree)
    assert main(["show", str(path)]) == main(["report", str(path)]) == 0
    assert "model: this.Zen" in path.with_suffix(".html").read_text()
    with pytest.raises(InputError, match="getcwd"):
        load(path).predict(rows)
    assert "this" not in sys.modules
