"""Whole studies of numbers and survival times, with weights and covariates."""

import numpy as np
import pandas as pd
import pytest
from cluster_support import ask
from launching import ISLANDS, MPICH, differences
from naive_cox import coefficients_of, survival_of
from tasks import outcome

from islands import InputError, IslandClassifier, IslandRegressor, IslandSelector, IslandSurvival, run

pytestmark = pytest.mark.filterwarnings("ignore::islands.errors.DataWarning")
QUICK = {"islands.count": 4, "budget.epochs": 2, "budget.effort": 0.1, "select.max_size": 5, "threads": 1}
ESTIMATORS = {"classification": IslandClassifier, "regression": IslandRegressor, "survival": IslandSurvival}


def columns(rows=300, count=12, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.normal(size=(rows, count))).add_prefix("x"), random


def chosen(model):
    return model.feature_names_in_[model.support_].tolist()


def with_outcome(x, y):
    """As a table, and the job's keys for it."""
    if y.dtype.names:
        return x.assign(months=y["time"], y=y["event"]), {"data.target": "y", "data.time": "months"}
    return x.assign(y=y), {"data.target": "y"}


@pytest.mark.parametrize("task", ["regression", "skewed", "survival"])
def test_the_real_features_are_chosen_and_not_one_that_drives_censoring(task):
    x, random = columns(400)
    y = outcome(task, (x.x0 - x.x1 * x.x2).to_numpy(), x.x5.to_numpy(), random)
    model = IslandSelector(settings=QUICK).fit(x, y)
    assert x.columns[model.q_values_ < 0.02].tolist() == chosen(model)[:3] == ["x0", "x1", "x2"]
    assert len(chosen(model)) < 5 and "x5" not in chosen(model)


@pytest.mark.parametrize("task", ["regression", "survival"])
def test_noise_names_no_feature(task):
    x, random = columns(120, 60)
    model = ESTIMATORS[task](settings=QUICK).fit(x, outcome(task, np.zeros(120), x.x5.to_numpy(), random))
    assert chosen(model) == [] and np.ptp(model.predict(x)) == 0


@pytest.mark.parametrize("kind", ["swarm", "coevolution"])
@pytest.mark.parametrize("task", ["regression", "survival"])
def test_other_kinds_search_each_task(task, kind):
    x, random = columns(count=40)
    y = outcome(task, (x.x3 - x.x7).to_numpy(), np.zeros(300), random)
    settings = QUICK | {"islands.kinds": kind, "select.enumerate": False}
    assert chosen(IslandSelector(2, settings=settings).fit(x, y)) == ["x3", "x7"]


@pytest.mark.parametrize("task", ["regression", "skewed"])
def test_intervals_hold_on_new_rows_and_wild_values_decide_nothing(task):
    x, random = columns(3500)
    y = outcome(task, (x.x0 + x.x1).to_numpy(), 0, random)
    y[np.argsort(x.x9[:500])[-4:]] = 1e7
    model = IslandRegressor(settings=QUICK).fit(x[:500], y[:500])
    low, high = model.predict_interval(x[500:]).T
    assert chosen(model) == ["x0", "x1"] and "play no part in choosing features: 1e+07, 1e+07" in model.notes_[-1]
    assert np.mean((low <= y[500:]) & (y[500:] <= high)) == pytest.approx(0.9, abs=0.03)


def test_a_well_founded_cox_model_has_the_textbooks_risks():
    x, random = columns(500, 3)
    y = outcome("survival", (x.x0 - 0.5 * x.x1 + 0.4 * x.x2).to_numpy(), np.zeros(500), random)
    y["time"] = np.ceil(10 * y["time"])
    model, values = IslandSurvival(settings=QUICK | {"model": "linear"}).fit(x, y), x.to_numpy()
    expected, at = coefficients_of(values, y["time"], y["event"]), np.array([5, 10])
    assert np.linalg.lstsq(x.assign(one=1), model.predict(x))[0][:3] == pytest.approx(expected, rel=0.01)
    chances = survival_of(values @ expected, y["time"], y["event"], at)
    assert model.predict_survival(x, at) == pytest.approx(chances, abs=0.015)
    assert 0.7 < model.score(x, y) < 0.85


