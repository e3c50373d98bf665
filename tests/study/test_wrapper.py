"""Features for the user's own estimator, from Python."""

from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor, RidgeClassifier, RidgeCV
from sklearn.metrics import make_scorer, recall_score
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, PredefinedSplit, ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_info

from islands import IslandClassifier, IslandRegressor, IslandSelector, IslandSurvival
from islands.errors import DataWarning, InputError
from islands.io.build import table_from_memory
from islands.job.schema import make_job
from islands.study.plan import new_study

QUICK = {"islands.count": 4, "islands.kinds": "elm", "budget.epochs": 2, "budget.effort": 0.3, "select.max_size": 4}


class Spy(RidgeClassifier):
    """It takes anything, and notes what it was given."""

    fits: ClassVar[list[dict]] = []

    def fit(self, X, y, sample_weight=None, groups=None):
        threads = {pool["num_threads"] for pool in threadpool_info()} if len(self.fits) == 5 else {1}
        self.fits.append({"X": X, "y": y, "weights": sample_weight, "groups": groups, "threads": threads})
        return super().fit(self._numbers(X), y, sample_weight)

    def decision_function(self, X):
        return super().decision_function(self._numbers(X))

    def _numbers(self, X):
        return pd.DataFrame(X).apply(lambda own: own if own.dtype == float else own == "high").fillna(0).to_numpy(float)


@pytest.fixture
def fits():
    Spy.fits.clear()
    return Spy.fits


def planted(rows=240, columns=12, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns))
    return x, x[:, 0] + x[:, 1] + 0.5 * random.normal(size=rows)


def untidy():
    x, signal = planted()
    frame = pd.DataFrame(x[:, :6], columns=["dose: mg", "grade", *"abcd"])
    frame["grade"] = np.where(frame["grade"] > 0, "high", "low")
    frame.loc[::9, "dose: mg"] = np.nan
    return frame, np.where(signal > 0, "ill", "well")


def chosen(estimator, x, y, size=None, **options):
    selector = IslandSelector(size, estimator=estimator, **{"cv": 3, "settings": QUICK} | options)
    return selector.fit(x, y).get_support(indices=True).tolist()


@pytest.mark.parametrize("size", [2, None])
def test_a_linear_model_gets_linear_features_where_the_elm_prefers_others(size):
    x = np.random.default_rng(0).normal(size=(900, 14))
    y = 4 * x[:, 2] * x[:, 3] + x[:, 0] + x[:, 1] > 0
    assert chosen(None, x, y, 2) == chosen(KNeighborsClassifier(15), x, y, 2) == [2, 3]
    assert chosen(LogisticRegression(), x, y, size) == [0, 1]


def test_verdicts_steer_to_a_feature_that_only_the_scorer_likes():
    x, signal = planted(columns=8)
    frame = pd.DataFrame(x).add_prefix("f")

    def scoring(estimator, X, y):
        return estimator.score(X, y) + ("f6" in X)

    assert 6 in chosen(
        RidgeClassifier(), frame, signal > 0, 3, scoring=scoring, settings=QUICK | {"estimator.fits": 90}
    )


@pytest.mark.parametrize(("size", "budget"), [(3, 30), (None, 75)])
def test_the_budget_holds_and_no_subset_is_fitted_twice(fits, size, budget):
    x, signal = planted()
    selector = IslandSelector(size, estimator=Spy(), cv=3, settings=QUICK | {"estimator.fits": budget})
    assert selector.fit(x, signal > 0).support_[:2].all()
    assert budget / 2 < len({fit["X"].tobytes() for fit in fits}) == len(fits) == selector.n_fits_ <= budget
    assert all(fit["threads"] == {1} for fit in fits)


def test_noise_gets_no_features():
    x, _ = planted()
    with pytest.warns(DataWarning, match="No feature beats chance"):
        model = IslandClassifier(estimator=KNeighborsClassifier(), cv=3, settings=QUICK).fit(x, np.arange(240) % 2)
    assert not model.support_.any()


def test_an_unseeded_forest_gives_one_answer_on_any_threads():
    x, signal = planted()
    forest, options = RandomForestClassifier(3, n_jobs=-1), {"cv": 2, "settings": QUICK | {"estimator.fits": 16}}
    one, two = (IslandClassifier(3, estimator=forest, n_jobs=jobs, **options).fit(x, signal > 0) for jobs in (1, 2))
    assert np.array_equal(one.predict_proba(x), two.predict_proba(x))
    assert one.estimator_.n_jobs == 1
    assert (forest.n_jobs, forest.random_state) == (-1, None)


