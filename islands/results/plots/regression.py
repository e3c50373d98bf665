"""Held-out predictions of numbers. Rows are drawn only in cells and bins, so none can be read off."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from islands.results.plots.style import BLUE, INK, ORANGE, equal_bins, new_figure, row_weights, short
from islands.results.tables import Tables
from islands.results.text import rounded

_CELLS = 22  # along each axis
_SHOWN = (0.005, 0.995)  # the quantiles that the axes span, so that a wild value does not squeeze the rest


def predicted(result: Tables) -> Figure:
    figure, held_out = new_figure(4.1), result.predictions
    said, observed, weights = held_out["prediction"].to_numpy(), held_out["observed"].to_numpy(), row_weights(held_out)
    axes, ends = figure.subplots(), np.quantile(np.append(said, observed), _SHOWN)
    is_log = result.is_log and ends[0] > 0
    line = np.log(ends) if is_log else ends
    edges = line[0] + (np.ptp(line) or 1) * np.linspace(-0.08, 1.08, _CELLS + 1)
    edges = np.exp(edges) if is_log else edges
    counts = np.histogram2d(observed, said, edges, weights=weights)[0]
    axes.pcolormesh(
        edges, edges, np.ma.masked_equal(counts, 0) ** 0.5, cmap="Blues", vmin=0, vmax=1.5 * counts.max() ** 0.5
    )
    columns = held_out[["prediction", "observed", "low", "high"]].to_numpy()
    bins = equal_bins(said, held_out["row"].to_numpy())
    x, y, low, high = np.array([np.average(columns[inside], 0, weights[inside]) for inside in bins]).T
    axes.plot(edges, edges, color=INK, linestyle="--", linewidth=0.8, label="perfect")
    axes.vlines(x, low, high, color=ORANGE, linewidth=1.2, label="90% prediction interval")
    axes.plot(x, y, "o", color=ORANGE, markersize=5, label="mean of a bin of rows")
    scale, name = "log" if is_log else "linear", short([result.target])[0]
    axes.set(xscale=scale, yscale=scale, xlim=edges[[0, -1]], ylim=edges[[0, -1]])
    axes.set(xlabel=f"predicted {name}", ylabel=f"observed {name}")
    for axis in (axes.xaxis, axes.yaxis) if is_log else ():  # the usual labels are mathtext, which is off
        axis.set_major_formatter("{x:,.10g}")
        axis.set_minor_formatter(NullFormatter())
        axis.set_major_locator(LogLocator(subs=(1, 3) if edges[-1] < 1000 * edges[0] else (1,)))
    axes.legend(loc="upper left")
    return figure


def coverage(result: Tables) -> Figure:
    figure, held_out = new_figure(4.1), result.predictions
    said, observed, weights = held_out["prediction"].to_numpy(), held_out["observed"], row_weights(held_out)
    bins, axes = equal_bins(said, held_out["row"].to_numpy(), 5), figure.subplots()
    sides = {"below its interval": observed < held_out["low"], "above its interval": observed > held_out["high"]}
    for (name, missed), colour, shift in zip(sides.items(), (BLUE, ORANGE), (-0.18, 0.18), strict=True):
        shares = [np.average(missed[inside], weights=weights[inside]) for inside in bins]
        axes.bar(np.arange(len(bins)) + shift, shares, 0.34, color=colour, label=name)
    axes.axhline(0.05, color=INK, linestyle="--", linewidth=0.8, label="the aim")
    axes.set_xticks(range(len(bins)), [rounded(np.average(said[inside], weights=weights[inside])) for inside in bins])
    axes.set(
        xlabel=f"predicted {short([result.target])[0]}",
        ylabel="share of the rows",
        ylim=(0, max(0.2, axes.get_ylim()[1])),
    )
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    figure.legend(loc="outside upper right", ncols=3, columnspacing=1)
    return figure
