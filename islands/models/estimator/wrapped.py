"""The user's estimator, set up for one table, and its fit on some rows and features."""

import inspect
import threading
import warnings
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.pipeline import Pipeline
from sklearn.svm import LinearSVC, LinearSVR
from sklearn.utils import get_tags

from islands.errors import InputError, suggest
from islands.io.spelling import listing, match
from islands.io.table import Table, stored
from islands.models.estimator.inputs import Form, as_given, inputs
from islands.models.estimator.model import outputs, running
from islands.prepare.categories import parts_of
from islands.prepare.preparation import dense, learn_encoding
from islands.settings import DataSettings, Settings

_THREAD_COUNTS = ("n_jobs", "nthread", "num_threads", "thread_count")
_PROBE_ROWS, _SCALE_ROWS = 200, 2000
_ONE_AT_A_TIME = threading.Lock()


def _parts(estimator: Any) -> list[Any]:
    """Itself and its parameters, among which are the estimators inside it."""
    return [estimator, *estimator.get_params().values()]


def _repeatable(estimator: Any, seed: int) -> Any:
    """A copy with a seed wherever it had none, and on one thread: the fits themselves are spread over the cores."""
    estimator = clone(estimator)
    params, changes = estimator.get_params(), dict[str, int]()
    for key, value in params.items():
        owner, _, name = key.rpartition("__")
        # None is one thread to scikit-learn, some of whose classes warn of any other value, but every core to LightGBM.
        is_one = value is None and type(params.get(owner, estimator)).__module__.startswith("sklearn.")
        if name in _THREAD_COUNTS and not is_one:
            changes[key] = 1
        elif name == "random_state" and value is None:
            changes[key] = seed % 2**31
        elif name == "cv" and getattr(value, "random_state", 0) is None and getattr(value, "shuffle", True):
            value.random_state = seed % 2**31  # a splitter has no set_params; `clone` has copied it
    for part in _parts(estimator):  # by default, LightGBM prints dozens of lines for each fit
        if type(part).__name__.startswith("LGBM") and not part.get_params().keys() & {"verbose", "verbosity"}:
            part.set_params(verbose=-1)
    return estimator.set_params(**changes)


def _renumber_class_weights(estimator: Any, classes: list[str], labels: np.ndarray) -> None:
    """A job names the classes as its table does, and the estimator sees their numbers."""
    for key, weights in estimator.get_params().items():
        if key.rpartition("__")[2] == "class_weight" and isinstance(weights, dict):
            if min(places := match(map(str, weights), classes), default=0) < 0:
                raise InputError(f"{key} names a class that the table lacks. Its classes are {listing(classes)}.")
            estimator.set_params(**{key: dict(zip(labels[places].tolist(), weights.values(), strict=True))})


def _uses_shared_generator(estimator: Any) -> bool:
    """liblinear and libsvm each keep one random generator for the whole process."""
    return any(
        isinstance(part, LinearSVC | LinearSVR)
        or getattr(part, "solver", None) == "liblinear"
        or getattr(part, "probability", None) is True
        for part in _parts(estimator)
    )


def _keyword(estimator: Any, name: str) -> str | None:
    """Under which `fit` takes weights or groups, if it does. In a pipeline they go to the last step."""
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        return (inner := _keyword(last, name)) and f"{step}__{inner}"
    known = inspect.signature(estimator.fit).parameters
    if name in known:
        return name
    if not any(own.kind == own.VAR_KEYWORD for own in known.values()):
        return None
    if name == "groups":  # a parameter search passes them to its splitter
        return name if hasattr(estimator, "refit") else None
    return _keyword(estimator.estimator, name) if hasattr(estimator, "estimator") else name


def _scorer(scoring: Any) -> Any:
    if scoring is None or callable(scoring):
        return scoring
    if not isinstance(scoring, str) or scoring not in get_scorer_names():
        raise InputError(f"There is no scorer {scoring!r:.80}. {suggest(str(scoring), get_scorer_names())}")
    return get_scorer(scoring)


