"""The report's plots. They use no pyplot, so they need no display and change no global setting."""

import io
import warnings
from collections.abc import Callable

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from islands.results.plots import classes, features, regression, search, survival
from islands.results.plots.style import STYLE
from islands.results.tables import Tables

# By name: how each is drawn, and whether a result has what it needs.
_Plots = dict[str, tuple[Callable[[Tables], Figure], Callable[[Tables], object]]]
_HELD_OUT: dict[str, _Plots] = {
    "classification": {
        "roc": (classes.roc, classes.judged_labels),
        "calibration": (classes.calibration, lambda _: True),
        "decision": (classes.decision, lambda result: len(result.classes) == 2 and classes.judged_labels(result)),
        "confusion": (classes.confusion, lambda _: True),
    },
    "regression": {
        "predicted": (regression.predicted, lambda _: True),
        "coverage": (regression.coverage, lambda _: True),
    },
    "survival": {
        "kaplan_meier": (survival.kaplan_meier, lambda _: True),
        "over_time": (survival.over_time, lambda _: True),
    },
}
_OF_ANY_TASK: _Plots = {
    "front": (search.search_front, lambda _: True),
    "sizes": (search.error_by_size, lambda result: len(result.sizes)),
    "permutations": (search.permutations, lambda result: result.permutations),
    "features": (
        features.frequencies,
        lambda result: len(result.folds) and (result.selected or result.folds["size"].any()),
    ),
    "interaction": (features.interaction, lambda result: np.isfinite(result.scan.get("shares", np.nan)).any()),
    "class_means": (
        features.class_means,
        lambda result: result.has_model and result.selected and features.shareable_classes(result),
    ),
    "progress": (search.progress, lambda result: len(search.searched(result))),
    "migration": (search.migration, lambda result: result.migrations["admitted"].any()),
    "markers": (search.marker_sets, lambda result: len(result.findings.get("markers", ()))),
}


def _plots(result: Tables) -> _Plots:
    return (_HELD_OUT[result.task] if len(result.folds) else {}) | _OF_ANY_TASK


def available(result: Tables) -> list[str]:
    return [name for name, (_, is_possible) in _plots(result).items() if is_possible(result)]


def draw(result: Tables, name: str) -> Figure:
    with rc_context(STYLE):
        return _plots(result)[name][0](result)


def as_svg(figure: Figure) -> bytes:
    image = io.BytesIO()
    with rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text, with its own fonts
        figure.savefig(image, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return image.getvalue()