@pytest.mark.parametrize("task", ESTIMATORS)
def test_weights_decide_the_choice_and_a_weight_of_zero_changes_nothing(task):
    x, random = columns(600)
    is_heavy = np.arange(600) < 250
    y = outcome(task, np.where(is_heavy, x.x0, 1.5 * x.x1), np.zeros(600), random)
    weights = np.where(is_heavy, 100.0, np.arange(600) < 550)
    model = ESTIMATORS[task](1, settings=QUICK).fit(x, y, weights)
    assert chosen(model) == ["x0"] and chosen(IslandSelector(1, settings=QUICK).fit(x, y)) == ["x1"]
    without = ESTIMATORS[task](1, settings=QUICK).fit(x[:550], y[:550], weights[:550])
    np.testing.assert_array_equal(model.predict(x), without.predict(x))


@pytest.mark.parametrize("task", ESTIMATORS)
def test_a_proxy_of_a_covariate_adds_nothing_and_the_gain_is_the_markers(task, tmp_path):
    x, random = columns(400)
    x["age"] = x.x1 + 0.3 * random.normal(size=400)
    table, keys = with_outcome(x, outcome(task, (1.2 * x.age + 0.7 * x.x0).to_numpy(), np.zeros(400), random))
    settings = QUICK | keys | {"data.covariates": "age", "evaluate.folds": 2, "select.max_size": 1}
    result = run(table, settings=settings, out=tmp_path / "result.h5", quiet=True)
    assert (result.selected, result.covariates, result.front["size"].max()) == (["x0"], ["age"], 1)
    assert result.q_values["x0"] < 0.001 and result.q_values["x1"] > 0.3 and "age" not in result.q_values
    metric = {"classification": "auc", "regression": "r2", "survival": "concordance"}[task]
    gain = result.gains.set_index("metric").loc[metric]
    assert (
        0 < gain["low"] < gain["gain"] == pytest.approx(result.holdout[metric] - result.baselines["covariates"][metric])
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"islands.kinds": ["elm", "gpp"]}, "The kind 'gpp' cannot do regression"),
        ({"model": "svm"}, "The model 'svm' cannot do regression"),
        ({"referee": "perceptron"}, "The referee 'perceptron' cannot do regression"),
        ({"islands.kinds": "swarm", "data.weights": "w"}, "The kind 'swarm' cannot weight rows"),
        ({"select.sensitivity": 0.9}, "for classes, not regression"),
        ({"data.covariates": "x1", "select.exclude": "x1"}, "'x1' is in data.covariates and in select.exclude"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(settings, message, tmp_path):
    x, random = columns(50)
    with pytest.raises(InputError, match=message):
        run(x.assign(w=1 + random.random(50)), target="x0", settings=settings, out=tmp_path / "result.h5", quiet=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("task", ["skewed", "survival"])
def test_ranks_and_stops_change_nothing(task, tmp_path):
    x, random = columns(120, 6)
    table, keys = with_outcome(x, outcome(task, (x.x0 + x.x1).to_numpy(), np.zeros(120), random))
    table.assign(w=1 + random.random(120), ward=np.arange(120) // 3).to_csv(path := tmp_path / "table.csv", index=False)
    keys |= {"data.weights": "w", "data.covariates": "x1", "data.groups": "ward", "select.max_size": 2}
    keys = QUICK | keys | {"evaluate.folds": 2, "evaluate.permutations": 1}
    ask(*MPICH(2, *ISLANDS, "run", path, f"--out={tmp_path}/ranks.h5", *(f"--set={a}={b}" for a, b in keys.items())))
    options = {"settings": keys | {"budget.time": 1e-9}, "out": tmp_path / "stopped.h5", "resume": True, "quiet": True}
    assert [run(path, **options).status for _ in range(9)] == ["stopped"] * 9  # the last few among the inner splits
    run(path, **options | {"settings": keys})
    assert differences(tmp_path / "stopped.h5", tmp_path / "ranks.h5") == []


def test_a_rare_cause_of_far_values_is_found():
    x, random = columns(200)
    x["mutation"] = 1.0 * (np.arange(200) % 17 == 0)
    model = IslandSelector(settings=QUICK).fit(x, x.x0 + 30 * x.mutation + random.normal(size=200))
    assert "mutation" in chosen(model) and model.q_values_[-1] < 0.1


def test_with_a_time_order_real_features_are_discovered_and_drifting_ones_are_not():
    x, random = columns(400, 60)
    x = x.cumsum().assign(real=random.normal(size=400), day=np.arange(400))
    selector = IslandSelector(settings=QUICK | {"data.order": "day", "select.fdr": 0.1})
    assert chosen(selector.fit(x, x.real + random.normal(size=400))) == ["real"]
    assert selector.fit(x, random.normal(size=400).cumsum()).q_values_.min() > 0.1