def _probes(table: Table, features: np.ndarray, width: int) -> Iterator[Table]:
    """Small made-up tables with what may trouble an estimator in these features: their names, text and gaps."""
    rows = np.argsort(table.labels, kind="stable")[:: len(table.labels) // _PROBE_ROWS + 1]
    characters = "".join(sorted(set("".join(table.names))))
    some, is_text = replace(table.of_rows(rows), names=[f"{characters}{at}" for at in range(width)]), [*table.levels]
    for own, levels in (np.setdiff1d(features, is_text), []), (np.intersect1d(features, is_text), ["a", "b"]):
        if len(own):
            values = np.random.default_rng(0).integers(0, len(levels) or 10, (len(rows), width)).astype(float)
            if any(np.isnan(stored(table.values[:, part])).any() for part in np.array_split(own, len(own) // 256 + 1)):
                values[::4] = np.nan
            yield replace(some, values=values, levels=dict.fromkeys(range(width), levels) if levels else {})


@dataclass(frozen=True)
class Wrapped:
    estimator: Any
    scoring: Any = None  # a scorer or its name
    labels: np.ndarray | None = None  # what the estimator and the scorer call each of the table's classes
    form: Form = Form(is_named=True)  # noqa: RUF009
    data: DataSettings = DataSettings()  # noqa: RUF009

    @property
    def name(self) -> str:
        return type(self.estimator).__name__

    def set_up(self, table: Table, features: np.ndarray, least: int, settings: Settings) -> Self:
        """For subsets of at least `least` of these features."""
        if isinstance(self.estimator, type) or not all(hasattr(self.estimator, own) for own in ("fit", "get_params")):
            raise InputError(f"{self.estimator!r:.80} is no estimator. Give one such as RandomForestClassifier().")
        is_unsupervised = get_tags(self.estimator).estimator_type not in ("classifier", "regressor", None)
        if (
            is_unsupervised
            or not hasattr(self.estimator, "predict")
            or is_classifier(self.estimator) != (table.outcome is None)
        ):
            raise InputError(f"{self.name} cannot do {table.task}. Choose another estimator, or set data.task.")
        if table.weights is not None and not _keyword(self.estimator, "sample_weight"):
            raise InputError(f"{self.name} takes no sample_weight. Choose another estimator, or go without weights.")
        count, labels, estimator = len(table.classes), self.labels, _repeatable(self.estimator, settings.seed)
        if labels is None:  # scorers take 1 for the positive class
            labels = np.arange(count)[:: -1 if count == 2 and table.positive == 0 else 1]
            _renumber_class_weights(estimator, table.classes, labels)
        ready = replace(
            self,
            estimator=estimator,
            scoring=_scorer(self.scoring),
            labels=labels,
            data=settings.data,
        )
        return replace(ready, form=ready._form_for(table, features, max(least, 2), settings.estimator.inputs))

    def _form_for(self, table: Table, features: np.ndarray, width: int, wish: str) -> Form:
        """Only a fit can tell what a pipeline takes, since its tags do not."""
        if wish == "prepared":
            return Form(is_prepared=True)
        probes = list(_probes(table, features, width))
        is_plain = not any(probe.levels or np.isnan(probe.values).any() for probe in probes)
        if is_plain and not self.form.is_named:
            return self.form
        texts = ("category", "object") if any(probe.levels for probe in probes) else ("category",)
        for form in (Form(is_named, text) for is_named in dict.fromkeys([self.form.is_named, False]) for text in texts):
            if all(replace(self, form=form)._can_fit(probe) for probe in probes):
                return form
        return self.form if is_plain or wish == "given" else Form(is_prepared=True)

    def _can_fit(self, table: Table) -> bool:
        with warnings.catch_warnings(action="ignore"):
            try:
                self.fit(table, np.arange(len(table.labels)), np.arange(len(table.names)))
            except InputError:
                return False
        return True

    def _y(self, table: Table, rows: np.ndarray) -> np.ndarray:
        if table.outcome is None:
            return np.take(np.asarray(self.labels), table.labels[rows])
        if table.task == "regression":
            return table.outcome[rows]
        y = np.empty(len(rows), [("event", bool), ("time", float)])
        y["event"], y["time"] = table.labels[rows], table.outcome[rows]
        return y

    def fit(self, table: Table, rows: np.ndarray, features: np.ndarray) -> dict[str, Any]:
        """The arrays of the `estimator` model. Rows go in the table's order, as the user's own fit would have them."""
        table, rows, estimator = table.of_features(features), np.sort(rows), clone(self.estimator)
        values, y = dense(table, rows, np.arange(len(features))), self._y(table, rows)
        if self.form.is_prepared:
            encoding = learn_encoding(table, rows, self.data)
            learnt, x = {"encoding": encoding.stored()}, encoding(values, parts_of(table, rows))
        else:
            x = inputs(learnt := as_given(self.form, values, table.names, table.levels), values)
        extras = {
            keyword: column[rows]
            for name, column in (("sample_weight", table.weights), ("groups", table.groups))
            if column is not None and (keyword := _keyword(estimator, name))
        }
        turn = _ONE_AT_A_TIME if _uses_shared_generator(estimator) else nullcontext()
        with turn, running(estimator, f"fit {len(rows):,} rows of {table.names!r:.200}"):
            estimator.fit(x, y, **extras)
        arrays = {"estimator": estimator, "inputs": learnt}
        if table.outcome is None:
            labels, firsts = np.unique(y, return_index=True)
            return arrays | {"labels": labels, "classes": table.labels[rows[firsts]], "class_count": len(table.classes)}
        arrays |= {"centre": 0.0, "spread": 1.0}
        if table.task == "survival":  # each fit's risks are on a scale of its own, and some predict times instead
            risks = outputs(arrays, values[:: len(rows) // _SCALE_ROWS + 1])
            sign = 1 if getattr(estimator, "_predict_risk_score", True) else -1
            arrays |= {"centre": float(risks.mean()), "spread": sign * (float(risks.std()) or 1.0)}
        return arrays

    def test(self, table: Table, train: np.ndarray, test: np.ndarray, features: np.ndarray) -> tuple[np.ndarray, float]:
        """The test rows' outputs and, if there is a scorer, their score."""
        arrays, values, score = self.fit(table, train, features), dense(table, test, features), np.nan
        if self.scoring:
            x, weights = inputs(arrays["inputs"], values), table.weights
            extras = {} if weights is None else {"sample_weight": weights[test]}
            with running(self.estimator, "be scored"):
                score = float(self.scoring(arrays["estimator"], x, self._y(table, test), **extras))
        return outputs(arrays, values), score
