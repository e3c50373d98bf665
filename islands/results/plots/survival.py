"""Held-out risks, and chances of survival. Curves are drawn at even steps of time, so no row's time can be read off."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from islands.results.guesses import survival_column
from islands.results.plots.style import BLUE, GREY, INK, ORANGE, equal_bins, new_figure, row_weights, short
from islands.results.tables import Tables
from islands.targets.survival import Survival

_STEPS = 60
_FEWEST_FOLLOWED = 5  # a curve ends where fewer rows are left
_FEWEST_EVENTS = 10  # an ROC area needs so many rows on each side
_GROUPS = {1: ["all rows"], 2: ["lower risk", "higher risk"], 3: ["low risk", "middle risk", "high risk"]}


def _target(held_out: pd.DataFrame) -> Survival:
    return Survival.of(held_out["time"].to_numpy(), held_out["event"].to_numpy(), row_weights(held_out))


def _times_of_rows(held_out: pd.DataFrame) -> np.ndarray:
    """Ascending, and each row once, however many repeats."""
    return np.sort(held_out.drop_duplicates("row")["time"])


def survival_curve(target: Survival, times: np.ndarray) -> np.ndarray:
    """Kaplan and Meier's estimate."""
    hazards = target.risk_sets.hazards(np.zeros(len(target)), target.row_weights)
    return np.append(1, np.cumprod(1 - hazards))[np.searchsorted(target.risk_sets.times, times, "right")]


def kaplan_meier(result: Tables) -> Figure:
    figure, held_out = new_figure(3.7), result.predictions
    axes, groups = figure.subplots(), equal_bins(held_out["risk"].to_numpy(), held_out["row"].to_numpy(), len(_GROUPS))
    steps = np.union1d(np.linspace(0, np.quantile(held_out["time"], 0.95), _STEPS + 1), result.horizons)
    colours = [BLUE, INK, ORANGE] if len(groups) == 3 else [BLUE, ORANGE]
    for inside, name, colour in zip(groups, _GROUPS[len(groups)], colours, strict=False):
        rows, count = held_out[inside], round(inside.mean() * held_out["row"].nunique())
        times = steps[: np.searchsorted(steps, _times_of_rows(rows)[-_FEWEST_FOLLOWED:][0]) + 1]
        curve = survival_curve(_target(rows), times)
        axes.plot(times, curve, color=colour, linewidth=1.8, label=f"{name} ({count:,} rows)")
        said = np.average(rows[list(map(survival_column, result.horizons))], 0, row_weights(rows))
        axes.plot(result.horizons, said, "o", color=colour, markerfacecolor="white", markersize=5)
    axes.plot([], [], "o", color=GREY, markerfacecolor="white", markersize=5, label="as predicted")
    axes.set(xlabel=short([result.time or ""])[0], ylabel="share free of the event", ylim=(-0.02, 1.02))
    axes.set_xlim(left=0)
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def _judged_times(held_out: pd.DataFrame) -> np.ndarray:
    """Those with enough events before them, and enough rows that last longer."""
    events, times = _times_of_rows(held_out[held_out["event"] == 1]), _times_of_rows(held_out)
    steps = np.linspace(0, np.quantile(times, 0.95), _STEPS + 1)
    before, after = np.searchsorted(events, steps, "right"), len(times) - np.searchsorted(times, steps, "right")
    return steps[np.minimum(before, after) >= _FEWEST_EVENTS]


def over_time(result: Tables) -> Figure:
    figure, held_out, horizons = new_figure(3.7), result.predictions, result.horizons
    (above, below), target, risks = figure.subplots(2, sharex=True), _target(held_out), held_out["risk"].to_numpy()
    times = np.union1d(_judged_times(held_out), horizons)
    areas = [target.figures_at(time, risks, np.zeros(len(risks)))["auc"].value for time in times]
    above.plot(times, areas, color=BLUE, linewidth=1.8, label="the model")
    above.axhline(0.5, color=GREY, linestyle="--", linewidth=1, label="no features")
    above.set(ylabel="ROC area", ylim=(None, 1.01))
    own = [
        target.figures_at(time, risks, held_out[survival_column(time)].to_numpy())["brier"].value for time in horizons
    ]
    average = survival_curve(target, times)
    below.plot(times, average * (1 - average), color=GREY, linestyle="--", linewidth=1)
    below.plot(horizons, own, "o-", color=BLUE, markersize=4, linewidth=1.8)
    below.set(xlabel=short([result.time or ""])[0], ylabel="Brier score", ylim=(0, None), xlim=(0, None))
    figure.legend(loc="outside upper center", ncols=2)
    figure.align_ylabels()
    return figure
