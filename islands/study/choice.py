"""A run's answer: its features, its model and its calibration, all chosen on rows that the inner searches never saw."""

from dataclasses import asdict

import numpy as np

from islands.archipelago.loop import SearchState
from islands.errors import InputError
from islands.models.calibration import Calibration
from islands.models.fitted import CALIBRATIONS, Fitted, calibration_in, featureless
from islands.models.predictor import Predictor
from islands.parallel.plans import Plan, call
from islands.prepare.folds import units
from islands.search.front import Point
from islands.study import inner
from islands.study.assessment import Piece, fit_predictor
from islands.study.candidates import budgets_of, candidates, is_size_open, judged
from islands.study.comparison import HeldOut, Verdict, compare
from islands.study.preparation import Fold
from islands.study.study import Study
from islands.targets.target import Guess


def point_in(piece: Piece) -> Point:
    point = piece["point"]
    return Point(**point | {name: tuple(point[name].tolist()) for name in ("subset", "payload")})


def stored(point: Point) -> Piece:
    return point._asdict() | {name: np.array(getattr(point, name), np.int64) for name in ("subset", "payload")}


def held_out_rows(study: Study, fold: Fold, tests: list[np.ndarray]) -> HeldOut | None:
    """None where the rows are too few to test two classes."""
    rows, training = np.concatenate([fold.rows[:0], *tests]), fold.problem.target
    if len(np.unique(study.table.labels[rows])) < 2:
        if study.table.order is not None and len(fold.rows) == len(study.target):
            raise InputError(
                "The rows are in time order, and the outcome changes too seldom for any test on later rows, so it "
                "cannot be told from its time. If time plays no part, set data.order to null."
            )
        return None
    groups, target = units(study.table, rows), study.target.for_training(rows).weighted_like(training)
    return HeldOut(target, np.arange(len(rows)) if groups is None else groups, training)


def _verdict(study: Study, rows: HeldOut, outputs: list[np.ndarray]) -> Verdict:
    return compare(rows, rows.training.scaled(np.concatenate(outputs, axis=3)), study.settings.select.metric == "auc")


def _calibration(study: Study, rows: HeldOut, guesses: list[Guess], has_beaten_chance: bool) -> Calibration:
    outputs, select = np.vstack([rows.training.as_outputs(guess) for guess in guesses]), study.settings.select
    if has_beaten_chance or rows.beats_chance(outputs):
        return CALIBRATIONS[rows.target.task].learnt(outputs, rows.target, rows.training, select)
    return featureless(rows.training, select)


def size_table(study: Study, points: list[Point], chosen: int, figures: Piece) -> Piece:
    """A subset that is the candidate for several budgets is listed once."""
    if not figures:
        return {}
    subsets = [point.subset for point in points]
    firsts = [chosen if subset == subsets[chosen] else subsets.index(subset) for subset in subsets]
    table = {
        "size": np.array(list(map(len, subsets))) - len(study.table.covariates),
        "cost": np.array([point.cost for point in points]),
        **figures,
        "chosen": np.arange(len(points)) == chosen,
    }
    return {name: column[np.unique(firsts)] for name, column in table.items()}


def choose(study: Study, fold: Fold, state: SearchState, once: inner.Once) -> Plan[Piece]:
    """`state` is that of the run's own search, which is over."""
    settings, search, is_open = study.settings, fold.search, is_size_open(study.settings)
    budgets = budgets_of(search, state.front) if is_open else []
    if study.goal == "features" and not is_open:
        return {"point": stored((yield from call(candidates, fold, state.front, budgets))[0][0])}
    series, trials = yield [
        call(candidates, fold, state.front, budgets),
        inner.trials(study, fold, state, budgets, once),
    ]
    rows, verdict = (
        (yield from call(held_out_rows, study, fold, [trial.rows[1] for trial in trials])),
        Verdict(0, 0, 0, {}),
    )
    if rows and inner.quick_models(settings):
        verdict = yield from call(_verdict, study, rows, [trial.outputs for trial in trials])
    point = yield from call(judged, search, state.front, series[verdict.series][verdict.candidate])
    model = ("linear", "elm")[verdict.model] if settings.model == "auto" else settings.model
    calibration = yield from call(featureless, search.problem.target, settings.select)
    if rows and point.subset and study.goal != "features":
        guesses = yield from inner.held_out(study, trials, (verdict.series, verdict.candidate), model)
        calibration = yield from call(_calibration, study, rows, guesses, verdict.candidate > 0)
    return {
        "point": stored(point),
        "model": model,
        "calibration": asdict(calibration),
        "sizes": size_table(study, series[verdict.series], verdict.candidate, verdict.sizes if is_open else {}),
    }


def _fit_estimator(study: Study, fold: Fold, features: np.ndarray) -> Piece:
    return study.wrapped.fit(study.table, fold.rows, features)


def predictor(study: Study, fold: Fold, choice: Piece) -> Plan[Predictor]:
    """The chosen model on all of the run's training rows."""
    point = point_in(choice)
    calibration = calibration_in(choice["calibration"], study.target.task)
    if study.estimator and point.subset:
        features = study.together.columns(point.subset)
        fitted = Fitted("estimator", (yield from call(_fit_estimator, study, fold, features)), calibration)
        return Predictor.on(study.table, features, fold.encoding.of(features), fitted)
    return (yield from fit_predictor(study, fold, point.subset, choice["model"], point.payload)).recalibrated(
        calibration
    )
