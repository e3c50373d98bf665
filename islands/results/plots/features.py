"""The chosen features."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from islands.results.plots.style import BLUE, GREY, INK, MOST_LABELS, grid, new_figure, short
from islands.results.tables import Tables

FEWEST_ROWS = 3  # the mean of a smaller class would give its rows' values away
_MOST_BARS = 20
_MOST_CATEGORIES = 3  # of one text feature, in the heat map


def frequencies(result: Tables) -> Figure:
    table = result.features.assign(is_chosen=lambda table: table["name"].isin(result.selected))
    table = table[table["is_chosen"] | (table["frequency"] > 0)]
    table = table.sort_values(["is_chosen", "frequency", "importance"], ascending=False).head(_MOST_BARS)
    figure, places = new_figure(1.1 + 0.21 * len(table)), np.arange(len(table))
    left, right = figure.subplots(1, 2, sharey=True)
    for axes, column, label in ((left, "frequency", "share of folds"), (right, "importance", "loss without it")):
        axes.barh(places, table[column].fillna(0), 0.7, color=np.where(table["is_chosen"], BLUE, GREY))
        axes.axvline(0, color=GREY, linewidth=0.8)
        axes.spines["left"].set_visible(False)
        axes.tick_params(axis="y", length=0)
        axes.locator_params(axis="x", nbins=2)
        axes.set_xlabel(label)
    left.set_yticks(places, short(table["name"]))
    for label, is_chosen in zip(left.get_yticklabels(), table["is_chosen"], strict=True):
        label.set_fontweight("bold" if is_chosen else "normal")
    left.set(xlim=(0, 1), ylim=(len(table) - 0.4, -0.6))
    left.xaxis.set_major_formatter(PercentFormatter(1))
    keys = [Patch(color=BLUE, label="in the answer"), Patch(color=GREY, label="only in some folds")]
    figure.legend(handles=keys, loc="outside upper right", ncols=2)
    return figure


def _cell_means(result: Tables) -> tuple[np.ndarray, str, str, dict[str, Any]]:
    """(thirds, thirds): the outcome in each cell; and its title, format and colours."""
    means, classes = result.scan["shares"], list(result.classes)
    if not classes:
        name = "excess of events" if result.time else f"mean of {'log ' * result.is_log}{short([result.target])[0]}"
        limit = 1.5 * np.nanmax(np.abs(means))
        return means[0], f"{name}, in standard deviations", "+z.2f", {"cmap": "RdBu_r", "vmin": -limit, "vmax": limit}
    varying = np.nan_to_num(means - np.nanmean(means, axis=(1, 2), keepdims=True)).std(axis=(1, 2)).argmax()
    shown = classes.index(result.positive) if len(classes) == 2 else varying
    return means[shown], f"share of {short([classes[shown]])[0]}", ".0%", {"cmap": "Blues", "vmin": 0, "vmax": 1.15}


def interaction(result: Tables) -> Figure:
    names, thirds = short(result.features["name"].loc[result.scan["pair"]]), ["low", "middle", "high"]
    means, title, form, colours = _cell_means(result)
    figure, axes = grid(pd.DataFrame(means, thirds, thirds)[::-1], (0.8, 0.8), **colours)
    for (row, column), value in np.ndenumerate(means[::-1]):
        text, is_dark = "" if np.isnan(value) else format(value, form), abs(value) > 0.52 * colours["vmax"]
        axes.text(column, row, text, ha="center", va="center", color="white" if is_dark else INK, size=11)
    axes.set(ylabel=names[0], xlabel=names[1], title=title)
    return figure


def shareable_classes(result: Tables) -> list[str]:
    largest = sorted(result.classes, key=lambda name: -result.classes[name])[:MOST_LABELS]
    return [name for name, rows in result.classes.items() if rows >= FEWEST_ROWS and name in largest]


def class_means(result: Tables) -> Figure:
    means = result.class_means[shareable_classes(result)]
    ranks = means.std(axis=1, ddof=0).groupby("feature").rank(method="first", ascending=False)
    categories = np.clip(MOST_LABELS // len(result.selected), 1, _MOST_CATEGORIES)
    together = result.together
    columns = [column for name in result.chosen["name"] for column in together.get(name, [name])]
    means = means[ranks <= categories].loc[columns].iloc[:MOST_LABELS]
    means.index = [f"{feature} = {category}" if category else feature for feature, category in means.index]
    limit = float(np.clip(means.abs().max(axis=None), 0.5, 2.5))
    cell = (0.26, float(np.clip(2.8 / len(means), 0.21, 0.5)))
    figure, axes = grid(means, cell, cmap="RdBu_r", vmin=-limit, vmax=limit)
    bar = figure.colorbar(axes.images[0], aspect=25, fraction=0.05, pad=0.03, label="standard deviations")
    bar.outline.set_visible(False)
    return figure
