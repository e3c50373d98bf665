"""The rules model."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from builders import (
    training_of,
)

from islands import run
from islands.job.schema import make_job
from islands.models.rules import model


def fitted(x, labels, text=(), **section):
    x, labels = np.array(x, float).reshape(len(labels), -1), np.array(labels, np.int32)
    training = training_of(x, labels, positive=1, text=text)
    return model.fit(training, make_job({"coevolution": section})).arrays


def graded(**costs):
    """Five levels, whose shares of the positive class are 2, 15, 50, 85 and 98%."""
    level, order = np.repeat(np.arange(5), 400), np.random.default_rng(0).permutation(2000)
    labels = np.arange(2000) % 100 < np.array([2, 15, 50, 85, 98])[level]
    return fitted(level[order], labels[order], text=(0,), **costs)


@pytest.mark.parametrize(("miss", "false_alarm", "defer"), [(1, 1, 0.25), (1, 1, 0.1), (10, 1, 0.4), (1, 4, 0.3)])
def test_decisions_follow_the_three_way_thresholds(miss, false_alarm, defer):
    arrays, x = graded(miss_cost=miss, false_alarm_cost=false_alarm, defer_cost=defer), np.arange(5.0)[:, None]
    chances = np.array([0.02, 0.15, 0.5, 0.85, 0.98])
    accept, reject = chances >= (false_alarm - defer) / false_alarm, chances <= defer / miss
    assert model.deferred(arrays, x).tolist() == (~accept & ~reject).tolist()
    assert model.decide(arrays, x)[accept | reject].tolist() == accept[accept | reject].tolist()


def test_the_cost_counts_misses_false_alarms_and_deferrals():
    arrays = graded(miss_cost=3, false_alarm_cost=2, defer_cost=0.25)
    figures = model.figures(arrays, np.array([[0.0], [0], [4], [4], [2]]), np.array([0, 1, 0, 1, 1]))
    assert (figures["decision_cost"].sum(), figures["deferred"].sum()) == (5.25, 1)


def test_without_costs_nothing_is_deferred():
    arrays, x = graded(), np.arange(5.0)[:, None]
    assert not model.deferred(arrays, x).any() and model.figures(arrays, x, np.zeros(5, int)) == {}


def test_missing_values_can_decide_and_unseen_ones_get_the_default():
    arrays = fitted([np.nan, 0, 1] * 30, [1, 0, 0] * 30, text=(0,))
    assert model.decide(arrays, np.array([[np.nan], [0], [1]])).tolist() == [1, 0, 0]
    assert model.decide(arrays, np.array([[-1.0]])) == arrays["verdict"][-1]


def test_a_useless_feature_gives_only_the_default():
    arrays = fitted([0, 0, 0, 1, 1, 1] * 10, [0, 1, 1] * 20)
    assert arrays["counts"].tolist() == [[20, 40]] and model.decide(arrays, np.zeros((1, 1))) == 1


@pytest.mark.parametrize(("transform", "scale"), [("log2", "value"), ("log-cpm", "counts per million")])
def test_rules_on_logarithms_say_so(tmp_path, transform, scale):
    frame = pd.DataFrame({"gene": [3.0, 1023.0] * 20, "other": 1000.0, "class": ["low", "high"] * 20})
    settings = {"model": "rules", "data.transform": transform, "evaluate.folds": 0, "islands.count": 1, "threads": 1}
    text = run(frame, target="class", settings=settings, out=tmp_path / "r.h5", quiet=True).export("rules")
    assert f"# Thresholds are on the scale log2(1 + {scale})." in text.splitlines()


def test_the_papers_job_gives_rules_that_say_what_the_model_does(tmp_path):
    random, name = np.random.default_rng(0), "size\n9. otherwise"
    frame = pd.DataFrame({name: random.integers(100, size=400) / 10, "colour": random.choice(["red", "a b"], 400)})
    frame["noise"], is_ripe = random.random(400), (frame[name] > 4.2) & (frame.colour == "a b")
    frame["class"] = np.where(is_ripe, "ripe", "raw")
    settings = {"evaluate.folds": 3, "islands.count": 2, "threads": 1}
    frame.to_csv(tmp_path / "fruit.csv", index=False)
    job = Path(__file__).parents[3] / "jobs" / "ccaemr.yaml"
    result = run(job, settings=settings | {"data.path": tmp_path / "fruit.csv"}, out=tmp_path / "r.h5", quiet=True)
    assert result.holdout["decision_cost"] < 0.02 and result.holdout["deferred"] == 0
    lines = model.export("rules", result.predictor, list(result.classes)).splitlines()[2:]
    assert len(lines) == len(result.predictor.fitted.arrays["counts"])
    left = frame
    for line in lines:
        premise, outcome, support = re.fullmatch(
            r"\d+\. (.*) (\w+)  \(support (\d+), confidence 100.0%\)", line
        ).groups()
        query = premise[3:-5].replace(repr(result.selected[0]), "size").replace(" = red", " = 'red'")
        query = query.replace(" = ", " == ")
        met = left if premise == "otherwise" else left.rename(columns={name: "size"}).query(query)
        assert len(met) == int(support) and set(met["class"]) == {outcome}
        left = left.drop(met.index)
    assert left.empty


def test_rules_name_dates_as_dates_and_many_categories_as_a_set(tmp_path):
    random = np.random.default_rng(0)
    days, codes = random.integers(60, size=1500) * 10, random.integers(50, size=1500)
    frame = pd.DataFrame({"seen": pd.to_datetime(days, unit="D"), "place": [f"Z{code}" for code in codes]})
    settings = {"model": "rules", "evaluate.folds": 0, "select.size": 2}
    result = run(frame.assign(y=(days > 305) & (codes < 25)), settings=settings, out=tmp_path / "r.h5", quiet=True)
    text = model.export("rules", result.predictor, list(result.classes))
    assert re.search(r"seen (<=|>) 1970-1[01]-\d\d", text)
    sets = [{int(word[1:]) < 25 for word in words.split(", ")} for words in re.findall(r"place in {(.*?)}", text)]
    assert sets and all(len(kinds) == 1 for kinds in sets)
