"""The report's plots. They use no pyplot, so they need no display and change no global setting."""

import io
import warnings
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from islands.methods.kinds import KINDS
from islands.results.tables import Tables
from islands.results.text import printable
from islands.targets.intervals import interval
from islands.targets.scores import evidence, judged_classes, roc_curve, share

FEWEST_ROWS = 3  # the mean of a smaller class would give its rows' values away
MOST_LABELS = 32
_MOST_BARS = 20
_MOST_CATEGORIES = 3  # of one text feature, in the heat map
_MOST_ARROWS = 48
_BIN_ROWS, _MOST_BINS = 20, 10  # of the calibration curve
_WIDTH = 4.7  # inches: half the page, or all of a phone
_BLUE, _ORANGE, _GREY, _INK = "#1f6f9f", "#d9662b", "#b4bdc6", "#3a4652"
_KIND_COLOURS = defaultdict(lambda: _INK, zip(KINDS, [_BLUE, _ORANGE, "#2e9b7b", "#a05aa8", "#b8961e"], strict=False))
_STYLE: Any = {
    "font.family": "sans-serif",
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 9.5,
    "text.parse_math": False,  # a name may hold dollar signs
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _GREY,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "islands",  # the same result gives the same page
} | dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], _INK)


def _figure(height: float = 3.3, width: float = _WIDTH) -> Figure:
    return Figure((width, height), layout="constrained")


def _short(names: Iterable[str], most: int = 26) -> list[str]:
    """Long names lose their middle, since they often differ only at the end."""
    return [printable(name if len(name) <= most else f"{name[: most - 11]}…{name[-10:]}") for name in names]


def _whole_ticks(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))


def _mark_chosen(axes: Axes, x: Any, y: Any, label: str) -> None:
    axes.scatter(x, y, s=130, facecolors="none", edgecolors=_ORANGE, linewidths=2, zorder=4, label=label)


def _front(result: Tables) -> Figure:
    figure, front, is_priced = _figure(), result.front, result.is_priced
    axes, x = figure.subplots(), "cost" if is_priced else "size"
    axes.plot(front[x], front["loss"], "o-", color=_BLUE, markersize=4, drawstyle="steps-post", label="best found")
    _mark_chosen(axes, front[x][front["chosen"]], front["loss"][front["chosen"]], "the answer")
    if (budget := result.job["select"]["max_cost"]) is not None:
        axes.axvline(budget, color=_GREY, linestyle="--", label="the budget")
    if not is_priced:
        _whole_ticks(axes)
    axes.set(xlabel="cost" if is_priced else "number of features", ylabel="search loss")
    axes.margins(0.06, 0.08)
    axes.legend()
    return figure


def _sizes(result: Tables) -> Figure:
    figure, sizes, x = _figure(), result.sizes, "cost" if result.job["data"]["costs"] else "size"
    axes, sizes = figure.subplots(), sizes.sort_values(x, kind="stable")
    axes.axhline(sizes["brier"].iloc[0], color=_GREY, linestyle="--", linewidth=1, label="the base rates")
    axes.errorbar(sizes[x], sizes["brier"], sizes["error"], fmt="o-", color=_BLUE, markersize=4, elinewidth=0.8)
    _mark_chosen(axes, sizes[x][sizes["chosen"]], sizes["brier"][sizes["chosen"]], "the answer")
    if x == "size":
        _whole_ticks(axes)
    axes.set(xlabel="cost" if x == "cost" else "number of features", ylabel="held-out Brier score")
    axes.margins(0.06, 0.1)
    axes.legend()
    return figure


def _probabilities(result: Tables) -> tuple[np.ndarray, np.ndarray]:
    """The held-out rows' probabilities, and whether each is that of the row's class; both (rows, classes)."""
    held_out, classes = result.predictions, np.array(list(result.classes), object)
    return held_out[[f"probability_{name}" for name in classes]].to_numpy(), held_out[["label"]].to_numpy() == classes


def _judged(result: Tables) -> list[int]:
    """The classes that are set against the rest, if some held-out rows have them and some do not."""
    truth, positive = _probabilities(result)[1], list(result.classes).index(result.positive)
    return [label for label in judged_classes(truth.shape[1], positive) if 0 < truth[:, label].sum() < len(truth)]