def test_columns_labels_weights_and_groups_come_as_they_were_given(fits):
    frame, y = untidy()
    weights, groups = 1.0 + np.arange(240) % 3, np.arange(240) // 4
    scoring = make_scorer(recall_score, pos_label="ill")
    model = IslandClassifier(2, estimator=Spy(), scoring=scoring, cv=3, settings=QUICK).fit(frame, y, weights, groups)
    last = fits[-1]
    pd.testing.assert_frame_equal(last["X"].astype({"grade": "str"}), frame[["dose: mg", "grade"]])
    assert (last["y"].tolist(), last["weights"].tolist()) == (y.tolist(), weights.tolist())
    assert all(set(np.unique(fit["groups"], return_counts=True)[1]) == {4} for fit in fits[2:])
    assert model.score(frame, y) > 0.75


def test_an_estimator_that_cannot_take_text_or_gaps_gets_prepared_columns():
    frame, y = untidy()
    with pytest.warns(DataWarning, match="gets scaled numbers and indicators"):
        assert chosen(LogisticRegression(), frame, y, 2) == [0, 1]
    with pytest.raises(InputError, match="LogisticRegression failed to fit"):
        chosen(LogisticRegression(), frame, y, 2, settings=QUICK | {"estimator.inputs": "given"})


@pytest.mark.filterwarnings("error::islands.errors.DataWarning")
def test_lightgbm_and_a_pipeline_that_finds_text_by_its_type_get_the_text(capsys):
    frame, y = untidy()
    by_type = make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_include=object)),
        (StandardScaler(), make_column_selector(dtype_include="number")),
    )
    assert chosen(make_pipeline(by_type, RidgeClassifier()), frame.fillna(0), y, 2, cv=2) == [0, 1]
    assert chosen(LGBMClassifier(n_estimators=10), frame, y, 2, cv=2) == [0, 1]
    assert capsys.readouterr().out == ""


