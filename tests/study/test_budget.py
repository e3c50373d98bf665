"""Prices and a budget, from end to end."""

import numpy as np
import pandas as pd
import pytest

from islands import run
from islands.methods.kinds import KINDS


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    """The dearer a test, the more it tells. The last four share an overhead of 10."""
    folder, random = tmp_path_factory.mktemp("clinic"), np.random.default_rng(0)
    labels, own = np.arange(200) % 2, np.arange(1.0, 13)
    table = pd.DataFrame(random.normal(size=(200, 12)) + np.outer(labels, own / 10)).add_prefix("t")
    prices = {"feature": table.columns, "cost": own + 10 * (own > 8), "group": np.where(own > 8, "lab", "")}
    pd.DataFrame(prices | {"cost_in_group": own}).to_csv(folder / "prices.csv", index=False)
    table.assign(ill=labels).to_csv(folder / "table.csv", index=False)
    return {"data.path": folder / "table.csv", "data.costs": folder / "prices.csv", "select.enumerate": False}


def bill(names):
    own = [int(name[1:]) + 1 for name in names]
    return sum(own) + 10 * (max(own) > 8)


REFEREES = {"swarm": "graph", "coevolution": "rough", "perceptron": "perceptron", "gpp": "program"}


@pytest.mark.parametrize("select", [{}, {"size": 4, "include": "t8"}], ids=["any size", "fixed size"])
@pytest.mark.parametrize(("kind", "referee"), [*((kind, "elm") for kind in KINDS), *REFEREES.items()])
def test_no_kind_exceeds_the_budget(clinic, tmp_path, kind, referee, select):
    settings = {"islands": {"kinds": kind, "count": 2}, "referee": referee, "select": select | {"max_cost": 33}}
    settings |= {"budget.epochs": 3, "evaluate.folds": 2}
    result = run(clinic, settings=settings, out=tmp_path / "result.h5", quiet=True)
    for table in (result.front, result.folds):
        assert table["cost"].tolist() == list(map(bill, table["features"]))
        assert table["cost"].max() <= 33
        assert not select or all(len(names) == 4 and "t8" in names for names in table["features"])
    assert result.cost == bill(result.selected)


def test_one_island_finds_the_exact_front_under_a_budget(clinic, tmp_path):
    settings = {"islands": {"kinds": "perceptron", "count": 1}, "referee": "perceptron", "evaluate.folds": 0}
    searched, exact = (
        run(clinic, settings=settings | {"select": {"max_cost": 33, "enumerate": every}}, out=tmp_path / f"{every}.h5")
        for every in (False, True)
    )
    assert exact.exact
    assert not searched.exact
    assert searched.front[["cost", "loss"]].equals(exact.front[["cost", "loss"]])


def test_a_swarm_finds_the_exact_front_of_costs(clinic, tmp_path):
    settings = {"islands": {"kinds": "swarm", "count": 2}, "referee": "graph", "evaluate.folds": 0, "budget.epochs": 3}
    settings["swarm.archive"] = 1200  # room for every size's whole front
    searched, exact = (
        run(clinic, settings=settings | {"select.enumerate": every}, out=tmp_path / f"{every}.h5", quiet=True)
        for every in (False, True)
    )
    assert searched.front[["cost", "loss"]].equals(exact.front[["cost", "loss"]])
    assert (searched.findings["markers"]["relevance"] > 0).all()


def test_programs_are_kept_at_several_costs_for_one_size(clinic, tmp_path):
    settings = {"islands": {"kinds": "gpp", "count": 1}, "referee": "program", "evaluate.folds": 0, "budget.epochs": 1}
    front = run(clinic, settings=settings, out=tmp_path / "result.h5", quiet=True).front
    assert (front["size"] == 1).sum() >= 4


def test_a_kind_that_gets_no_island_takes_no_work_from_the_others(clinic, tmp_path):
    settings = {"islands.count": 1, "evaluate.folds": 0, "budget.epochs": 2}
    alone, beside = (
        run(clinic, settings=settings | {"islands.kinds": kinds}, out=tmp_path / f"{len(kinds)}.h5", quiet=True)
        for kinds in (["swarm"], ["swarm", "elm"])
    )
    assert alone.evaluations == beside.evaluations
