"""A run's answer for the user's estimator: first the size, then the subset. And its calibration and baselines."""

from dataclasses import asdict
from itertools import product

import numpy as np

from islands.archipelago.loop import SearchState
from islands.compiled.randomness import derive
from islands.models.calibration import Calibration
from islands.models.fitted import CALIBRATIONS, featureless
from islands.models.numeric_calibration import NumberCalibration
from islands.parallel.plans import Plan, Task, call
from islands.search.subsets import unpack
from islands.study import inner
from islands.study.assessment import Piece, as_piece
from islands.study.candidates import judged, point_with
from islands.study.choice import held_out_rows, size_table, stored
from islands.study.comparison import HeldOut, compare
from islands.study.preparation import Fold
from islands.study.study import Study
from islands.study.wrapper import shortlist, size
from islands.study.wrapper.verdicts import plain_guess, tested

_MOST_CELLS = 20_000_000  # of the training rows, in the all-features baseline


def _comparable(rows: HeldOut, outputs: np.ndarray) -> np.ndarray:
    """(..., rows, outputs), on the target's own scale."""
    return rows.training.as_outputs(plain_guess(outputs.reshape(-1, outputs.shape[-1]))).reshape(outputs.shape)


def _calibration(study: Study, rows: HeldOut, outputs: np.ndarray) -> Calibration:
    """A regressor's numbers stay as they are, since it may aim for a median or a quantile."""
    if study.table.task == "regression":
        return NumberCalibration.unchanged(outputs[:, 0], rows.target)
    return CALIBRATIONS[study.table.task].learnt(outputs, rows.target, rows.training, study.settings.select)


def _decide(study: Study, rows: HeldOut, trials: list[Piece]) -> Piece:
    """The series and the place of the answer's candidate, with its calibration and the figures of each size."""
    select, is_open = study.settings.select, size.is_open(study.settings)
    outputs = np.concatenate([trial["outputs"] for trial in trials], axis=2)
    losses, scaled = np.stack([trial["losses"] for trial in trials], axis=2), _comparable(rows, outputs)
    series, place, figures = np.zeros(outputs.shape[1], int), 0, {}
    if is_open and outputs.shape[1] > 1:
        series[1:], best = size.best_series(losses[:, 1:])
        if compare(rows, scaled[:, :, None], False).candidate:  # some candidate beats the included features alone
            place = 1 + (size.smallest_good(best) if select.size == "auto" else int(best.mean(axis=1).argmin()))
        figures = compare(rows, scaled[None, series, np.arange(len(series)), None], False).sizes
        if study.wrapped.scoring:
            scores = {"score": -best.mean(axis=1), "score_error": size.gap_errors(best)}
            figures |= {name: np.append(np.nan, column) for name, column in scores.items()}
    elif not (is_open or select.fdr):
        series = size.best_series(losses)[0]
    is_real = place or rows.beats_chance(scaled[series[place], place])
    learnt = _calibration(study, rows, outputs[series[place], place]) if is_real else None
    return {"series": series, "place": place, "figures": figures, "calibration": learnt}


def choose(study: Study, fold: Fold, state: SearchState, once: inner.Once) -> Plan[Piece]:
    """As `study.choice.choose`, with the number of `fits` as well."""
    search, front, is_open = fold.search, state.front, size.is_open(study.settings)
    splits = yield from call(inner.splits_of, study, fold.rows, search.fold)
    budgets, trials = size.budgets_for(fold, front, len(splits)), list[Piece]()
    series, rows, blind = yield [
        Task(size.offers, (fold, front, budgets)),
        Task(held_out_rows, (study, fold, [test for _, test in splits])),
        Task(featureless, (search.problem.target, study.settings.select)),
    ]
    verdict: Piece = {"series": np.zeros(len(series[0]), int), "place": 0, "figures": {}, "calibration": None}
    if rows and (is_open or study.goal != "features"):

        def trial(nth: int) -> Plan[Piece]:
            plan = size.trial(study, fold, splits[nth], derive(search.fold, "inner", nth), inner.epochs(state), budgets)
            return once(f"{inner.SAVED_AS}{nth}", plan)

        trials = yield from inner.side_by_side(study, list(map(trial, range(len(splits)))))
        verdict = yield from call(_decide, study, rows, trials)
    known = {
        (subset, nth): float(trial["losses"][at])
        for nth, trial in enumerate(trials)
        for at in product(*map(range, trial["losses"].shape))
        if (subset := unpack(trial["subsets"][at]))
    }
    place, points = verdict["place"], [series[own][at] for at, own in enumerate(verdict["series"])]
    subset, fits = points[place].subset, len(known)
    if rows and len(subset) > len(search.space.include) and not study.settings.select.fdr:
        offers = [points[place], *(own[place] for own in series)]
        subset, fits = yield from shortlist.best_subset(study, fold, front, offers, splits, known, once)
    points[place] = yield from call(judged, search, front, point_with(search, subset))
    return {
        "point": stored(points[place]),
        "model": "estimator",
        "calibration": asdict((subset and verdict["calibration"]) or blind),
        "sizes": size_table(study, points, place, verdict["figures"]),
        "fits": fits,
    }


def _calibrated(study: Study, rows: HeldOut, outputs: list[np.ndarray], new: np.ndarray) -> Piece:
    return as_piece(_calibration(study, rows, np.concatenate(outputs)).guess(new))


def baseline(study: Study, fold: Fold, count: int, test: np.ndarray) -> Plan[Piece]:
    """The estimator on so many of the F-test's best features, calibrated on the inner splits."""
    subset = tuple(np.sort(fold.allowed[: min(count, _MOST_CELLS // len(fold.rows))]).tolist())
    splits = yield from call(inner.splits_of, study, fold.rows, fold.search.fold)
    if not (subset and (rows := (yield from call(held_out_rows, study, fold, [own for _, own in splits])))):
        return as_piece(featureless(fold.problem.target, study.settings.select).blind_guess(len(test)))
    *inside, (new, _) = yield [Task(tested, (study, fold, own, subset)) for own in [*splits, (fold.rows, test)]]
    return (yield from call(_calibrated, study, rows, [outputs for outputs, _ in inside], new))
