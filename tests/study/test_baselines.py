"""What the chosen features are compared with."""

import numpy as np
import pytest
from builders import fold_of, study_of
from scipy import sparse
from sklearn.decomposition import PCA

from islands.parallel.plans import run_here
from islands.study import baselines

TRAIN, TEST = np.arange(250), np.arange(250, 400)
LABELS = (np.arange(400) % 5 < 2).astype(int)
JOB = {"islands.kinds": "elm", "select.enumerate": False}


def factored():
    """Forty columns that share five factors. Column 7 alone tells the class."""
    random = np.random.default_rng(0)
    values = random.standard_normal((400, 5)) * [5, 4, 3, 2, 1.5] @ random.standard_normal((5, 40))
    values = (values + random.standard_normal((400, 40))) * (random.random((400, 40)) < 0.7)
    values[:, 7] = random.standard_normal(400) + 5 * LABELS
    return values


@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
@pytest.mark.parametrize(("basis", "block_work"), [(1500, 5e9), (1500, 1), (100, 1)])
def test_the_components_are_those_of_a_plain_pca(form, basis, block_work, monkeypatch):
    """The least work gives blocks of 64 rows."""
    for name, value in {"_MOST_COLUMNS": 4, "_BASIS_ROWS": basis, "_BLOCK_WORK": block_work}.items():
        monkeypatch.setattr(baselines, name, value)
    study = study_of(form(values := factored()), LABELS, JOB, {"select.exclude": ["x3"]})
    fold = fold_of(study, TRAIN)
    x = np.delete(fold.encoding(values[np.append(fold.rows, TEST)]), 3, axis=1).astype(float)
    expected = PCA(4, svd_solver="full").fit(x[: min(basis, len(TRAIN))]).transform(x)
    training, held_out = run_here(baselines._reduced(study, fold, TEST))
    found = np.vstack([training, held_out])
    assert len(held_out) == len(TEST)
    np.testing.assert_allclose(found * np.sign(np.sum(found * expected, axis=0)), expected, atol=1e-3)


@pytest.mark.parametrize("most_columns", [39, 300])
@pytest.mark.parametrize("excluded", [[], ["x7"]])
def test_the_baselines_use_the_allowed_features_and_no_others(excluded, most_columns, monkeypatch):
    monkeypatch.setattr(baselines, "_MOST_COLUMNS", most_columns - len(excluded))
    study = study_of(factored(), LABELS, JOB, {"select.exclude": excluded})
    plans = baselines.plans(study, fold_of(study, TRAIN), 1, "elm", TEST)
    pieces = {name: run_here(plan) for name, plan in plans.items()}
    for name in ("all_features", "f_test"):
        accuracy = np.mean(pieces[name]["prediction"] == LABELS[TEST])
        assert accuracy < 0.7 if excluded else accuracy > 0.93
    assert pieces["majority"]["probability"].tolist() == [[0.6, 0.4]] * len(TEST)
