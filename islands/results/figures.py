"""Held-out figures, and those of a second cohort, as text."""

import math
from typing import Any

import pandas as pd

from islands.io.spelling import counted
from islands.results.tables import Tables
from islands.results.text import aligned
from islands.targets.scores import METRICS

_METHODS = {
    "islands": "this procedure",
    "covariates": "covariates",
    "lasso": "lasso",
    "all_features": "all features",
    "f_test": "F-test",
    "majority": "no features",
}
_TITLES = METRICS | {
    "ppv": "positive predictive value",
    "npv": "negative predictive value",
    "decision_cost": "decision cost a row",
    "deferred": "rows deferred",
}
_SHARES = ("accuracy", "balanced_accuracy", "sensitivity", "specificity", "ppv", "npv", "deferred", "coverage")
_IN_TARGET_UNITS = ("rmse", "mae")
_AT_A_TIME = ("auc", "brier")
_OF_ONE_CLASS = ("f1", "sensitivity", "specificity")


def title(metric: str, result: Tables | None = None) -> str:
    """Given the result, a figure that depends on the positive class or on a time names it."""
    name = _TITLES.get(metric, metric.replace("_", " "))
    if result and result.horizons and metric in _AT_A_TIME:
        from islands.targets.survival import JUDGED  # slow to import

        return f"{name} at {result.horizons[JUDGED]:g}"
    return (
        f"{name} for {result.positive!r}" if result and len(result.classes) == 2 and metric in _OF_ONE_CLASS else name
    )


def figure_text(metric: str, value: float) -> str:
    if math.isnan(value):
        return "-"
    if metric in _IN_TARGET_UNITS:
        return f"{value:,.0f}" if 999.9 < abs(value) < 1e12 else f"{value:#.4g}"
    return f"{value:.1%}" if metric in _SHARES else f"{value:z.3f}"


def _interval_text(metric: str, low: float, high: float) -> str:
    return "" if math.isnan(low) else f"{figure_text(metric, low)} to {figure_text(metric, high)}"


def methods(result: Tables) -> dict[str, str]:
    return {method: name for method, name in _METHODS.items() if method == "islands" or method in result.baselines}


def shown_metrics(result: Tables) -> list[str]:
    """With many classes, the mean sensitivity is the balanced accuracy, and the mean specificity says little."""
    left_out = () if len(result.classes) == 2 else ("sensitivity", "specificity")
    return [metric for metric in result.holdout if metric not in left_out]


def held_out_texts(result: Tables, method: str) -> dict[str, tuple[str, str]]:
    """Each figure and its interval. A file of format 1 has the standard deviation over the folds instead."""
    texts = {}
    for row in result.estimates[result.estimates["method"] == method].itertuples():
        spread = "" if math.isnan(row.spread) else f"± {figure_text(row.metric, row.spread).rstrip('%')}"
        doubt = _interval_text(row.metric, row.low, row.high) if result.intervals else spread
        texts[row.metric] = figure_text(row.metric, row.value), doubt
    return texts


def gain_texts(result: Tables) -> dict[str, tuple[str, str]]:
    """Each figure's gain over the covariates alone, and its interval."""
    return {
        row.metric: (
            "+" * (row.gain > 0) + figure_text(row.metric, row.gain),
            _interval_text(row.metric, row.low, row.high),
        )
        for row in result.gains.itertuples()
    }


def caveats(result: Tables) -> list[str]:
    """What keeps the held-out figures from being read at face value."""
    cases = {
        "The baselines ignore the prices, and may cost far more.": result.job["data"]["costs"],
        "In the other figures, a deferred row counts by the model's best guess.": result.holdout.get("deferred"),
    }
    return [sentence for sentence, applies in cases.items() if applies]


def _with_interval(row: Any) -> str:
    interval = "" if math.isnan(row.low) else f" ({_interval_text(row.metric, row.low, row.high)})"
    return figure_text(row.metric, row.value) + interval


def cohort_text(figures: pd.DataFrame, rows: int, is_weighted: bool) -> str:
    """A second cohort's figures: a line for each, or for each class if there are many."""
    heading = f"On the {counted(rows, 'labelled row')}, {'weighted and ' * is_weighted}with 95% intervals:"
    texts = list(map(_with_interval, figures.itertuples()))
    if "class" not in figures:
        times = figures.get("time", [math.nan] * len(figures))
        names = [
            title(metric) + ("" if math.isnan(time) else f" at {time:g}")
            for metric, time in zip(figures["metric"], times, strict=True)
        ]
        return f"{heading}\n{aligned(list(map(list, zip(names, texts, strict=True))))}"
    cells: dict[str, dict[str, str]] = {}
    for name, metric, text in zip(figures["class"], figures["metric"], texts, strict=True):
        cells.setdefault(name, {})[metric] = text
    heading += f" accuracy {cells.pop('')['accuracy']}."
    metrics = list(next(iter(cells.values())))
    if len(cells) == 1:
        [(name, own)] = cells.items()
        return f"{heading}\nFor the positive class, {name!r}:\n{aligned([[title(key), own[key]] for key in metrics])}"
    table = [["class", *map(title, metrics)], *([name, *own.values()] for name, own in cells.items())]
    return f"{heading}\nFor each class against the rest:\n{aligned(table)}"
