"""Held-out predictions of classes."""

import numpy as np
from matplotlib.figure import Figure

from islands.results.plots.style import (
    BLUE,
    GREY,
    INK,
    MOST_LABELS,
    ORANGE,
    equal_bins,
    grid,
    new_figure,
    row_weights,
    short,
)
from islands.results.tables import Tables
from islands.targets.intervals import interval
from islands.targets.scores import evidence, judged_classes, share

_POINTS = 401  # of a ROC curve


def _probabilities(result: Tables) -> tuple[np.ndarray, np.ndarray]:
    """The held-out rows' probabilities, and whether each is that of the row's class; both (rows, classes)."""
    held_out, classes = result.predictions, np.array(list(result.classes), object)
    return held_out[[f"probability_{name}" for name in classes]].to_numpy(), held_out[["label"]].to_numpy() == classes


def judged_labels(result: Tables) -> list[int]:
    """The classes that are set against the rest, if some held-out rows have them and some do not."""
    truth, positive = _probabilities(result)[1], list(result.classes).index(result.positive)
    return [label for label in judged_classes(truth.shape[1], positive) if 0 < truth[:, label].sum() < len(truth)]


def roc_curve(is_case: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The sensitivity at evenly spaced shares of false alarms, from 0 to 1, so that curves can be averaged."""
    ranks = np.unique(-scores, return_inverse=True)[1]
    alarms, hits = (np.append(0, np.cumsum(np.bincount(ranks, side * weights))) for side in (~is_case, is_case))
    return np.interp(np.linspace(0, 1, _POINTS), alarms / alarms[-1], hits / hits[-1])


def roc(result: Tables) -> Figure:
    figure, (chances, truth), judged = new_figure(3.7), _probabilities(result), judged_labels(result)
    folds, is_binary = list(result.predictions.groupby("fold").indices.values()), len(result.classes) == 2
    base_rates = result.folds[[f"base_rate_{name}" for name in result.classes]].to_numpy()
    ranking = np.vstack([evidence(chances[rows], rates) for rows, rates in zip(folds, base_rates, strict=True)])
    weights = row_weights(result.predictions)
    curves = [roc_curve(truth[:, label], ranking[:, label], weights) for label in judged]
    mixed = [rows for rows in folds if 0 < truth[rows, judged[0]].sum() < len(rows)]
    by_fold = (roc_curve(truth[rows, judged[0]], ranking[rows, judged[0]], weights[rows]) for rows in mixed)
    thin = list(by_fold) if is_binary else curves
    axes, x = figure.subplots(), np.append(0, np.linspace(0, 1, len(curves[0])))
    for place, curve in enumerate(thin[:50]):
        name = "" if place else "each fold" if is_binary else "each class"
        axes.plot(x, np.append(0, curve), color=BLUE, alpha=0.3, linewidth=0.8, label=name)
    name = "all held-out rows" if is_binary else "their mean"
    axes.plot(x, np.append(0, np.mean(curves, axis=0)), color=BLUE, linewidth=2.2, label=name)
    axes.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1, label="chance")
    axes.legend(loc="lower right")
    label = f"sensitivity for {short([result.positive])[0]}" if is_binary else "sensitivity for each class"
    axes.set(xlabel="1 - specificity", ylabel=label, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return figure


def calibration(result: Tables) -> Figure:
    figure, (chances, truth), is_binary = new_figure(3.7), _probabilities(result), len(result.classes) == 2
    at = np.arange(len(truth)), list(result.classes).index(result.positive) if is_binary else chances.argmax(axis=1)
    said, happened, rows = chances[at], truth[at], result.predictions["row"].to_numpy()
    points, weights = [], row_weights(result.predictions)
    for inside in equal_bins(said, rows):
        once = inside / np.maximum(np.bincount(rows, inside)[rows], 1)  # a row counts once, however many repeats
        rate = share(*(np.bincount(rows, own) for own in (once * happened, once, once * weights)))
        points.append((np.average(said, weights=once * weights), rate.value, *interval(rate)))
    axes, (x, y, low, high) = figure.subplots(), np.array(points).T
    axes.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1, label="perfect")
    axes.vlines(x, low, high, color=BLUE, linewidth=0.8)
    axes.plot(x, y, "o-", color=BLUE, markersize=4, label="held-out rows")
    axes.legend(loc="upper left")
    name = short([result.positive])[0] if is_binary else "the likeliest class"
    axes.set(xlabel=f"predicted probability of {name}", ylabel="observed share", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return figure


def decision(result: Tables) -> Figure:
    """Vickers and Elkin's net benefit: the cases found, less the false alarms at the odds of the threshold."""
    figure, cuts, [positive] = new_figure(3.7), np.linspace(0.005, 0.95, 190), judged_labels(result)
    said, is_case = (columns[:, positive] for columns in _probabilities(result))
    weights = row_weights(result.predictions)
    passed, weights = np.searchsorted(cuts, said, "right"), weights / weights.sum()
    found, alarms = (
        side @ weights - np.cumsum(np.bincount(passed, side * weights, len(cuts) + 1))[:-1]
        for side in (is_case, ~is_case)
    )
    axes, odds, cases = figure.subplots(), cuts / (1 - cuts), is_case @ weights
    axes.plot(cuts, found - odds * alarms, color=BLUE, linewidth=2.2, label="act on the model", zorder=3)
    axes.plot(cuts, cases - odds * (1 - cases), color=ORANGE, linewidth=1, label="act on every row")
    axes.axhline(0, color=GREY, linestyle="--", linewidth=1, label="act on none")
    axes.legend(loc="upper right")
    axes.set(xlabel=f"threshold probability of {short([result.positive])[0]}", ylabel="net benefit")
    axes.set(xlim=(0, 1), ylim=(-0.15 * cases, 1.35 * cases))
    return figure


def confusion(result: Tables) -> Figure:
    counts = result.confusion
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0)
    cell = (0.13 + 0.075 * len(str(counts.max(axis=None))), max(0.25, 3 / len(counts)))
    figure, axes = grid(shares, cell, cmap="Blues", vmin=0, vmax=1.15)
    for row, column in np.ndindex(counts.shape) if len(counts) <= MOST_LABELS else ():
        count, share, is_roomy = counts.iat[row, column], shares.iat[row, column], len(counts) <= 5
        if count or is_roomy:
            text, colour = f"{count}\n{share:.0%}" if is_roomy else str(count), "white" if share > 0.6 else INK
            axes.text(column, row, text, ha="center", va="center", color=colour, size=11 if is_roomy else 8.5)
    axes.set(xlabel="predicted", ylabel="true class")
    return figure
