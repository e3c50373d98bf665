"""A method that lives outside the package."""

import re
import sys
from pathlib import Path

import pytest
import toy_method
from cluster_support import ask
from launching import MPICH, differences
from tables import planted

from islands import InputError, load, run
from islands.cli import main
from islands.methods.kinds import KINDS

JOB = {"islands.count": 4, "budget.epochs": 3, "evaluate.folds": 2, "select.size": 3, "select.enumerate": False}
JOB |= {"threads": 1}
MIXED = JOB | {"islands.kinds": ["elm", "toy"], "toy.draws": 50}


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.setitem(KINDS, "toy", toy_method.KIND)
    planted(features=12).to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


def study(table, settings, name="result.h5", resume=False):
    return run(table, settings=settings, out=table.with_name(name), resume=resume, quiet=True)


def test_alone_it_finds_the_features_with_its_own_settings_and_state(table):
    result = study(table, JOB | {"islands.kinds": "toy", "toy.draws": 70})
    assert result.selected == ["f0", "f1", "f2"] and result.holdout["accuracy"] > 0.75
    assert result.findings["toy_bests"]["draws"].tolist() == [3 * 70] * 4


def test_its_result_is_shown_and_reported_without_it(table, capsys, monkeypatch):
    path = study(table, MIXED).path
    monkeypatch.delitem(KINDS, "toy")
    assert main(["show", str(path)]) == main(["report", str(path)]) == 0
    assert "f0" in capsys.readouterr().out
    page = path.with_suffix(".html").read_text()
    assert ">toy<" in page and ">draws<" in page and ">150<" in page


def test_beside_elm_islands_it_trades_and_is_the_same_on_ranks_and_after_a_resume(table):
    whole = study(table, MIXED)
    assert whole.islands["kind"].tolist() == ["elm", "toy"] * 2
    assert (whole.migrations["sent"] == 3).all() and whole.migrations.query("destination % 2 == 1")["admitted"].any()
    out = study(table, MIXED | {"budget.epochs": 1}, "ranks.h5").path
    keys = [f"--set={key}={value}" for key, value in MIXED.items()]
    ask(*MPICH(2, sys.executable, toy_method.__file__, "run", table, "--out", out, "--resume", *keys))
    assert load(out).starts["ranks"].tolist() == [1, 2]
    assert differences(out, whole.path) == []


def test_its_keys_are_checked(table):
    with pytest.raises(InputError, match=r"Did you mean 'toy\.draws'"):
        study(table, JOB | {"toy.draw": 5})
    with pytest.raises(InputError, match=r"toy\.draws cannot be 'many'"):
        study(table, JOB | {"toy.draws": "many"})


def test_it_is_refused_by_name_for_a_target_that_it_does_not_support(table, monkeypatch):
    monkeypatch.setitem(KINDS, "toy", toy_method.KIND._replace(method="toy_method:FOR_SURVIVAL"))
    with pytest.raises(InputError, match="'toy' cannot do classification"):
        study(table, MIXED)
    assert not table.with_name("result.h5").exists()


def test_the_manuals_example_runs(table, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/development.md").read_text()
    table.with_name("blind.py").write_text(re.search(r"(?s)```python\n(# blind.py.*?)```", manual)[1])
    monkeypatch.syspath_prepend(table.parent)
    monkeypatch.setitem(KINDS, "blind", None)  # so that it is taken out afterwards
    __import__("blind")
    assert study(table, JOB | {"islands.kinds": "blind"}).selected == ["f0", "f1", "f2"]
