"""scikit-learn estimators. They make the run on all rows and no outer folds, in this process: they never start MPI."""

import numbers
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from islands.driver import search
from islands.errors import DataWarning, InputError
from islands.io.build import table_from_memory
from islands.io.frames import as_pandas, check_row_order, source_of
from islands.io.new_rows import new_rows_of
from islands.io.spelling import listing
from islands.io.table import Table
from islands.job.estimator import data_for
from islands.job.objects import kept_rows, own_estimator, own_splits, wrap
from islands.job.schema import make_job
from islands.models.cohort import cohort_notes
from islands.models.numeric_calibration import RiskCalibration
from islands.study.answer import predictor_in
from islands.study.run import Run
from islands.study.study import Goal, Study
from islands.targets.survival import Survival
from islands.targets.target import Guess

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NO_SIGNAL = "No feature beats chance on held-out rows"


def _is_survival(y: Any) -> bool:
    """scikit-survival's structured array of events and times."""
    return isinstance(y, np.ndarray) and y.dtype.names is not None


def _warn(notes: list[str]) -> None:
    for note in notes:
        warnings.warn(note, DataWarning, skip_file_prefixes=(str(Path(__file__).with_suffix("")),))


class _IslandEstimator(BaseEstimator):
    _task = "auto"

    def __init__(
        self,
        n_features_to_select: int | str | None = None,
        *,
        estimator: Any = None,
        scoring: Any = None,
        cv: Any = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        settings: Mapping[str, Any] | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.estimator = estimator
        self.scoring = scoring
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.settings = settings
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.required = True
        return tags

    def _in_order(self, X: Any) -> Any:
        """A frame's columns in the order of the fit. scikit-learn checks only names that are text."""
        check_is_fitted(self)
        if self._numbered is None or not isinstance(frame := as_pandas(X), pd.DataFrame):
            return X
        names, wanted = frame.columns.map(str), self._numbered.map(str)
        if not names.equals(wanted):
            if len(absent := wanted.difference(names)):
                raise InputError(f"X lacks columns that it had in the fit: {listing(absent, 10)}. Add them.")
            if names.has_duplicates or wanted.has_duplicates:
                raise InputError("X has repeated column names, so its columns must come in the order of the fit.")
            frame = frame.iloc[:, names.get_indexer(wanted)]
        return frame.set_axis(self._numbered, axis=1)

    def _checked(self, X: Any, reset: bool) -> Any:
        """A frame keeps its text columns; anything else must be numbers."""
        X = as_pandas(X)
        is_frame, least = isinstance(X, pd.DataFrame), 2 if reset else 1
        options = {"accept_sparse": "csc", "ensure_all_finite": "allow-nan", "ensure_min_samples": least}
        return validate_data(self, X, reset=reset, skip_check_array=is_frame, **options)

    def _search(self, X: Any, y: Any, weights: Any, groups: Any, goal: Goal) -> tuple[Study, Run]:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        check_row_order(X, y=y, sample_weight=weights, groups=groups)
        weights = None if weights is None else np.asarray(weights)
        X, y = self._checked(X, reset=True), y if _is_survival(y) else column_or_1d(y, warn=True)
        is_numbered = isinstance(X, pd.DataFrame) and not hasattr(self, "feature_names_in_")
        self._numbered = X.columns if is_numbered else None
        check_consistent_length(X, y, groups)
        if pd.isna(pd.DataFrame(y)).any(axis=None):
            raise InputError("y contains NaN or other missing labels. Leave those rows out of X and y.")
        if y.dtype.kind == "f" and np.isinf(y).any():
            raise InputError("y contains infinity. Leave those rows out of X and y.")
        if self._task == "classification" or (self._task == "auto" and y.dtype.kind == "O"):
            check_classification_targets(y)
        seed = self.random_state
        if not isinstance(seed, numbers.Integral | None):
            seed = check_random_state(seed).randint(2**31)
        threads = self.n_jobs and effective_n_jobs(self.n_jobs)
        named = {"select.size": self.n_features_to_select, "seed": seed, "threads": threads}
        named["data.task"] = None if self._task == "auto" else self._task
        named["estimator.scoring"] = self.scoring if isinstance(self.scoring, str) else None
        named["evaluate.inner_folds"] = self.cv if isinstance(self.cv, numbers.Integral) else None
        given = {key: value for key, value in named.items() if value is not None}
        job = make_job({"threads": 1}, self.settings or {}, given)
        estimator, scoring = own_estimator(self.estimator, self.scoring, job)
        job = job.model_copy(update={"data": data_for(estimator, job.data, y.dtype.names is not None)})
        table = table_from_memory(X, y, groups, job.data, weights)
        _warn(table.notes)
        rows = kept_rows(table, X, y, weights, job.data.weights)
        wrapped = None if estimator is None else wrap(estimator, scoring, X, y[rows], table)
        state = search(job, table, goal, wrapped, own_splits(self.cv, X, y, groups, table, rows), not self.verbose)
        run, self.notes_ = state.runs[0], state.study.table.notes
        _warn(self.notes_[len(table.notes) :])
        together, names = state.study.together, state.study.together.feature_names(table)
        self.sizes_, self.n_fits_ = pd.DataFrame(run.pieces["choice"].get("sizes")), run.pieces["choice"].get("fits", 0)
        self._plotted = table.task, job.model_dump(mode="json")
        self.q_values_ = run.pieces["relevance"]["discoveries"]["q_values"][together.owners(len(names))]
        kept = run.choice.subset
        if not kept and goal == "features":
            kept = run.search.front[0].subset[:1]
            _warn([f"{_NO_SIGNAL}. {names[kept[0]]!r} is kept only so that a pipeline runs."])
        elif goal == "model" and run.pieces["model"]["fitted"]["slope"] == 0:
            _warn([f"{_NO_SIGNAL}, so the model says the same of every row."])
        self.support_ = np.isin(np.arange(len(names)), together.columns(kept))
        self.front_ = pd.DataFrame(
            {"size": len(point.subset), "loss": point.loss, "cost": point.cost}
            | {"features": [names[feature] for feature in point.subset]}
            for point in run.search.front
        )
        return state.study, run

    def plot_sizes(self) -> "Figure":
        """The held-out score against the number of features, with the answer marked."""
        from matplotlib import rc_context

        from islands.results.plots.search import held_out_by_size
        from islands.results.plots.style import STYLE

        check_is_fitted(self)
        if self.sizes_.empty:
            raise InputError("No sizes were compared on held-out rows. Fit with n_features_to_select=None.")
        with rc_context(STYLE):
            return held_out_by_size(self.sizes_, *self._plotted)


class IslandSelector(SelectorMixin, _IslandEstimator):
    """Chooses features with an island search.

    Parameters
    ----------
    n_features_to_select : int, "auto" or None
        None and "auto" take the smallest subset that is about as good as the best, on rows that did not choose it.
        Where nothing beats chance, one column is kept, with a warning.
    estimator : a scikit-learn estimator or pipeline, or None
        The model for which the features are chosen. None is the package's own.
    scoring : str, callable or None
        A scorer, by which `estimator` judges subsets. None is the Brier score, the squared error or Cox's likelihood.
    cv : int, splitter, list of (train, test) rows, or None
        The folds that choose the size, and on which `estimator` is scored. None is five.
    random_state : int, RandomState or None
        None is the job's seed, 0 by default, so a fit always repeats.
    n_jobs : int or None
        Threads; -1 is every core. The result does not depend on it.
    settings : mapping or None
        Any job keys, as in {"migration.topology": "none"}.
    verbose : int
        Above 0, progress is shown on stderr.

    Attributes
    ----------
    support_ : the mask of the chosen features.
    q_values_ : for each feature, the least false discovery rate at which it counts as real.
    front_ : a DataFrame of the best subset at each size.
    sizes_ : a DataFrame of the held-out figure at each size, if the size was open. `plot_sizes` draws it.
    n_fits_ : how many fits of `estimator` the choice took.
    notes_ : what was decided about the table. `fit` also gives each note as a DataWarning.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """y holds classes, numbers that are not all whole, or a structured array of events and times.

        Rows with the same value in `groups` are held out together in the search's validation.
        """
        self._search(X, y, sample_weight, groups, "features")
        return self

    def transform(self, X: Any) -> Any:
        """The chosen columns of X, unchanged."""
        return super().transform(as_pandas(self._in_order(X)))

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_


class _IslandModel(_IslandEstimator):
    def _fit(self, X: Any, y: Any, weights: Any, groups: Any) -> Table:
        study, run = self._search(X, y, weights, groups, "model")
        table, job = study.table, study.settings
        self._names, self._target = table.names, table.target
        self._data = job.data.model_copy(update={"target": None})  # new rows need none
        self._predictor = predictor_in(run.pieces["model"], study, run.choice.subset)
        self.estimator_ = self._predictor.fitted.arrays.get("estimator")
        return table

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        self._fit(X, y, sample_weight, groups)
        return self

    def _guess(self, X: Any) -> Guess:
        source, predictor = source_of(self._checked(self._in_order(X), reset=False)), self._predictor
        # scikit-learn goes by a column's position, so a fit on a DataFrame can predict an array, and the reverse.
        source.rename(self._names)
        rows = new_rows_of(source, self._data, predictor.names, predictor.levels, self._target, (), predictor.reading)
        _warn(rows.notes + cohort_notes(predictor, rows.values))
        return predictor(rows.values)


class IslandClassifier(ClassifierMixin, _IslandModel):
    """Chooses features as IslandSelector does, with its parameters, and fits the job's model on them.

    Under the default `select.metric`, balanced, `predict` counts every class alike. It can then name a rare class
    that is not the most probable one. A class that is too small to learn stays in `classes_`, with probability 0.
    """

    _task = "classification"

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        table, labels = self._fit(X, y, sample_weight, groups), np.unique(np.asarray(y))
        is_learnt = np.isin([str(label) for label in np.unique(column_or_1d(y))], table.classes)
        is_named = is_learnt | (not self._data.classes)
        self.classes_ = labels[is_named]
        self._learnt = np.flatnonzero(is_learnt[is_named])
        return self

    def predict(self, X: Any) -> np.ndarray:
        predicted = self._guess(X)[0]
        return self.classes_[self._learnt[predicted]]

    def predict_proba(self, X: Any) -> np.ndarray:
        learnt = self._guess(X)[1]
        probabilities = np.zeros((len(learnt), len(self.classes_)), learnt.dtype)
        probabilities[:, self._learnt] = learnt
        return probabilities

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy."""
        check_row_order(X, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)


class IslandRegressor(RegressorMixin, _IslandModel):
    """Chooses features for a number as IslandSelector does, with its parameters, and fits the job's model on them."""

    _task = "regression"

    def predict(self, X: Any) -> np.ndarray:
        return self._guess(X)[0]

    def predict_interval(self, X: Any) -> np.ndarray:
        """(rows, 2): bounds that hold about 90% of new rows' values."""
        return self._guess(X)[1]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R squared."""
        check_row_order(X, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)


class IslandSurvival(_IslandModel):
    """Chooses features for a time to an event as IslandSelector does, with its parameters, and fits the job's model.

    y is a structured array, as in scikit-survival: first whether the event was seen, and then the follow-up time.
    """

    _task = "survival"

    def predict(self, X: Any) -> np.ndarray:
        """The risk, which is the log of a row's hazard ratio. A higher one means an earlier event."""
        return self._guess(X)[0]

    def predict_survival(self, X: Any, times: Any) -> np.ndarray:
        """(rows, times): the chance to be without the event at each time."""
        risks, calibration = self.predict(X), self._predictor.fitted.calibration
        assert isinstance(calibration, RiskCalibration)
        if not np.all((times := np.atleast_1d(np.asarray(times, float))) >= 0):
            raise InputError("The times must be 0 or more.")
        return calibration.survival(risks, times)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Harrell's concordance."""
        check_row_order(X, sample_weight=sample_weight)
        check_consistent_length(X, y, sample_weight)
        if not _is_survival(y) or len(y.dtype) != 2 or y.dtype[0].kind != "b":
            raise InputError("y must be a structured array of two fields: True or False for the event, then the time.")
        events, times = (y[name] for name in y.dtype.names)
        weights = None if sample_weight is None else np.asarray(sample_weight, float)
        return Survival.of(times.astype(float), events, weights).concordance(self.predict(X)).value
