"""The perceptron's objective and referee."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from builders import (
    fold_of,
    study_of,
)
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_wine

from islands import load, run
from islands.methods.perceptron.island import referee
from islands.prepare.problem import columns_of, gather
from islands.search.front import Point
from islands.search.subsets import pack

JOB = Path(__file__).parents[3] / "jobs" / "hybrid-ga.yaml"
MPIRUN = shutil.which("mpirun", path=Path(sys.executable).parent) or "mpirun"


def naive_weights(x, targets, rates, margin, passes):
    """One perceptron. The mean of its weights after each step."""
    weights, history = np.zeros(x.shape[1]), []
    for row in list(range(len(x))) * passes:
        if targets[row] * (x[row] @ weights) <= margin:
            weights = weights + rates[row] * targets[row] * x[row]
        history.append(weights)
    return np.mean(history, axis=0)


def naive_error(search, subset):
    problem, section, folds = search.problem, search.settings.perceptron, search.prepared["perceptron"]
    labels, classes = problem.target.labels, problem.target.count
    x = gather(problem.columns, columns_of(problem.columns, np.array(subset))[0], 0, len(labels)).T
    x, weights = np.column_stack([x, np.ones(len(x))]), problem.target.weights
    margin, errors = section.margin * (len(subset) + 1), []
    for dealt in folds["testers"][folds["patterns"]].T:
        outputs = np.empty((len(x), classes))
        for fold in np.unique(dealt):
            held = dealt == fold
            for unit in range(classes):
                targets = np.where(labels == unit, 1, -1)
                outputs[held, unit] = x[held] @ naive_weights(x, targets, weights * ~held, margin, section.passes)
        own = labels[:, None] == np.arange(classes)
        errors.append(np.average(outputs[own] <= np.where(own, -np.inf, outputs).max(axis=1), weights=weights))
    return np.mean(errors)


def prepared(x, y, groups=None, **settings):
    job = {"referee": "perceptron", "islands.kinds": "perceptron", "select.enumerate": False}
    return fold_of(study_of(x, [f"class {label}" for label in y], job, settings, groups=groups)).search


@given(
    st.integers(0, 2**32),
    st.sampled_from([2, 2, 3, 5, 9]),
    st.sampled_from(["dense", "sparse", "text"]),
    st.sampled_from([0, 0.5, 3]),
    st.integers(1, 2),
)
def test_the_kernel_agrees_with_perceptrons_trained_one_by_one(seed, classes, form, margin, passes):
    random = np.random.default_rng(seed)
    y = np.append(np.arange(classes), random.integers(classes, size=random.integers(12, 30)))
    x = random.normal(size=(len(y), 5)) + np.outer(y, random.normal(size=5))
    x[:, 4] = random.integers(4, size=len(y))
    x = sparse.csr_array(x * (random.random(x.shape) < 0.7)) if form == "sparse" else x
    data = {"categorical": ["x4"] if form == "text" else []}
    search = prepared(x, y, data=data, perceptron={"margin": margin, "passes": passes})
    subsets = [(0,), (1, 2, 4)]
    errors = referee(search, 0)(pack(subsets, search.space._replace(most=3)))
    assert errors == pytest.approx([naive_error(search, subset) for subset in subsets], abs=1e-9)


def test_no_perceptron_is_tested_on_a_group_that_it_has_seen():
    random, groups = np.random.default_rng(0), np.repeat(np.arange(60), 5)
    x, y = random.normal(size=(60, 80))[groups], (np.arange(60) % 2)[groups]
    everything = np.arange(80, dtype=np.int32)[None]
    assert referee(prepared(x, y, np.arange(300)), 0)(everything)[0] < 0.1
    assert referee(prepared(x, y, groups), 0)(everything)[0] > 0.35


@pytest.mark.parametrize(("weight", "cost"), [(0, 4), (0.1, 2), (5, 1)])
def test_the_answer_is_the_fittest_point(weight, cost):
    x = np.random.default_rng(0).normal(size=(20, 4))
    front = [Point(tuple(range(size)), size, loss, 0, 0) for size, loss in ((1, 0.3), (2, 0.1), (4, 0.09))]
    assert referee(prepared(x, np.arange(20) % 2, perceptron={"cost_weight": weight}), 0).choose(front).cost == cost


def test_the_papers_job_ranks_subsets_by_accuracy_over_cost(tmp_path):
    result = run(JOB, settings={"budget.epochs": 3, "evaluate.folds": 3}, out=tmp_path / "result.h5", quiet=True)
    ranking, everything = result.findings["ranking"], 50 * 6 + 20 + 10 + 60
    np.testing.assert_allclose(ranking["fitness"], ranking["accuracy"] / (1 + 0.1 * ranking["cost"] / everything))
    assert ranking["fitness"].is_monotonic_decreasing
    assert ranking["features"][0] == result.selected
    assert set(map(tuple, result.front["features"])) <= set(map(tuple, ranking["features"]))
    assert result.holdout["accuracy"] > 0.92


def test_ranks_and_a_resumption_change_nothing(tmp_path):
    table = tmp_path / "wine.csv"
    load_wine(as_frame=True).frame.to_csv(table, index=False)
    job = {"islands.kinds": "perceptron", "islands.count": 3, "referee": "perceptron", "model": "perceptron"}
    job |= {"select.enumerate": False, "evaluate.folds": 2, "budget.epochs": 3}
    straight = run(table, settings=job, out=tmp_path / "straight.h5", quiet=True)
    out = tmp_path / "resumed.h5"
    run(table, settings=job | {"budget.epochs": 1}, out=out, quiet=True)
    command = [MPIRUN, "-n", "2", sys.executable, "-m", "islands", "run", table, "--resume", "--out", out]
    subprocess.run([*command, *(f"--set={key}={value}" for key, value in job.items())], check=True, timeout=300)
    for name in ("front", "predictions"):
        assert getattr(load(out), name).equals(getattr(straight, name))
    assert load(out).findings["ranking"].equals(straight.findings["ranking"])
