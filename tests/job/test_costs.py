"""The price file, and the budget from end to end."""

import gzip
import re
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

from islands import run
from islands.errors import InputError
from islands.io.table import Table
from islands.job.constraints import constrain
from islands.job.schema import make_job
from islands.methods.gpp.island import ProgramReferee
from islands.methods.kinds import KINDS
from islands.search.front import Point
from islands.search.space import unit_prices
from islands.search.subsets import costs

NAMES = ["age", "chol", "fbs", "scan"]
PLAIN = "feature,cost,group,cost_in_group\nage,1,,1\nchol,7.27,A,5.17\nfbs,5.2,A,3.1\nscan,1200.5,,\n"


def constraints_of(path, settings=None, names=NAMES):
    table = Table(np.zeros((2, 4)), names, {}, np.arange(2), ["a", "b"], 0, "class")
    return constrain(table, make_job({"data.costs": path}, settings or {}))


@pytest.fixture
def read(tmp_path):
    def from_text(text, settings=None, names=NAMES):
        (tmp_path / "prices.csv").write_text(text, encoding="utf-8")
        return constraints_of(tmp_path / "prices.csv", settings, names)

    return from_text


def bills(constraints):
    """Of each feature alone, and of chol with fbs."""
    return costs(constraints.prices, np.array([[0, -1], [1, -1], [2, -1], [3, -1], [1, 2]], np.int32)).tolist()


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace(",", ";").replace(".", ","),
        "Price list 2024\n\n" + PLAIN + "Total,1213.97,,\n",
        PLAIN.partition("\n")[2],
        PLAIN.replace("feature,", ","),
        'Group,Cost in group ($),Test,Price ($),Note\n-,-,Scan,"$1,200.50",slow\nblood,$3.10,FBS,$5.20,\n'
        "Blood,$5.17,chol,$7.27,\n-,-,age,$1.00,\n",
    ],
)
def test_price_files_as_people_save_them(read, text):
    assert bills(read(text)) == [1, 7.27, 5.2, 1200.5, 10.37]


def test_other_formats(read, tmp_path):
    expected = bills(read(PLAIN))
    (tmp_path / "prices.csv.gz").write_bytes(gzip.compress(PLAIN.encode()))
    pd.read_csv(tmp_path / "prices.csv").to_excel(tmp_path / "prices.xlsx", index=False)
    assert (
        bills(constraints_of(tmp_path / "prices.csv.gz")) == bills(constraints_of(tmp_path / "prices.xlsx")) == expected
    )


def test_groups_are_optional_and_names_may_be_numbers_or_probes(read):
    assert bills(read("feature,cost\nage,0\nchol,2\nfbs,3\nscan,4\n")) == [0, 2, 3, 4, 5]
    assert bills(read("feature,cost\n40,4\n30,3\n20,2\n10,1\n", names=["10", "20", "30", "40"])) == [1, 2, 3, 4, 5]
    annotated = ["TP53 [age]", *NAMES[1:]]
    assert bills(read(PLAIN, {"data.annotation": "genes.csv"}, annotated)) == bills(read(PLAIN))


def test_dropped_columns_may_have_a_price_and_excluded_ones_need_none(read):
    assert bills(read(PLAIN + "note_1,5,,\n", {"data.drop": "note_*"})) == bills(read(PLAIN))
    assert read(PLAIN.replace("age,1,,1\n", ""), {"select.exclude": "age"}).free.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("chol,", "choll,", "price for 'choll', but no such feature. Did you mean 'chol'"),
        ("fbs,5.2,A,3.1\n", "", "no price for 'fbs'"),
        ("fbs,5.2", "fbs,", "no price for 'fbs'"),
        ("fbs,5.2", "fbs,-5.2", "'fbs' has the negative price '-5.2' in 'cost'"),
        ("3.1", "-3.1", "'fbs' has the negative price '-3.1' in 'cost_in_group'"),
        ("fbs,5.2", "fbs,ask", "'fbs' has 'ask' in 'cost'"),
        ("fbs,5.2", "fbs,inf", "'fbs' has 'inf' in 'cost'"),
        ("3.1", "9", "'fbs' is in group 'A', so it needs a cost_in_group of at most its cost"),
        ("3.1", "", "'fbs' is in group 'A', so it needs a cost_in_group"),
        ("5.2,A", "5.2,", "'fbs' has a lower cost_in_group, but no group"),
        ("age,1,,1\n", "age,1,,1\nAge,2,,2\n", "more than one price for 'age'"),
        ("fbs,", ",", "'5.2' has no feature beside it"),
        ("feature,cost,", "feature,fee,", "needs the columns 'feature' and 'cost'"),
        ("cost_in_group", "discount", "'group' and 'cost_in_group' go together"),
        (",group,", ",price,", "'cost', 'price' could each be 'cost'"),
    ],
)
def test_a_bad_price_file_is_named_with_its_fault(read, old, new, message):
    with pytest.raises(InputError, match=rf"prices\.csv: .*{message}"):
        read(PLAIN.replace(old, new))


@pytest.mark.parametrize(
    "cells", [("$1", "$7", "ask", "$9"), ('"1,200"', "7.5", "ask", "9"), ('"1,200"', "7.5", "$5", "9")]
)
def test_the_cell_that_spoils_a_column_of_prices_is_the_one_named(read, cells):
    with pytest.raises(InputError, match=re.escape(f"'fbs' has {cells[2]!r}")):
        read("feature,cost\n" + "".join(f"{name},{cell}\n" for name, cell in zip(NAMES, cells, strict=True)))


def test_a_budget_must_have_prices_and_buy_something(read):
    assert read(PLAIN, {"select.max_cost": 11.37, "select.size": 3}).cheapest.tolist() == [0, 1, 2]
    with pytest.raises(InputError, match=r"cheapest allowed subset costs 11\.37"):
        read(PLAIN, {"select.max_cost": 11.36, "select.size": 3})
    with pytest.raises(InputError, match=r"max_cost needs the features' prices"):
        constraints_of(None, {"select.max_cost": 5})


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


@pytest.mark.parametrize(("price", "size"), [(0.1, 2), (30.0, 1)])
def test_the_program_referee_buys_a_small_gain_only_if_it_is_cheap(price, size):
    prices = unit_prices(3)._replace(own=np.array([10, price, 10]))
    task = Mock(problem=Mock(labels=range(100)), space=Mock(prices=prices))
    front = [Point((0,), 10, 0.5, 0, 0), Point((0, 1), 10 + price, 0.48, 0, 0)]
    assert len(ProgramReferee(task).choose(front).subset) == size
