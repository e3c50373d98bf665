"""scikit-learn estimators. They run one search and no outer folds, in this process: they never start MPI."""

import numbers
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from islands.driver import search
from islands.errors import InputError
from islands.io.build import table_from_memory
from islands.io.frames import source_of
from islands.io.new_rows import new_rows_of
from islands.io.table import Table
from islands.job.schema import make_job
from islands.settings import Settings
from islands.study.answer import predictor_in
from islands.study.run import Run
from islands.study.study import Goal


class _IslandEstimator(BaseEstimator):
    def __init__(
        self,
        n_features_to_select: int | str | None = None,
        *,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.settings = settings

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.required = True
        return tags

    def _checked(self, X: Any, reset: bool) -> Any:
        """A DataFrame keeps its text columns; anything else must be numbers."""
        is_frame, least = isinstance(X, pd.DataFrame), 2 if reset else 1
        options = {"accept_sparse": "csc", "ensure_all_finite": "allow-nan", "ensure_min_samples": least}
        return validate_data(self, X, reset=reset, skip_check_array=is_frame, **options)

    def _search(self, X: Any, y: Any, groups: Any, goal: Goal) -> tuple[Table, Settings, Run]:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        X, y = self._checked(X, reset=True), column_or_1d(y, warn=True)
        check_consistent_length(X, y, groups)
        if pd.isna(y).any():
            raise InputError("y contains NaN or other missing labels. Leave those rows out of X and y.")
        check_classification_targets(y)
        seed = self.random_state
        if not isinstance(seed, numbers.Integral | None):
            seed = check_random_state(seed).randint(2**31)
        threads = self.n_jobs and effective_n_jobs(self.n_jobs)
        named = {"select.size": self.n_features_to_select, "seed": seed, "threads": threads}
        given = {key: value for key, value in named.items() if value is not None}
        job = make_job({"threads": 1}, self.settings or {}, given)
        table = table_from_memory(X, y, groups, job.data)
        run = search(job, table, goal)
        self.support_ = np.isin(np.arange(len(table.names)), run.choice.subset)
        self.front_ = pd.DataFrame(
            {"size": len(point.subset), "loss": point.loss, "cost": point.cost}
            | {"features": [table.names[feature] for feature in point.subset]}
            for point in run.search.front
        )
        return table, job, run


class IslandSelector(SelectorMixin, _IslandEstimator):
    """Chooses features with an island search.

    Parameters
    ----------
    n_features_to_select : int, "auto" or None
        None and "auto" take the smallest subset that is as good as the best, within the noise.
    random_state : int, RandomState or None
        None is the job's seed, 0 by default, so a fit always repeats.
    n_jobs : int or None
        Threads; -1 is every core. The result does not depend on it.
    settings : mapping or None
        Any job keys, as in {"migration.topology": "none"}.

    Attributes
    ----------
    support_ : the mask of the chosen features.
    front_ : a DataFrame of the best subset at each size.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows with the same value in `groups` are held out together in the search's validation."""
        self._search(X, y, groups, "features")
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_


class IslandClassifier(ClassifierMixin, _IslandEstimator):
    """Chooses features as IslandSelector does, with its parameters, and fits the job's model on them.

    Under the default `select.metric`, balanced, `predict` counts every class alike. It can then name a rare class
    that is not the most probable one.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        table, job, run = self._search(X, y, groups, "model")
        self._names, self._target = table.names, table.target
        self._data = job.data.model_copy(update={"target": None})  # new rows need none
        self._predictor = predictor_in(run.pieces["model"], table, run.choice.subset)
        labels = np.unique(np.asarray(y))
        self.classes_ = labels[np.isin(labels.astype(str), table.classes)] if self._data.classes else labels
        return self

    def _predict(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        check_is_fitted(self)
        source, predictor = source_of(self._checked(X, reset=False)), self._predictor
        # scikit-learn goes by a column's position, so a fit on a DataFrame can predict an array, and the reverse.
        source.rename(self._names)
        return predictor(new_rows_of(source, self._data, predictor.names, predictor.levels, self._target).values)

    def predict(self, X: Any) -> np.ndarray:
        predicted = self._predict(X)[0]
        return self.classes_[predicted]

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._predict(X)[1]
