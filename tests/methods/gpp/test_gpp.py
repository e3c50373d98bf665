"""The `gpp` island and the `program` referee."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from builders import (
    epoch_of,
    search_of,
    study_of,
    units_of,
)
from programs import PROGRAMS
from tables import planted

from islands import IslandClassifier, driver, load, run
from islands.archipelago.roster import roster
from islands.errors import InputError
from islands.methods.gpp import island
from islands.models.program.code import SUB, inputs_of, measure
from islands.models.program.payload import decode
from islands.search.front import Point
from islands.search.space import open_space, unit_prices
from islands.targets.classification import Classification

PAPER = Path(__file__).parents[3] / "jobs" / "gpp.yaml"


def front_and_answer(frame, settings):
    study = study_of(frame.iloc[:, :-1], frame.iloc[:, -1], PROGRAMS, settings)
    ended = driver.search(study.settings, study.table, "features").runs[0]
    return ended.search.front, ended.choice


def first_epoch(search, arrivals=()):
    rows = len(search.problem.target)
    own = roster(search.settings, 0, rows)[0]
    return epoch_of(search.space, 1e9, 0.002, island=own, rows=range(rows), arrivals=arrivals)


def one_epoch(search, arrivals=()):
    return island.run_epoch(search, first_epoch(search, arrivals))


def crossed(rows, features, pair=(0, 1), seed=0):
    """Only the product of two features tells the class."""
    frame = pd.DataFrame(np.random.default_rng(seed).standard_normal((rows, features))).add_prefix("f")
    return frame.assign(label=frame.iloc[:, pair[0]] * frame.iloc[:, pair[1]] > 0)


def accuracy(train, test, settings=None):
    fitted = IslandClassifier(settings=PROGRAMS | (settings or {})).fit(train.iloc[:, :-1], train.iloc[:, -1])
    return fitted.score(test.iloc[:, :-1], test.iloc[:, -1])


def test_a_program_learns_an_interaction_unless_it_may_only_add():
    assert accuracy(crossed(300, 6), crossed(500, 6, seed=1)) > 0.95
    assert accuracy(crossed(300, 6), crossed(500, 6, seed=1), {"gpp.operations": ["add", "sub"]}) < 0.7


def test_five_classes_are_learnt():
    random = np.random.default_rng(0)
    labels = random.integers(5, size=800)
    frame = pd.DataFrame(random.standard_normal((800, 9)) + 5 * np.eye(9)[labels]).add_prefix("f").assign(label=labels)
    assert accuracy(frame[:400], frame[400:]) > 0.95


def test_a_program_reads_just_its_subset_and_fits_the_processor():
    front, answer = front_and_answer(planted(400), {"gpp.alus": 2, "gpp.registers": 3, "gpp.cycles": 3})
    assert answer.subset == (0, 1, 2)
    for point in front:
        program = decode(point.payload)
        assert program.shape == (3, 2, 5) and program[..., 1].max() < 3
        assert inputs_of(program).tolist() == list(range(len(point.subset)))


@pytest.mark.parametrize(
    "limits", [{}, {"select.size": 5}, {"select.size": 2}, {"select.size": 4, "select.max_cost": 8}]
)
def test_the_payload_stays_right_under_constraints(tmp_path, limits):
    frame = planted(300, 10, shift=2).iloc[:, [*range(9, -1, -1), 10]]
    frame.insert(0, "colour", np.resize(["red", "green", "blue"], 300))
    prices = pd.DataFrame({"feature": frame.columns[:-1], "cost": [1] * 8 + [4] * 3})
    prices.to_csv(tmp_path / "costs.csv", index=False)
    job = PROGRAMS | limits | {"select.include": ["colour"], "data.costs": tmp_path / "costs.csv", "evaluate.folds": 0}
    result = run(frame, settings=job, out=tmp_path / "result.h5", quiet=True)
    assert "colour" in result.selected and len(result.selected) == limits.get("select.size", len(result.selected))
    assert result.front["cost"].max() <= limits.get("select.max_cost", np.inf)
    assert (result.predict(frame)["prediction"] == frame["label"]).mean() > 0.8


def test_other_kinds_send_subsets_but_only_programs_reach_the_front():
    front, _ = front_and_answer(planted(), {"islands.kinds": ["elm", "gpp"]})
    assert {point.island for point in front} == {1}


def test_under_the_elm_referee_the_island_finds_the_features():
    _, answer = front_and_answer(planted(400, 200), {"referee": "elm", "model": "elm"})
    assert {0, 1, 2} <= set(answer.subset) and answer.payload == ()


@pytest.mark.parametrize("steering", [0, 0.5])
def test_arrivals_steer_the_inputs(steering):
    search = search_of(crossed(300, 3000, (1234, 2345)), PROGRAMS, {"gpp.steering": steering})
    search = replace(search, space=open_space(3000, 1, 30))  # or relevance alone would lead to the pair
    result = one_epoch(search, [(1234, 2345), (7,)])
    assert ({1234, 2345} <= set(result.elites[0])) == bool(steering)
    assert result.admitted.tolist() == [bool(steering), False]


def test_the_charges_keep_programs_small_and_plain():
    def program(parsimony, nonlinearity):
        settings = {"gpp.parsimony": parsimony, "gpp.nonlinearity": nonlinearity, "select.size": "best"}
        return decode(front_and_answer(planted(), settings)[1].payload)

    assert measure(program(5, 0))[0] < measure(program(0, 0))[0] / 2
    assert program(0, 100)[..., 0].max() <= SUB < program(0, 0)[..., 0].max()


def test_the_penalty_holds_back_programs_that_fit_only_the_fitting_rows():
    def outcome(penalty):
        search = search_of(planted(120, 4, 0), PROGRAMS, {"gpp.penalty": penalty})
        column, aside = search.problem.columns.values[:120], island._aside(search, first_epoch(search))
        trap = replace(search.problem, target=Classification.of(1 * (column > 0) ^ aside, 2))
        result = one_epoch(replace(search, problem=trap))
        return result.loss, 0 in result.elites[0] and measure(decode(result.payloads[0]))[0] > 0

    (loose, is_trapped), (strict, _) = outcome(0), outcome(1)
    assert is_trapped and loose < 0.3 and strict > 0.7


@pytest.mark.parametrize(("patience", "restarts"), [(10, True), (None, False)])
def test_a_population_whose_validation_loss_stands_still_starts_afresh(patience, restarts):
    assert bool(one_epoch(search_of(planted(), PROGRAMS, {"gpp.patience": patience})).restarts) == restarts


def test_a_group_validates_as_a_whole_and_on_every_sample():
    search = search_of(planted(), PROGRAMS, groups=np.arange(200) // 4)
    aside = island._aside(search, epoch := first_epoch(search))
    assert set(pd.Series(aside).groupby(units_of(search.problem)).sum()) == {0, 4}
    assert aside.mean() == pytest.approx(0.25, abs=0.05)
    assert np.array_equal(island._aside(search, replace(epoch, rows=range(30, 90))), aside[30:90])


@pytest.mark.parametrize(
    ("settings", "cause"), [({"gpp.registers": 2, "gpp.alus": 2}, "3 classes"), ({"gpp.alus": 9}, "9 ALUs")]
)
def test_too_few_registers_are_refused(tmp_path, settings, cause):
    with pytest.raises(InputError, match=f"gpp.registers is .* {cause}"):
        run(PAPER, settings={"data.path": "example:iris"} | settings, out=tmp_path / "result.h5", quiet=True)


def test_too_few_islands_to_reach_a_gpp_one_are_refused():
    with pytest.raises(InputError, match=r"islands.count is 2, .* is number 3"):
        search_of(planted(), PROGRAMS, {"islands.kinds": ["elm", "swarm", "gpp"]})


def test_the_papers_job_is_the_same_on_ranks_and_after_a_resume(tmp_path):
    small = {"evaluate.folds": 2, "evaluate.repeats": 1, "budget.effort": 0.5, "budget.epochs": 3, "threads": 2}
    run(PAPER, settings=small | {"budget.epochs": 1}, out=tmp_path / "resumed.h5", quiet=True)
    resumed = run(PAPER, settings=small, out=tmp_path / "resumed.h5", resume=True, quiet=True)
    command = ["mpirun", "-n", "2", sys.executable, "-m", "islands", "run", PAPER, "--out", tmp_path / "ranks.h5"]
    subprocess.run([*command, *(f"--set={key}={value}" for key, value in small.items())], check=True, timeout=600)
    ranks = load(tmp_path / "ranks.h5")
    assert ranks.front.equals(resumed.front) and ranks.predictions.equals(resumed.predictions)
    assert ranks.export("c") == resumed.export("c") and ranks.holdout["accuracy"] > 0.92
    assert ranks.findings["programs"]["features"].tolist() == ranks.front["features"].tolist()


@pytest.mark.parametrize(("price", "size"), [(0.1, 2), (30.0, 1)])
def test_the_program_referee_buys_a_small_gain_only_if_it_is_cheap(price, size):
    prices = unit_prices(3)._replace(own=np.array([10, price, 10]))
    search = Mock(problem=Mock(target=range(100)), space=Mock(prices=prices))
    front = [Point((0,), 10, 0.5, 0, 0), Point((0, 1), 10 + price, 0.48, 0, 0)]
    assert len(island.ProgramReferee(search).choose(front).subset) == size
