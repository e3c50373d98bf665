"""`data.together`: several columns as one feature."""

import numpy as np
import pandas as pd
import pytest
from clinic import QUICK
from scipy import sparse
from sklearn.linear_model import LinearRegression

from islands import InputError, IslandSelector, load, run
from islands.results import summary

SENSOR, TOGETHER = ["s_x", "s_y", "s_z"], {"sensor": "s_*", "idle": ["n0", "n2"]}
JOB = QUICK | {"data.together": TOGETHER, "evaluate.folds": 2}


@pytest.fixture(scope="module")
def table():
    """Each of the sensor's channels says less than `alone`, but together they say more. They are not neighbours."""
    random = np.random.default_rng(2)
    x = pd.DataFrame(random.normal(size=(240, 9)), columns=["s_x", "n0", "alone", "s_y", "n1", "n2", "s_z", "n3", "n4"])
    return x.assign(y=x[SENSOR].sum(axis=1) + 1.3 * x["alone"] + 0.5 * random.normal(size=240))


@pytest.mark.parametrize("estimator", [None, LinearRegression()])
def test_the_columns_take_one_place(table, estimator):
    x, y = table.drop(columns="y"), table["y"]
    assert IslandSelector(1, estimator=estimator, settings=QUICK).fit(x, y).get_feature_names_out() == ["alone"]
    selector = IslandSelector(1, estimator=estimator, settings=JOB).fit(x, y)
    assert selector.get_feature_names_out().tolist() == SENSOR
    assert x.columns[selector.q_values_ < 0.01].tolist() == ["s_x", "alone", "s_y", "s_z"]


def test_sparse_columns_and_every_kind_of_island(table):
    settings = QUICK | {"data.together": {"sensor": ["x0", "x3", "x6"]}, "select.enumerate": False, "islands.count": 5}
    settings["islands.kinds"] = ["elm", "swarm", "coevolution", "perceptron", "gpp"]
    selector = IslandSelector(2, settings=settings).fit(sparse.csc_array(table.iloc[:, :-1]), table["y"] > 0)
    assert selector.get_support(indices=True).tolist() == [0, 2, 3, 6]


def test_a_result_names_the_feature_and_predicts_from_its_columns(table, tmp_path):
    run(table, target="y", settings=JOB, out=(out := tmp_path / "result.h5"), quiet=True)
    result = load(out)
    assert (result.selected, result.inputs) == (["alone", "sensor"], ["s_x", "alone", "s_y", "s_z"])
    assert result.together == {"sensor": SENSOR, "idle": ["n0", "n2"]}
    assert result.features["name"].tolist() == ["alone", "n1", "idle", "sensor", "n3", "n4"] and result.shape == (
        240,
        6,
    )
    assert result.chosen["name"].tolist() == ["sensor", "alone"] and result.q_values["sensor"] < 0.01
    assert min(result.holdout["r2"], result.baselines["lasso"]["r2"], result.baselines["f_test"]["r2"]) > 0.9
    assert np.corrcoef(result.predict(table[result.inputs])["prediction"], table["y"])[0, 1] > 0.95
    assert all("s_x" in text for text in (result.export("csv"), result.report(), summary.as_json(result)))
    assert run(table, target="y", settings=JOB, out=out, resume=True, quiet=True).selected == result.selected


def test_the_classes_means_are_drawn_for_its_columns(table, tmp_path):
    settings = JOB | {"select.size": 1, "evaluate.folds": 0}
    result = run(table.assign(y=table["y"] > 0), target="y", settings=settings, out=tmp_path / "result.h5", quiet=True)
    assert [label.get_text() for label in result.plot("class_means").axes[0].get_yticklabels()] == SENSOR


def test_a_column_includes_its_feature_whose_price_is_their_sum(table, tmp_path):
    pd.DataFrame({"feature": table.columns[:-1], "cost": 2}).to_csv(costs := tmp_path / "costs.csv", index=False)
    settings = JOB | {"data.costs": costs, "select.include": "n0", "select.max_cost": 10, "evaluate.folds": 0}
    result = run(table, target="y", settings=settings, out=tmp_path / "result.h5", quiet=True)
    assert (result.selected, result.cost) == (["idle", "sensor"], 10)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"data.together": {"a": "t_*"}}, r"no feature matches 't_\*'"),
        ({"data.together": {"a": []}}, "'a' has no columns"),
        ({"data.together": {"a": "s_*", "b": "s_y"}}, "'s_y' is in both 'a' and 'b'"),
        ({"data.together": {"alone": "s_*"}}, "'alone' is the name of another column"),
        ({"data.together": ["s_x", "s_y"]}, "data.together cannot be"),
        ({"data.covariates": "s_x"}, "'s_x' is in data.together and in data.covariates"),
        ({"referee": "rough"}, "'rough' cannot keep columns together"),
    ],
)
def test_a_bad_list_is_explained(table, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        run(table, target="y", settings=JOB | settings, out=tmp_path / "result.h5", quiet=True)