def test_groups_and_weights_reach_a_parameter_search_in_a_pipeline():
    x, signal = planted(columns=4)
    tuned = make_pipeline(StandardScaler(), GridSearchCV(RidgeClassifier(), {"alpha": [1]}, cv=GroupKFold(2)))
    selector = IslandSelector(2, estimator=tuned, cv=GroupKFold(2), settings=QUICK)
    assert selector.fit(x, signal > 0, 1 + np.arange(240) % 2, np.arange(240) // 4).support_[:2].all()


def test_splits_go_by_the_callers_rows(fits):
    x, signal = planted(columns=4)
    weights, is_late = np.arange(240) >= 40, np.arange(240) >= 160
    IslandSelector(2, estimator=Spy(), cv=PredefinedSplit(is_late - 1), settings=QUICK).fit(x, signal > 0, weights)
    assert {tuple(fit["y"]) for fit in fits} == {tuple(signal[40:160] > 0)}


def test_a_regressor_predicts_as_its_own_fit_does():
    x, signal = planted()
    counts = np.round(3 * signal).clip(-4, 4).astype(int)
    assert chosen(LinearRegression(), x, counts) == [0, 1]
    model = IslandRegressor(estimator=LinearRegression(), scoring="r2", cv=3, settings=QUICK).fit(x, signal)
    assert model.predict(x) == pytest.approx(LinearRegression().fit(x[:, :2], signal).predict(x[:, :2]))
    low, high = model.predict_interval(x).T
    assert np.mean((low < signal) & (signal < high)) == pytest.approx(0.9, abs=0.05)
    assert model.sizes_.query("chosen")["score"].item() == pytest.approx(8 / 9, abs=0.05)
    (axes,) = model.plot_sizes().axes
    assert axes.get_ylabel() == "held-out r2"
    assert np.array_equal(axes.lines[0].get_ydata().astype(float), model.sizes_["score"], equal_nan=True)


def test_progress_is_shown_only_when_asked(capsys):
    x, signal = planted(columns=4)
    chosen(RidgeClassifier(), x, signal > 0, 2)
    assert capsys.readouterr().err == ""
    chosen(RidgeClassifier(), x, signal > 0, 2, verbose=1)
    assert "chose 2 features" in capsys.readouterr().err


def test_a_splitter_inside_the_estimator_is_seeded_too():
    x, signal = planted(columns=3)
    model = IslandRegressor(3, estimator=RidgeCV([1], cv=ShuffleSplit(1)), cv=2, settings=QUICK)
    assert model.fit(x, signal).estimator_.best_score_ == model.fit(x, signal).estimator_.best_score_


class Exponential(BaseEstimator):
    """A survival model that takes y and gives risks as scikit-survival's do."""

    def fit(self, X, y):
        self.rates_ = PoissonRegressor(alpha=0).fit(X, y["event"] / y["time"], y["time"])
        return self

    def predict(self, X):
        return X @ self.rates_.coef_


def test_a_survival_model():
    x, signal = planted(columns=6)
    y = np.rec.fromarrays([np.arange(240) % 4 > 0, np.random.default_rng(1).exponential(np.exp(-signal))])
    model = IslandSurvival(estimator=Exponential(), cv=3, settings=QUICK).fit(x, y)
    assert np.flatnonzero(model.support_).tolist() == [0, 1]
    own = Exponential().fit(x[:, :2], {"event": y["f0"], "time": y["f1"]})
    assert np.array_equal(model.predict(x).argsort(), own.predict(x[:, :2]).argsort())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimator": LogisticRegression(C=-1)}, "LogisticRegression failed to fit .* The 'C' parameter"),
        ({"estimator": LogisticRegression}, "is no estimator"),
        ({"estimator": StandardScaler()}, "cannot do classification"),
        ({"estimator": KNeighborsClassifier()}, "takes no sample_weight"),
        ({"estimator": Spy(), "scoring": "rocauc"}, "Did you mean 'roc_auc'"),
        ({"estimator": Spy(), "scoring": lambda *_, **__: np.nan}, "NaN on every inner fold"),
        ({"estimator": Spy(), "settings": QUICK | {"estimator.fits": 5}}, "need at least 20"),
        ({"estimator": Spy(), "settings": QUICK | {"model": "svm"}}, "Remove model"),
        ({"scoring": "roc_auc"}, "Give an estimator"),
        ({"cv": [(np.arange(200), np.arange(100, 240))]}, "tests rows that it trains on"),
    ],
)
def test_mistakes_are_named(options, message):
    x, signal = planted(columns=4)
    with pytest.raises(InputError, match=message):
        IslandSelector(2, **{"settings": QUICK} | options).fit(x, signal > 0, 1 + np.arange(240) % 2)


@pytest.fixture
def skewed():
    x = pd.DataFrame((random := np.random.default_rng(0)).normal(size=(200, 6))).add_prefix("x")
    return x, np.exp(0.8 * x.x0 + 0.7 * x.x1 + 0.3 * random.normal(size=200))


def test_a_line_through_a_skewed_target_is_judged_in_its_own_units(skewed):
    selector = IslandSelector(2, estimator=LinearRegression(), settings=QUICK).fit(*skewed)
    assert selector.get_feature_names_out().tolist() == ["x0", "x1"]


def test_prices_without_a_budget_and_weights_of_zero_in_a_column(skewed, tmp_path):
    (x, y), costs = skewed, tmp_path / "costs.csv"
    pd.DataFrame({"feature": x.columns, "cost": range(1, 7)}).to_csv(costs, index=False)
    settings = QUICK | {"data.costs": costs, "data.weights": "w", "data.covariates": "x5"}
    selector = IslandSelector(estimator=LinearRegression(), cv=KFold(3), settings=settings)
    assert selector.fit(x.assign(w=np.arange(200) % 9), y).get_feature_names_out().tolist() == ["x0", "x1", "x5"]


def test_a_clusterer_is_refused(skewed):
    with pytest.raises(InputError, match="KMeans cannot do regression"):
        IslandSelector(estimator=KMeans(), settings=QUICK).fit(*skewed)


@pytest.mark.parametrize("positive", ["ill", "well"])
def test_a_jobs_class_weights_go_by_the_tables_own_names(skewed, positive):
    params = {"class_weight": {"ill": 5, "Well": 1}}
    job = make_job({"data.positive": positive, "estimator": {"class": "sklearn.svm.SVC", "params": params}})
    study = new_study(table_from_memory(skewed[0], np.where(skewed[1] > 1, "ill", "well"), None, job.data), job)
    assert study.wrapped.estimator.class_weight == {int(positive == "ill"): 5, int(positive == "well"): 1}
