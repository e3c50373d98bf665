"""The compiled kernel against a naive twin that refits in float64 without each row or group."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from builders import (
    problem_of,
    units_of,
)
from hypothesis import given
from hypothesis import strategies as st
from networks import networks, sample, subsets
from numba import njit
from scipy import sparse

from islands.compiled.simd import REGISTER_BYTES
from islands.methods.elm import layer
from islands.methods.elm.layer import BIAS, WEIGHTS, Network
from islands.methods.elm.objective import ElmObjective
from islands.prepare.problem import columns_of, gather
from islands.targets.regression import Regression
from islands.targets.survival import Survival

ACTIVATIONS = [np.sin, np.cos, lambda x: 1 / (1 + np.exp(-x)), np.tanh]
weights_start = njit(lambda seed, column: layer.weights_start(seed, column))


def naive_row_losses(problem, rows, network, subset, smooth=True):
    wanted = columns_of(problem.columns, np.array(subset))[0]
    x = gather(problem.columns, wanted, 0, len(problem.target)).T.astype(float)[rows]
    weights, targets = problem.target.sample(rows).weights, problem.target.values[rows]
    unit = units_of(problem)[rows]
    outputs = np.zeros_like(targets)
    for seed in range(network.seed, network.seed + network.copies):
        *w, b = (WEIGHTS[weights_start(seed, column) :][: network.hidden].astype(float) for column in [*wanted, BIAS])
        hidden = ACTIVATIONS[network.activation](network.gain * x @ np.array(w) / np.sqrt(len(subset)) + b)
        h = np.hstack([x if network.direct else x[:, :0], np.ones((len(x), 1)), hidden])
        for left_out in np.unique(unit):
            kept = unit != left_out
            weighted = h[kept].T * weights[kept]
            beta = np.linalg.solve(weighted @ h[kept] + network.ridge * np.eye(h.shape[1]), weighted @ targets[kept])
            outputs[~kept] += h[~kept] @ beta / network.copies
    if problem.target.task != "classification":
        return (outputs - targets)[:, 0] ** 2 * weights / weights.mean()
    margins = (outputs[targets > 0] - np.where(targets > 0, -np.inf, outputs).max(axis=1)) / 2
    return (np.maximum(1 - margins, 0) ** 2 if smooth else margins <= 0) * weights / weights.mean()


def assert_agrees(problem, network, subsets, rows=None, smooth=True, tolerance=1e-3):
    rows = rows or range(len(problem.target))
    objective = ElmObjective(problem, rows, network, smooth)
    packed = np.full((len(subsets), max(map(len, subsets)) + 1), -1, np.int32)
    for row, subset in zip(packed, subsets, strict=True):
        row[: len(subset)] = subset
    expected = [naive_row_losses(problem, rows, network, subset, smooth) for subset in subsets]
    np.testing.assert_allclose(objective(packed), np.mean(expected, axis=1), rtol=tolerance, atol=1e-6)


@given(st.integers(6, 90), st.integers(2, 5), networks, subsets, st.sampled_from(["balanced", "accuracy"]))
def test_leave_one_out_agrees_with_refits(rows, classes, network, subsets, metric):
    assert_agrees(problem_of(*sample(rows, classes=classes), metric=metric), network, subsets)


@given(
    st.lists(st.integers(1, 40), min_size=3, max_size=9).filter(lambda s: sum(s) > 4),
    st.integers(2, 3),
    networks,
    subsets,
)
def test_groups_leave_together(sizes, classes, network, subsets):
    groups = np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))
    assert_agrees(problem_of(*sample(len(groups), classes=classes), groups=groups), network, subsets)


@pytest.mark.parametrize("groups", [None, np.arange(1300) % 65])
@pytest.mark.parametrize("rows", [range(1300), range(215, 700), range(1, 482)])
def test_samples_that_span_several_blocks(rows, groups):
    assert_agrees(problem_of(*sample(1300), groups=groups), Network(1, 1, 9, 1.0, 3.0, True, 1), [[0, 3, 5]], rows)


@pytest.mark.parametrize("ridge", [3.0, 1e-3, 1e-6])
@pytest.mark.parametrize("hidden", [10, 150])
@pytest.mark.parametrize("subset", [[0], [0, 1, 2], [1, 2, 3, 4], [3, 4, 5, 6, 7]])
def test_awkward_columns_and_more_units_than_rows(subset, hidden, ridge):
    values, labels = sample(40)
    values[:, 0] = 7
    values[:, 2] = values[:, 1]
    values[:, 3] *= 1e300
    values[:, 4] += 1e12
    values[0, 5] = 1e200
    values[:, 6] *= 1e-300
    # With next to no ridge the fit is so ill-posed that the activation's error of 3e-6 shows.
    tolerance = 1e-3 if ridge > 1e-4 else 2e-2
    assert_agrees(problem_of(values, labels), Network(3, 1, hidden, 1.0, ridge, True, 1), [subset], tolerance=tolerance)


def test_error_count():
    assert_agrees(problem_of(*sample(70, classes=3)), Network(2, 3, 8, 1.0, 1.0, False, 1), [[1, 4]], smooth=False)


def test_text_missing_and_sparse_columns():
    values, labels = sample(60)
    values[np.abs(values) < 1] = 0
    values[:, 2] = np.arange(60) % 5
    values[::7, 1:3] = np.nan
    network, levels, subset = Network(4, 0, 20, 1.0, 3.0, True, 1), {2: list("abcde")}, [1, 2, 6]
    problems = [problem_of(matrix, labels, levels) for matrix in (values, sparse.csc_array(values))]
    assert_agrees(problems[0], network, [subset], range(9, 50))
    losses = [ElmObjective(problem, range(9, 50), network)(np.array([subset], np.int32)) for problem in problems]
    np.testing.assert_allclose(*losses, rtol=1e-5)


def test_a_score_does_not_depend_on_its_company():
    objective = ElmObjective(problem_of(*sample(50)), range(50), Network(5, 2, 30, 1.0, 3.0, True, 1))
    population = np.array([[0, 1, 2, 3, 4], [5, -1, -1, -1, -1], [2, 7, -1, -1, -1]], np.int32)
    assert objective(population).tolist() == [objective(subset[None])[0] for subset in population]
    assert objective.evaluations == 6


@pytest.mark.parametrize("register_bytes", sorted({16, 32, 64} - {REGISTER_BYTES}))
def test_other_register_widths(register_bytes, tmp_path):
    """LLVM splits or joins vectors to fit this CPU, so the code for any other width can run here."""
    script = (
        f"import islands.compiled.simd as s; s.REGISTER_BYTES = {register_bytes}\n"
        "import test_elm_kernel as t\n"
        "t.test_samples_that_span_several_blocks(range(215, 700), None)\n"
        "t.test_awkward_columns_and_more_units_than_rows([0, 1, 2], 150, 1e-3)"
    )
    environment = os.environ | {
        "NUMBA_CACHE_DIR": str(tmp_path),
        "NUMBA_OPT": "1",
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


@given(st.integers(6, 90), networks, subsets, st.booleans())
def test_weighted_numbers_and_times(rows, network, subsets, is_survival):
    x, labels = sample(rows)
    numbers, weights = np.exp(x[:, 0] + x[:, 1]), 0.2 + np.abs(x[:, 2])
    target = Survival.of(numbers, labels, weights) if is_survival else Regression.of(numbers, weights)
    assert_agrees(replace(problem_of(x, labels), target=target), network, subsets)
