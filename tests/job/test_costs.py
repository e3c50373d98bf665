"""The price file, and the cheapest subset."""

import gzip
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from spaces import allowed_subsets, naive_cost, random_space, seeds

from islands.errors import InputError
from islands.io.table import Table
from islands.job.constraints import constrain
from islands.job.pricing import cheapest_subset
from islands.job.schema import make_job
from islands.job.together import Together
from islands.search.subsets import costs, unpack

NAMES = ["age", "chol", "fbs", "scan"]
PLAIN = "feature,cost,group,cost_in_group\nage,1,,1\nchol,7.27,A,5.17\nfbs,5.2,A,3.1\nscan,1200.5,,\n"


def constraints_of(path, settings=None, names=NAMES):
    table = Table(np.zeros((2, 4)), names, {}, np.arange(2), ["a", "b"], 0, "class")
    return constrain(table, make_job({"data.costs": path}, settings or {}), Together())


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


@given(seeds)
def test_no_subset_of_its_size_is_cheaper_than_the_cheapest(seed):
    space = random_space(seed)
    for size in range(space.least, space.most + 1):
        rivals = allowed_subsets(space._replace(least=size, most=size), within_budget=False)
        subset, cost = cheapest_subset(space.prices, space.include, space.free, size)
        assert unpack(subset) in rivals
        assert cost == naive_cost(space.prices, subset) == min(naive_cost(space.prices, rival) for rival in rivals)
