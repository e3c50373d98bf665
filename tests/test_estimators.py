import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
from clinic import FORMULA, QUICK, SCRIPT, SIGNAL, patients
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks
from sklearn.utils.estimator_checks import check_estimator

from islands import InputError, IslandClassifier, IslandRegressor, IslandSelector, IslandSurvival


@pytest.fixture
def planted():
    X = np.random.default_rng(0).normal(size=(120, 12))
    return X, np.where(X[:, 3] + X[:, 7] > 0, "yes", "no")


@pytest.mark.parametrize("estimator", [IslandSelector, IslandClassifier, IslandRegressor])
def test_scikit_learns_own_checks(estimator):
    reason = "the copy of a row would be held out from it"
    unmet = {f"check_sample_weight_equivalence_on_{form}_data": reason for form in ("dense", "sparse")}
    model = estimator(settings=QUICK | {"budget.epochs": 1, "select.max_size": 3})
    check_estimator(model, on_skip=None, expected_failed_checks=unmet)


@pytest.mark.parametrize(
    "check",
    ["estimator_cloneable", "no_attributes_set_in_init", "get_params_invariance", "set_params", "estimator_repr"],
)
def test_scikit_learns_checks_that_need_no_outcome(check):
    getattr(estimator_checks, f"check_{check}")("IslandSurvival", IslandSurvival())


def test_a_grid_search_over_a_pipeline_finds_the_size(planted):
    pipeline = make_pipeline(IslandSelector(settings=QUICK), LogisticRegression())
    search = GridSearchCV(pipeline, {"islandselector__n_features_to_select": [1, 2]}, cv=2).fit(*planted)
    assert search.best_estimator_[0].get_feature_names_out().tolist() == ["x3", "x7"]


def test_a_frame_with_text_and_missing_cells():
    X = patients()
    y = X.pop("outcome")
    X.loc[:4, [FORMULA, SIGNAL[2]]] = None
    selector = IslandSelector(3, settings=QUICK).set_output(transform="pandas")
    pd.testing.assert_frame_equal(selector.fit_transform(X, y), X[SIGNAL])
    assert cross_val_score(IslandClassifier(3, settings=QUICK), X, y, cv=2).mean() > 0.8


def test_sparse_and_dense_agree(planted):
    X, y = np.maximum(planted[0], 0), planted[1]
    dense, thin = (IslandClassifier(2, settings=QUICK).fit(form, y) for form in (X, sparse.csr_array(X)))
    np.testing.assert_allclose(dense.predict_proba(X), thin.predict_proba(sparse.coo_matrix(X)), atol=1e-4)
    assert sparse.issparse(IslandSelector(2, settings=QUICK).fit_transform(sparse.csr_array(X), y))


def test_frames_and_arrays_are_matched_by_position(planted):
    X, y = planted
    frame = pd.DataFrame(X).add_prefix("gene")
    for fitted_on, given in ((frame, X), (X, frame)):
        classifier = IslandClassifier(2, settings=QUICK).fit(fitted_on, y)
        with pytest.warns(UserWarning, match="feature names"):
            assert (classifier.predict(given) == classifier.predict(fitted_on)).all()


def test_groups_keep_copies_of_a_row_from_vouching_for_each_other():
    random, groups = np.random.default_rng(0), np.repeat(np.arange(24), 5)
    X, y = random.normal(size=(24, 4))[groups], groups // 12
    loose, kept = (IslandSelector(4, settings=QUICK).fit(X, y, groups=given) for given in (range(120), groups))
    assert kept.front_["loss"].iloc[0] > 1.5 * loose.front_["loss"].iloc[0]
    with sklearn.config_context(enable_metadata_routing=True):
        selector = IslandSelector(4, settings=QUICK).set_fit_request(groups=True)
        pipeline, options = make_pipeline(selector, LogisticRegression()), {"return_indices": True}
        done = cross_validate(
            pipeline, X, y, cv=GroupKFold(2), params={"groups": groups}, return_estimator=True, **options
        )
    rows = done["indices"]["train"][0]
    assert done["estimator"][0][0].front_.equals(selector.fit(X[rows], y[rows], groups=groups[rows]).front_)


def test_pickling_and_threads_change_nothing():
    X = patients()
    y = X.pop("outcome")
    one, two = (IslandClassifier(random_state=3, n_jobs=jobs, settings=QUICK).fit(X, y) for jobs in (1, 2))
    assert SCRIPT in X.columns[one.support_]
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(one)).predict_proba(X), two.predict_proba(X))


def test_only_the_named_classes_are_learnt():
    X = patients(classes=(10, 2, 7))
    y = X.pop("outcome")
    classifier = IslandClassifier(2, settings=QUICK | {"data.classes": [10, 7]}).fit(X, y)
    assert classifier.classes_.tolist() == [7, 10]
    assert classifier.score(X[y != 2], y[y != 2]) > 0.9


def test_a_misspelt_setting_is_named(planted):
    with pytest.raises(InputError, match=r"migration\.topology"):
        IslandSelector(settings={"migration.topolgy": "none"}).fit(*planted)


def test_mpi_is_not_started():
    code = f"""
import sys, numpy, islands
X = numpy.random.default_rng(0).normal(size=(40, 4))
islands.IslandSelector(1, settings={QUICK}).fit(X, X[:, 0] > 0)
assert "mpi4py.MPI" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_new_rows_are_transformed_as_in_the_fit(planted):
    X = pd.DataFrame(np.exp(planted[0])).add_prefix("gene").rename(columns={"gene3": "y"}).assign(batch=1e3)
    job = QUICK | {"data.transform": "log-cpm", "data.drop": ["batch"], "select.include": ["y", "gene7"]}
    classifier = IslandClassifier(2, settings=job).fit(X, planted[1])
    assert classifier.score(X, planted[1]) > 0.8
    with pytest.warns(UserWarning, match="feature names"):
        np.testing.assert_array_equal(classifier.predict_proba(X.to_numpy()), classifier.predict_proba(X))


def test_a_missing_label_is_named(planted):
    with pytest.raises(InputError, match="missing labels"):
        IslandSelector(settings=QUICK).fit(planted[0], pd.Series(planted[1]).mask(lambda y: y.index == 3))
