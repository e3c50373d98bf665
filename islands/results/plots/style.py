"""What the plots share."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from islands.results.text import printable

MOST_LABELS = 32
_BIN_ROWS, _MOST_BINS = 20, 10
_WIDTH = 4.7  # inches: half the page, or all of a phone
BLUE, ORANGE, GREY, INK = "#1f6f9f", "#d9662b", "#b4bdc6", "#3a4652"
STYLE: Any = {
    "font.family": "sans-serif",
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 9.5,
    "text.parse_math": False,  # a name may hold dollar signs
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "islands",  # the same result gives the same page
} | dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], INK)


def new_figure(height: float = 3.3, width: float = _WIDTH) -> Figure:
    return Figure((width, height), layout="constrained")


def short(names: Iterable[str], most: int = 26) -> list[str]:
    """Long names lose their middle, since they often differ only at the end."""
    return [printable(name if len(name) <= most else f"{name[: most - 11]}…{name[-10:]}") for name in names]


def whole_ticks(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))


def mark_chosen(axes: Axes, x: Any, y: Any, label: str) -> None:
    axes.scatter(x, y, s=130, facecolors="none", edgecolors=ORANGE, linewidths=2, zorder=4, label=label)


def grid(values: pd.DataFrame, cell: tuple[float, float], **colours: Any) -> tuple[Figure, Axes]:
    """A table as coloured cells, each at least `cell` inches, with room for its names."""
    rows, columns = short(values.index, 32), short(values.columns)
    left, longest = (0.066 * max(map(len, names)) for names in (rows, columns))
    width = max(_WIDTH, left + 1 + cell[0] * min(len(columns), MOST_LABELS))
    is_slanted = longest > (width - left - 1) / len(columns)
    figure = new_figure(max(2, cell[1] * min(len(rows), MOST_LABELS) + 0.7 + 0.7 * longest * is_slanted), width)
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


def row_weights(held_out: pd.DataFrame) -> np.ndarray:
    return held_out["weight"].to_numpy() if "weight" in held_out else np.ones(len(held_out))


def equal_bins(predicted: np.ndarray, rows: np.ndarray, most: int = _MOST_BINS) -> list[np.ndarray]:
    """Masks of the held-out rows, from the lowest predictions to the highest. `rows` are their numbers."""
    count = np.clip(len(np.unique(rows)) // _BIN_ROWS, 1, most)
    bins = np.searchsorted(np.quantile(predicted, np.arange(1, count) / count), predicted)
    return [bins == number for number in np.unique(bins)]
