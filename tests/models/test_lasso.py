from itertools import islice

import numpy as np
import pytest
from naive_cox import loss_of
from scipy import sparse
from scipy.optimize import approx_fprime
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.metrics import log_loss
from tasks import outcome

from islands.models.lasso import fit_lasso, path
from islands.models.training import Training
from islands.parallel import halting
from islands.prepare.problem import Columns
from islands.targets.classification import Classification
from islands.targets.regression import Regression
from islands.targets.survival import Survival

NO_GROUPS = np.empty(0, np.int64)
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def drawn(rows, features, classes, density=1.0, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, features)) * (random.random((rows, features)) < density)
    x = (x / density**0.5 + 0.5).astype(np.float32)
    return x, np.argmax(1.5 * x[:, :classes] + random.gumbel(size=(rows, classes)), axis=1)


def as_columns(x, is_sparse=False):
    features = np.arange(x.shape[1] + 1)
    if not is_sparse:
        return Columns(x.T.ravel(), features * len(x), np.empty(0, np.int32), np.empty(0, np.float32), features)
    cells, blanks = sparse.csc_array(x - 0.5), np.full(x.shape[1], 0.5, np.float32)
    return Columns(cells.data + 0.5, cells.indptr.astype(np.int64), cells.indices, blanks, features)


def fitted(x, allowed, labels, classes, groups=NO_GROUPS):
    return fit_lasso(as_columns(x), allowed, Training(x, Classification.of(labels, classes), groups, 0))[0]


def chances(lasso, x):
    return softmax(x[:, lasso.columns] @ lasso.weights + lasso.intercepts, axis=1)


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("classes", [2, 4])
def test_a_step_of_the_path_is_scikit_learns_lasso(classes, is_sparse):
    x, labels = drawn(200, 20, classes, density=0.4)
    trains = np.array([np.arange(200) < 150, np.arange(200) >= 0])
    steps = path(as_columns(x, is_sparse), np.arange(20), Classification.of(labels, classes), trains)
    assert len(next(steps)[1].columns) == 0
    [(penalty, lasso, logits)] = islice(steps, 6, 7)
    twin = LogisticRegression(l1_ratio=1, C=1 / (150 * penalty), solver="saga", tol=1e-5, max_iter=5000)
    expected = twin.fit(x[:150], labels[:150]).predict_proba(x)
    assert chances(lasso, x) == pytest.approx(expected, abs=0.01)
    assert softmax(logits[0].T, axis=1) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("classes", "solver"), [(2, "liblinear"), (3, "saga")])
def test_it_predicts_as_well_as_scikit_learns_cross_validated_lasso(classes, solver):
    x, labels = drawn(2150, 60, classes)
    lasso = fitted(x[:150], np.arange(60), labels[:150], classes)
    twin = LogisticRegressionCV(
        Cs=np.geomspace(0.05, 1, 8), l1_ratios=[1], solver=solver, scoring="neg_log_loss", tol=1e-3, max_iter=1000
    ).fit(x[:150] - 0.5, labels[:150])
    expected = log_loss(labels[150:], twin.predict_proba(x[150:] - 0.5))
    assert log_loss(labels[150:], chances(lasso, x[150:])) < 1.02 * expected


def test_copies_of_a_row_in_one_group_do_not_make_noise_look_good():
    x = np.repeat(np.random.default_rng(0).normal(size=(12, 200)).astype(np.float32), 6, axis=0)
    labels = np.repeat(np.arange(12) % 2, 6)
    lasso = fitted(x, np.arange(200), labels, 2, np.arange(72) // 6)
    assert np.abs(lasso.weights).sum() < 1


def test_forbidden_constant_and_splitting_columns_and_an_absent_class():
    x, labels = drawn(60, 4, 2)
    x[:, 2], x[:, 3] = 0, 2 * labels - 1
    lasso = fitted(x, np.arange(1, 4), 2 * labels, 3)
    assert lasso.columns.tolist() == [3]
    assert chances(lasso, x)[np.arange(60), 2 * labels].min() > 0.99
    assert len(fitted(x, np.array([2]), labels, 2).columns) == 0


def test_a_signal_stops_it(monkeypatch):
    x, labels = drawn(30, 4, 2)
    monkeypatch.setattr(halting, "received", ["SIGTERM"])
    with pytest.raises(halting.Halt):
        fitted(x, np.arange(4), labels, 2)


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("task", ["regression", "survival"])
def test_numbers_and_times_have_their_own_lasso(task, is_sparse):
    x, random = drawn(200, 20, 2, density=0.4)[0], np.random.default_rng(0)
    y = outcome(task, x[:, 0] - x[:, 1].astype(float), np.zeros(200), random)
    target = Survival.of(y["time"], y["event"]) if task == "survival" else Regression.of(y, 1 + random.random(200))
    [(penalty, lasso, _)] = islice(path(as_columns(x, is_sparse), np.arange(20), target, np.ones((1, 200), bool)), 7, 8)
    weights = np.bincount(lasso.columns, lasso.weights[:, 0], 20)

    def loss(own):
        if task == "survival":
            return loss_of(x @ own, y["time"], y["event"]) / 200
        return np.cov(target.values[:, 0] - x @ own, aweights=target.row_weights, ddof=0) / 2

    # At the optimum, the penalty just balances the slope of a column with a weight, and outweighs that of any other.
    slopes = -approx_fprime(weights, loss) / penalty
    assert slopes[weights != 0] == pytest.approx(np.sign(weights[weights != 0]), abs=0.1)
    assert np.abs(slopes).max() < 1.1 and weights[0] > 0.3 > -0.3 > weights[1]
