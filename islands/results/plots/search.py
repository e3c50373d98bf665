"""The search, and the choice among what it found."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.ticker import MaxNLocator

from islands.methods.kinds import KINDS
from islands.results.plots.style import (
    BLUE,
    GREY,
    INK,
    MOST_LABELS,
    ORANGE,
    mark_chosen,
    new_figure,
    whole_ticks,
)
from islands.results.tables import Tables
from islands.results.wording import WORDING

_MOST_ARROWS = 48
_KIND_COLOURS = defaultdict(lambda: INK, zip(KINDS, [BLUE, ORANGE, "#2e9b7b", "#a05aa8", "#b8961e"], strict=False))


def search_front(result: Tables) -> Figure:
    figure, front, is_priced = new_figure(), result.front, result.is_priced
    axes, x = figure.subplots(), "cost" if is_priced else "size"
    axes.plot(front[x], front["loss"], "o-", color=BLUE, markersize=4, drawstyle="steps-post", label="best found")
    mark_chosen(axes, front[x][front["chosen"]], front["loss"][front["chosen"]], "the answer")
    if (budget := result.job["select"]["max_cost"]) is not None:
        axes.axvline(budget, color=GREY, linestyle="--", label="the budget")
    if not is_priced:
        whole_ticks(axes)
    axes.set(xlabel="cost" if is_priced else "number of features", ylabel="search loss")
    axes.margins(0.06, 0.08)
    axes.legend()
    return figure


def held_out_by_size(sizes: pd.DataFrame, task: str, job: dict[str, Any]) -> Figure:
    """The figure that chose the size, which is the user's own score where there is one."""
    figure, wording, x = new_figure(), WORDING[task], "cost" if job["data"]["costs"] else "size"
    axes, sizes = figure.subplots(), sizes.sort_values(x, kind="stable")
    if "score" in sizes:
        values, errors, title = sizes["score"], sizes["score_error"], job["estimator"]["scoring"] or "score"
    else:
        values, errors, title = sizes[wording.size_metric], sizes["error"], wording.size_title
        start = "the covariates alone" if job["data"]["covariates"] else wording.blind
        if sizes["size"].iloc[0] == 0:  # otherwise select.include has forced some features in
            axes.axhline(values.iloc[0], color=GREY, linestyle="--", linewidth=1, label=start)
    axes.errorbar(sizes[x], values, errors, fmt="o-", color=BLUE, markersize=4, elinewidth=0.8)
    mark_chosen(axes, sizes[x][sizes["chosen"]], values[sizes["chosen"]], "the answer")
    if x == "size":
        whole_ticks(axes)
    axes.set(xlabel="cost" if x == "cost" else "number of features", ylabel=f"held-out {title}")
    axes.margins(0.06, 0.1)
    axes.legend()
    return figure


def error_by_size(result: Tables) -> Figure:
    return held_out_by_size(result.sizes, result.task, result.job)


def searched(result: Tables) -> pd.DataFrame:
    """The epochs of the search on all rows, with each island's kind."""
    history = result.history.join(result.islands["kind"], on="island")
    return history[(history["fold"] == 0) & np.isfinite(history["loss"])]


def progress(result: Tables) -> Figure:
    by_kind = searched(result).assign(epoch=lambda steps: steps["epoch"] + 1).groupby("kind", sort=False)
    figure = new_figure(max(3.9, 0.5 + by_kind.ngroups))
    for axes, (kind, steps) in zip(
        figure.subplots(by_kind.ngroups, sharex=True, squeeze=False)[:, 0], by_kind, strict=True
    ):
        losses, colour = steps.pivot(index="epoch", columns="island", values="loss"), _KIND_COLOURS[kind]
        axes.plot(losses.index, losses, ".-", color=colour, alpha=0.45, linewidth=1, markersize=2)
        axes.scatter(*steps[steps["gain"] > 0][["epoch", "loss"]].to_numpy().T, s=14, color=colour, zorder=3)
        axes.set_ylabel(f"{kind}\nloss")
    axes.set_xlabel("epoch")
    whole_ticks(axes)
    figure.align_ylabels()
    return figure


def migration(result: Tables) -> Figure:
    figure, kinds = new_figure(3.9), result.islands["kind"]
    axes, angles = figure.subplots(), 2 * np.pi * np.arange(len(kinds)) / len(kinds)
    places, radius = np.column_stack([np.sin(angles), np.cos(angles)]), min(9, 170 / len(kinds))
    admitted = result.migrations.groupby(["source", "destination"])["admitted"].sum().nlargest(_MOST_ARROWS)
    for (source, destination), count in admitted[admitted > 0].items():
        share = count / admitted.max()
        look = {"linewidth": 0.4 + 3 * share, "color": _KIND_COLOURS[kinds[source]], "alpha": 0.25 + 0.55 * share}
        ends: Any = {"arrowstyle": "-|>", "mutation_scale": 12, "shrinkA": radius + 2, "shrinkB": radius + 1}
        bend = "arc3,rad=0.35" if (destination - source) % len(kinds) <= len(kinds) / 2 else "arc3,rad=-0.35"
        axes.add_patch(FancyArrowPatch(places[source], places[destination], connectionstyle=bend, **ends | look))
    axes.scatter(
        places[:, 0], places[:, 1], s=(2 * radius) ** 2, c=kinds.map(_KIND_COLOURS).tolist(), linewidths=0, zorder=3
    )
    for island, (x, y) in enumerate(places if len(kinds) <= MOST_LABELS else []):
        axes.text(x, y, str(island), ha="center", va="center_baseline", color="white", size=radius, zorder=4)
    keys = [Line2D([], [], marker="o", linestyle="", color=_KIND_COLOURS[kind], label=kind) for kind in kinds.unique()]
    figure.legend(handles=keys, loc="outside lower center", ncols=5, handletextpad=0, columnspacing=0.8)
    axes.set(aspect="equal", xlim=(-1.12, 1.12), ylim=(-1.12, 1.12))
    axes.set_axis_off()
    return figure


def marker_sets(result: Tables) -> Figure:
    figure, markers = new_figure(), result.findings["markers"]
    axes, has_sizes = figure.subplots(), markers["size"].nunique() > 1
    colours: Any = {"c": markers["size"], "cmap": "viridis"} if has_sizes else {"color": BLUE}
    points = axes.scatter(markers["relevance"], markers["dissimilarity"], s=22, **colours)
    if has_sizes:
        figure.colorbar(points, label="number of features", ticks=MaxNLocator(integer=True))
    if len(chosen := markers[markers["features"].map(set) == set(result.selected)]):
        mark_chosen(axes, chosen["relevance"], chosen["dissimilarity"], "the answer")
        axes.legend()
    axes.set(xlabel="relevance", ylabel="dissimilarity")
    return figure


def permutations(result: Tables) -> Figure:
    figure, gains, observed = new_figure(2.6), result.permutations["gain"], result.permutations["observed"]
    axes = figure.subplots()
    axes.hist(gains, np.histogram_bin_edges([*gains, observed], 30).tolist(), color=GREY, label="shuffled outcomes")
    axes.axvline(observed, color=ORANGE, linewidth=2, label="the real outcome")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.set(xlabel="fall in held-out loss", ylabel="permutations")
    figure.legend(loc="outside upper right", ncols=2)
    return figure
