"""The logistic fit, against scikit-learn's."""

import numpy as np
import pytest
from builders import training_of
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from islands.models.linear import model, solvers


@pytest.mark.parametrize("classes", [2, 4])
def test_it_is_ridge_logistic_regression(classes):
    random = np.random.default_rng(classes)
    x = random.standard_normal((150, 6)) + 2 * random.standard_normal((150, 1))
    labels = np.argmax(x[:, :classes] + random.gumbel(size=(150, classes)) + np.arange(classes), axis=1)
    ours = softmax(model.outputs(model.learn(training_of(x, labels)), x), axis=1)
    # scikit-learn fits two classes by their difference, which each of our two sets of weights holds half of.
    theirs = LogisticRegression(C=(2 if classes == 2 else 1) / solvers._RIDGE, tol=1e-9, max_iter=5000).fit(x, labels)
    np.testing.assert_allclose(ours, theirs.predict_proba(x), atol=0.003)