def _roc(result: Tables) -> Figure:
    figure, (chances, truth), judged = _figure(3.7), _probabilities(result), _judged(result)
    folds, is_binary = list(result.predictions.groupby("fold").indices.values()), len(result.classes) == 2
    base_rates = result.folds[[f"base_rate_{name}" for name in result.classes]].to_numpy()
    ranking = np.vstack([evidence(chances[rows], rates) for rows, rates in zip(folds, base_rates, strict=True)])
    curves = [roc_curve(truth[:, label], ranking[:, label]) for label in judged]
    mixed = [rows for rows in folds if 0 < truth[rows, judged[0]].sum() < len(rows)]
    thin = [roc_curve(truth[rows, judged[0]], ranking[rows, judged[0]]) for rows in mixed] if is_binary else curves
    axes, x = figure.subplots(), np.append(0, np.linspace(0, 1, len(curves[0])))
    for place, curve in enumerate(thin[:50]):
        name = "" if place else "each fold" if is_binary else "each class"
        axes.plot(x, np.append(0, curve), color=_BLUE, alpha=0.3, linewidth=0.8, label=name)
    name = "all held-out rows" if is_binary else "their mean"
    axes.plot(x, np.append(0, np.mean(curves, axis=0)), color=_BLUE, linewidth=2.2, label=name)
    axes.plot([0, 1], [0, 1], color=_GREY, linestyle="--", linewidth=1, label="chance")
    axes.legend(loc="lower right")
    label = f"sensitivity for {_short([result.positive])[0]}" if is_binary else "sensitivity for each class"
    axes.set(xlabel="1 - specificity", ylabel=label, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return figure


def _calibration(result: Tables) -> Figure:
    figure, (chances, truth), is_binary = _figure(3.7), _probabilities(result), len(result.classes) == 2
    at = np.arange(len(truth)), list(result.classes).index(result.positive) if is_binary else chances.argmax(axis=1)
    said, happened, rows = chances[at], truth[at], result.predictions["row"].to_numpy()
    count = np.clip(len(np.unique(rows)) // _BIN_ROWS, 1, _MOST_BINS)
    bins = np.searchsorted(np.quantile(said, np.arange(1, count) / count), said)
    points = []
    for inside in (bins == number for number in np.unique(bins)):
        once = inside / np.maximum(np.bincount(rows, inside)[rows], 1)  # a row counts once, however many repeats
        rate = share(np.bincount(rows, once * happened), np.bincount(rows, once))
        points.append((np.average(said, weights=once), rate.value, *interval(rate)))
    axes, (x, y, low, high) = figure.subplots(), np.array(points).T
    axes.plot([0, 1], [0, 1], color=_GREY, linestyle="--", linewidth=1, label="perfect")
    axes.vlines(x, low, high, color=_BLUE, linewidth=0.8)
    axes.plot(x, y, "o-", color=_BLUE, markersize=4, label="held-out rows")
    axes.legend(loc="upper left")
    name = _short([result.positive])[0] if is_binary else "the likeliest class"
    axes.set(xlabel=f"predicted probability of {name}", ylabel="observed share", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return figure


def _decision(result: Tables) -> Figure:
    """Vickers and Elkin's net benefit: the cases found, less the false alarms at the odds of the threshold."""
    figure, cuts, [positive] = _figure(3.7), np.linspace(0.005, 0.95, 190), _judged(result)
    said, is_case = (columns[:, positive] for columns in _probabilities(result))
    found, alarms = ((side.sum() - np.searchsorted(np.sort(said[side]), cuts)) for side in (is_case, ~is_case))
    axes, odds, cases = figure.subplots(), cuts / (1 - cuts), is_case.mean()
    axes.plot(cuts, (found - odds * alarms) / len(said), color=_BLUE, linewidth=2.2, label="act on the model", zorder=3)
    axes.plot(cuts, cases - odds * (1 - cases), color=_ORANGE, linewidth=1, label="act on every row")
    axes.axhline(0, color=_GREY, linestyle="--", linewidth=1, label="act on none")
    axes.legend(loc="upper right")
    axes.set(xlabel=f"threshold probability of {_short([result.positive])[0]}", ylabel="net benefit")
    axes.set(xlim=(0, 1), ylim=(-0.15 * cases, 1.35 * cases))
    return figure


def _grid(values: pd.DataFrame, cell: tuple[float, float], **colours: Any) -> tuple[Figure, Axes]:
    """A table as coloured cells, each at least `cell` inches, with room for its names."""
    rows, columns = _short(values.index, 32), _short(values.columns)
    left, longest = (0.066 * max(map(len, names)) for names in (rows, columns))
    width = max(_WIDTH, left + 1 + cell[0] * min(len(columns), MOST_LABELS))
    is_slanted = longest > (width - left - 1) / len(columns)
    figure = _figure(max(2, cell[1] * min(len(rows), MOST_LABELS) + 0.7 + 0.7 * longest * is_slanted), width)
    axes = figure.subplots()
    axes.imshow(values.to_numpy(), aspect="auto", interpolation="none", **colours)
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_slanted else {}
    for axis, names, options in ((axes.xaxis, columns, slant), (axes.yaxis, rows, {})):
        names = names if len(names) <= MOST_LABELS else []
        axis.set_ticks(range(len(names)), names, **options)
        axis.set_ticks(np.arange(1, len(names)) - 0.5, minor=True)
    axes.grid(which="minor", color="white", linewidth=1.5)
    axes.tick_params(which="both", length=0)
    axes.spines[:].set_visible(False)
    return figure, axes


def _confusion(result: Tables) -> Figure:
    counts = result.confusion
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0)
    cell = (0.13 + 0.075 * len(str(counts.max(axis=None))), max(0.25, 3 / len(counts)))
    figure, axes = _grid(shares, cell, cmap="Blues", vmin=0, vmax=1.15)
    for row, column in np.ndindex(counts.shape) if len(counts) <= MOST_LABELS else ():
        count, share, is_roomy = counts.iat[row, column], shares.iat[row, column], len(counts) <= 5
        if count or is_roomy:
            text, colour = f"{count}\n{share:.0%}" if is_roomy else str(count), "white" if share > 0.6 else _INK
            axes.text(column, row, text, ha="center", va="center", color=colour, size=11 if is_roomy else 8.5)
    axes.set(xlabel="predicted", ylabel="true class")
    return figure


def _features(result: Tables) -> Figure:
    table = result.features.assign(is_chosen=lambda table: table["name"].isin(result.selected))
    table = table[table["is_chosen"] | (table["frequency"] > 0)]
    table = table.sort_values(["is_chosen", "frequency", "importance"], ascending=False).head(_MOST_BARS)
    figure, places = _figure(1.1 + 0.21 * len(table)), np.arange(len(table))
    left, right = figure.subplots(1, 2, sharey=True)
    for axes, column, label in ((left, "frequency", "share of folds"), (right, "importance", "loss without it")):
        axes.barh(places, table[column].fillna(0), 0.7, color=np.where(table["is_chosen"], _BLUE, _GREY))
        axes.axvline(0, color=_GREY, linewidth=0.8)
        axes.spines["left"].set_visible(False)
        axes.tick_params(axis="y", length=0)
        axes.locator_params(axis="x", nbins=2)
        axes.set_xlabel(label)
    left.set_yticks(places, _short(table["name"]))
    for label, is_chosen in zip(left.get_yticklabels(), table["is_chosen"], strict=True):
        label.set_fontweight("bold" if is_chosen else "normal")
    left.set(xlim=(0, 1), ylim=(len(table) - 0.4, -0.6))
    left.xaxis.set_major_formatter(PercentFormatter(1))
    keys = [Patch(color=_BLUE, label="in the answer"), Patch(color=_GREY, label="only in some folds")]
    figure.legend(handles=keys, loc="outside upper right", ncols=2)
    return figure


def _interaction(result: Tables) -> Figure:
    names, thirds = _short(result.features["name"].iloc[result.scan["pair"]]), ["low", "middle", "high"]
    shares, classes = result.scan["shares"], list(result.classes)
    varying = np.nan_to_num(shares - np.nanmean(shares, axis=(1, 2), keepdims=True)).std(axis=(1, 2)).argmax()
    shown = classes.index(result.positive) if len(classes) == 2 else varying
    figure, axes = _grid(pd.DataFrame(shares[shown], thirds, thirds)[::-1], (0.8, 0.8), cmap="Blues", vmin=0, vmax=1.15)
    for (row, column), value in np.ndenumerate(shares[shown][::-1]):
        text = "" if np.isnan(value) else f"{value:.0%}"
        axes.text(column, row, text, ha="center", va="center", color="white" if value > 0.6 else _INK, size=11)
    axes.set(ylabel=names[0], xlabel=names[1], title=f"share of {_short([classes[shown]])[0]}")
    return figure


def _shareable_classes(result: Tables) -> list[str]:
    largest = sorted(result.classes, key=lambda name: -result.classes[name])[:MOST_LABELS]
    return [name for name, rows in result.classes.items() if rows >= FEWEST_ROWS and name in largest]


def _class_means(result: Tables) -> Figure:
    means = result.class_means[_shareable_classes(result)]
    ranks = means.std(axis=1, ddof=0).groupby("feature").rank(method="first", ascending=False)
    categories = np.clip(MOST_LABELS // len(result.selected), 1, _MOST_CATEGORIES)
    means = means[ranks <= categories].loc[result.chosen["name"]].iloc[:MOST_LABELS]
    means.index = [f"{feature} = {category}" if category else feature for feature, category in means.index]
    limit = float(np.clip(means.abs().max(axis=None), 0.5, 2.5))
    cell = (0.26, float(np.clip(2.8 / len(means), 0.21, 0.5)))
    figure, axes = _grid(means, cell, cmap="RdBu_r", vmin=-limit, vmax=limit)
    bar = figure.colorbar(axes.images[0], aspect=25, fraction=0.05, pad=0.03, label="standard deviations")
    bar.outline.set_visible(False)
    return figure


def _searched(result: Tables) -> pd.DataFrame:
    """The epochs of the search on all rows, with each island's kind."""
    history = result.history.join(result.islands["kind"], on="island")
    return history[(history["fold"] == 0) & np.isfinite(history["loss"])]


def _progress(result: Tables) -> Figure:
    by_kind = _searched(result).assign(epoch=lambda steps: steps["epoch"] + 1).groupby("kind", sort=False)
    figure = _figure(max(3.9, 0.5 + by_kind.ngroups))
    for axes, (kind, steps) in zip(
        figure.subplots(by_kind.ngroups, sharex=True, squeeze=False)[:, 0], by_kind, strict=True
    ):
        losses, colour = steps.pivot(index="epoch", columns="island", values="loss"), _KIND_COLOURS[kind]
        axes.plot(losses.index, losses, ".-", color=colour, alpha=0.45, linewidth=1, markersize=2)
        axes.scatter(*steps[steps["gain"] > 0][["epoch", "loss"]].to_numpy().T, s=14, color=colour, zorder=3)
        axes.set_ylabel(f"{kind}\nloss")
    axes.set_xlabel("epoch")
    _whole_ticks(axes)
    figure.align_ylabels()
    return figure


def _migration(result: Tables) -> Figure:
    figure, kinds = _figure(3.9), result.islands["kind"]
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


def _markers(result: Tables) -> Figure:
    figure, markers = _figure(), result.findings["markers"]
    axes, has_sizes = figure.subplots(), markers["size"].nunique() > 1
    colours: Any = {"c": markers["size"], "cmap": "viridis"} if has_sizes else {"color": _BLUE}
    points = axes.scatter(markers["relevance"], markers["dissimilarity"], s=22, **colours)
    if has_sizes:
        figure.colorbar(points, label="number of features", ticks=MaxNLocator(integer=True))
    if len(chosen := markers[markers["features"].map(set) == set(result.selected)]):
        _mark_chosen(axes, chosen["relevance"], chosen["dissimilarity"], "the answer")
        axes.legend()
    axes.set(xlabel="relevance", ylabel="dissimilarity")
    return figure


# Each plot, and whether a result has what it needs.
_PLOTS = {
    "front": (_front, lambda _: True),
    "sizes": (_sizes, lambda result: len(result.sizes)),
    "roc": (_roc, lambda result: len(result.folds) and _judged(result)),
    "calibration": (_calibration, lambda result: len(result.folds)),
    "decision": (_decision, lambda result: len(result.folds) and len(result.classes) == 2 and _judged(result)),
    "confusion": (_confusion, lambda result: len(result.folds)),
    "features": (_features, lambda result: len(result.folds) and (result.selected or result.folds["size"].any())),
    "interaction": (_interaction, lambda result: np.isfinite(result.scan.get("shares", np.nan)).any()),
    "class_means": (_class_means, lambda result: result.has_model and result.selected and _shareable_classes(result)),
    "progress": (_progress, lambda result: len(_searched(result))),
    "migration": (_migration, lambda result: result.migrations["admitted"].any()),
    "markers": (_markers, lambda result: len(result.findings.get("markers", ()))),
}


def available(result: Tables) -> list[str]:
    return [name for name, (_, is_possible) in _PLOTS.items() if is_possible(result)]


def draw(result: Tables, name: str) -> Figure:
    with rc_context(_STYLE):
        return _PLOTS[name][0](result)


def as_svg(figure: Figure) -> bytes:
    image = io.BytesIO()
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text, with its own fonts
        figure.savefig(image, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return image.getvalue()
