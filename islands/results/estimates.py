"""The figures of the outer folds, and the estimates that they give together. docs/estimate.md explains them."""

from typing import NamedTuple

import numpy as np

from islands.models.fitted import featureless
from islands.prepare.folds import units
from islands.results.file import Tree, as_table
from islands.study import baselines
from islands.study.assessment import Piece, guess_in
from islands.study.study import Study
from islands.targets.intervals import HeldOut, gain_interval, held_out_interval, p_value
from islands.targets.scores import LOSSES, Figure, share
from islands.targets.target import Guess, Target

_FIXED = ("majority", baselines.COVARIATES)  # the methods that choose nothing


class Tested(NamedTuple):
    """A finished outer fold."""

    number: int
    rows: np.ndarray  # of the table, held out
    pieces: dict[str, Piece]  # each method's guess for them, by its name


def _methods(study: Study) -> list[str]:
    return ["islands", *[baselines.COVARIATES] * bool(study.table.covariates), *baselines.NAMES]


def _pooled(study: Study, folds: list[Tested], method: str) -> tuple[Target, list[Guess], list[Guess]]:
    """The target of these folds' rows together, a method's guesses, and those without any feature."""
    guesses, blind = ([guess_in(fold.pieces[name]) for fold in folds] for name in (method, "majority"))
    return study.target[np.concatenate([fold.rows for fold in folds])], guesses, blind


def _figures(study: Study, folds: list[Tested], method: str) -> dict[str, Figure]:
    target, guesses, blind = _pooled(study, folds, method)
    return target.metrics(guesses, blind)


def _z_score(study: Study, folds: list[Tested]) -> float:
    """Unequal weights make the rows count as fewer."""
    target, guesses, blind = _pooled(study, folds, "islands")
    return target.z_score(guesses, blind) * (target.effective_rows / len(target)) ** 0.5


def scores(study: Study, folds: list[Tested]) -> Tree:
    return as_table(
        [
            {"fold": fold.number, "method": method}
            | {metric: figure.value for metric, figure in _figures(study, [fold], method).items()}
            for method in _methods(study)
            for fold in folds
        ]
    )


def _held_out(study: Study, folds: list[Tested]) -> HeldOut:
    rows = np.concatenate([fold.rows for fold in folds])
    places = np.repeat(np.arange(len(folds)), [len(fold.rows) for fold in folds])
    together = units(study.table, rows)
    return HeldOut(study.target.labels[rows], places, np.arange(len(rows)) if together is None else together)


def _gives_base_rates(fold: Tested) -> bool:
    return fold.pieces["choice"]["calibration"]["slope"] == 0


def _row(method: str, metric: str, value: float, bounds: tuple[float, ...], by_fold: np.ndarray) -> Tree:
    known = by_fold[~np.isnan(by_fold)]
    spread = known.std(ddof=1) if len(known) > 1 else np.nan
    return {
        "method": method,
        "metric": metric,
        "value": value,
        "low": min(bounds),
        "high": max(bounds),
        "spread": spread,
    }


def _models_own(repeats: list[list[Tested]], held_out: list[HeldOut], stability: float) -> list[Tree]:
    """Figures such as the share of rows deferred. They are losses, and the largest that any row has bounds them."""
    rows = []
    for metric in repeats[0][0].pieces["islands"].get("figures", {}):
        losses = [[fold.pieces["islands"]["figures"][metric] for fold in folds] for folds in repeats]
        pooled = [np.concatenate(own, dtype=float) for own in losses]
        bound = max(own.max() for own in pooled) or 1.0
        figures = [share(own / bound, np.ones(len(own))) for own in pooled]
        low, high = held_out_interval(figures, held_out, stability, is_loss=True)
        by_fold = np.array([part.mean() for own in losses for part in own])
        rows.append(_row("islands", metric, float(np.mean(pooled)), (low * bound, high * bound), by_fold))
    return rows


def _gains(figures: dict[str, list[dict[str, Figure]]], held_out: list[HeldOut], stability: float) -> Tree:
    """What the features add to the covariates. A gain above 0 is better, for a loss too."""
    rows = []
    for metric in [name for name in figures["islands"][0] if name != "coverage"]:
        ours, theirs = ([own[metric] for own in figures[method]] for method in ("islands", baselines.COVARIATES))
        gain, low, high = gain_interval(ours, theirs, held_out, stability, metric in LOSSES)
        rows.append({"metric": metric, "gain": gain, "low": low, "high": high})
    return as_table(rows)


def estimates(study: Study, folds: list[Tested], by_fold: Tree, stability: float, beats_chance: bool) -> Tree:
    """Once all folds are done. `by_fold` is their scores."""
    count = study.settings.evaluate.folds
    repeats = [folds[start : start + count] for start in range(0, len(folds), count)]
    held_out, rows = [_held_out(study, own) for own in repeats], []
    figures = {method: [_figures(study, own, method) for own in repeats] for method in _methods(study)}
    values = {
        (method, metric): float(np.mean([repeat[metric].value for repeat in own]))
        for method, own in figures.items()
        for metric in own[0]
    }
    blind = float(np.mean(list(map(_gives_base_rates, folds)))) if beats_chance else 0.0
    guess = featureless(study.target, study.settings.select).blind_guess(len(study.target))
    constant = study.target.metrics([guess], [guess])
    for (method, metric), value in values.items():
        own, agreement = [repeat[metric] for repeat in figures[method]], 1.0 if method in _FIXED else stability
        untested = blind if method in ("islands", "f_test") else 0.0
        bounds: tuple[float, ...] = held_out_interval(own, held_out, agreement, metric in LOSSES, untested)
        if method == "islands" and not beats_chance:  # the final model then says the same of every row
            bounds += (constant[metric].value,)
        rows.append(_row(method, metric, value, bounds, by_fold[metric][by_fold["method"] == method]))
    return {
        "estimates": as_table(rows + _models_own(repeats, held_out, stability)),
        "p_value": p_value(float(np.mean([_z_score(study, own) for own in repeats])), held_out[0]),
        "gains": _gains(figures, held_out, stability) if study.table.covariates else {},
    }
