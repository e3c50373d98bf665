"""What `run`, `show` and `predict` print. The report shares its sentences."""

import json
import math
import shlex
import textwrap
from typing import Any

import pandas as pd

from islands.io.spelling import counted
from islands.results.tables import Tables
from islands.targets.scores import METRICS

METHODS = {
    "islands": "chosen features",
    "all_features": "all features",
    "f_test": "F-test, same size",
    "majority": "majority class",
}
_SHOWN_METRICS = ("accuracy", "balanced_accuracy", "auc", "f1")
_TITLES = METRICS | {
    "ppv": "positive predictive value",
    "npv": "negative predictive value",
    "decision_cost": "decision cost a row",
    "deferred": "rows deferred",
}
_SHARES = ("accuracy", "balanced_accuracy", "sensitivity", "specificity", "ppv", "npv", "deferred")
_MOST_LISTED = 40


def _plain(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_json(result: Tables) -> str:
    done, left = progress(result)
    summary = {
        "status": result.status,
        "progress": done,
        "seconds_left": left,
        "target": result.target,
        "positive": result.positive,
        "selected": result.selected,
        "cost": result.cost,
        "chosen": result.chosen.to_dict("records"),
        "exact": result.exact,
        "front": result.front[["size", "loss", "cost", "features"]].to_dict("records"),
        "holdout": result.holdout or None,
        "holdout_spread": result.figures(column="spread") or None,
        "baselines": result.baselines,
        "stability": result.stability,
        "evaluations": round(result.evaluations),
        "seconds": result.seconds,
        "elapsed": result.elapsed,
        "islands": result.islands.round({"evaluations": 0}).astype({"evaluations": int}).to_dict("records"),
        "findings": {name: table.to_dict("records") for name, table in result.findings.items()},
        "notes": result.notes,
    }
    return json.dumps(_plain(summary), indent=2)


def progress(result: Tables) -> tuple[float, float]:
    """The share of the work that is done, and the seconds left."""
    return result.progress, result.elapsed * (1 - result.progress) / result.progress


def duration(seconds: float) -> str:
    return (
        f"{seconds:.1f} s"
        if seconds < 100
        else f"{seconds / 60:.0f} min"
        if seconds < 6000
        else f"{seconds / 3600:.1f} h"
    )


def input_files(result: Tables) -> dict[str, str]:
    """The files that the job names, by their key in its `data` section."""
    data = result.job["data"]
    return {key: data[key] for key in ("path", "labels", "annotation", "costs") if data[key]}


def progress_sentence(result: Tables) -> str:
    done, left = progress(result)
    return f"{done:.0%} done, about {duration(left)} left. This is the best so far."


def _state(result: Tables) -> str:
    going_on = f"To go on, repeat the command with --resume --out {shlex.quote(str(result.path))}"
    advice = f"It is still running, or was killed. {going_on}" if result.status == "running" else going_on
    return f"UNFINISHED: {progress_sentence(result)}\n{advice}"


def _data(result: Tables) -> str:
    classes = [f"{name} ({count:,})" for name, count in result.classes.items()]
    listed = ", ".join(classes) if len(classes) <= 6 else f"{len(classes)} classes"
    rows, features = result.shape
    positive = f" Positive class: {result.positive}." if len(classes) == 2 else ""
    return printable(f"{rows:,} rows, {counted(features, 'feature')}. Target {result.target!r}: {listed}.{positive}")


def cost_phrase(result: Tables) -> str:
    budget = result.job["select"]["max_cost"]
    within = "" if budget is None else f" within a budget of {budget:,.10g}"
    return f", at a cost of {result.cost:,.10g}{within}" if result.job["data"]["costs"] else ""


def listed(names: list[str], most: int = 8) -> str:
    return printable(", ".join(names[:most]) + (", ..." if names[most:] else ""))


def finding_sentences(result: Tables) -> dict[str, str]:
    """A line for each of the island kinds' tables that can be put in one."""
    found, lines = {name: table for name, table in result.findings.items() if len(table)}, {}
    if "reducts" in found:
        best = found["reducts"].sort_values("size", kind="stable").iloc[0]
        lines["reducts"] = (
            f"Reducts found: {len(found['reducts']):,}. The shortest has size {best['size']} "
            f"and dependency {best['dependency']:.3f}: {listed(best['features'])}."
        )
    if "core" in found:
        core = found["core"]["features"].iloc[0]
        lines["core"] = f"The core: {listed(core) or 'empty'}."
    if "ranking" in found:
        best = found["ranking"].loc[found["ranking"]["fitness"].idxmax()]
        lines["ranking"] = (
            f"Fittest by the perceptron's search score against cost: {listed(best['features'])} "
            f"(fitness {best['fitness']:.3f}, cost {best['cost']:,.10g})."
        )
    return lines


def stability_sentence(result: Tables) -> str:
    verdict = "the folds chose much the same features"
    if result.stability < 0.75:
        verdict = "the folds partly agree" if result.stability >= 0.4 else "the folds often chose other features"
    return f"Stability {result.stability:.2f} (1 is always the same choice, 0 is chance): {verdict}."


def effort_sentence(result: Tables) -> str:
    islands, subsets = counted(len(result.islands), "island"), counted(round(result.evaluations), "subset")
    return f"{islands} scored {subsets} in {duration(result.elapsed)}."


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def _aligned(rows: list[list[str]]) -> str:
    rows = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  " + "   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _features(result: Tables) -> str:
    chosen, folds = result.chosen, len(result.folds)
    columns = {"feature": chosen["name"].tolist()}
    if folds:
        columns["chosen in"] = [f"{round(share * folds)} of {folds} folds" for share in chosen["frequency"]]
        columns["loss without it"] = ["-" if math.isnan(rise) else f"{rise:+.3f}" for rise in chosen["importance"]]
    if chosen["stand_ins"].map(len).any():
        columns["stand-ins"] = [listed(names, 2) for names in chosen["stand_ins"]]
    rows = [list(columns), *map(list, zip(*columns.values(), strict=True))]
    more = f"\n  and {len(chosen) - _MOST_LISTED} more, which --json lists" if len(chosen) > _MOST_LISTED else ""
    heading = f"Chose {len(chosen)} of {counted(result.shape[1], 'feature')}{cost_phrase(result)}:"
    return f"{heading}\n{_aligned(rows[: _MOST_LISTED + 1])}{more}"


def title(metric: str) -> str:
    return _TITLES.get(metric, metric.replace("_", " "))


def figure_text(metric: str, value: float, spread: float = math.nan) -> str:
    scale, digits, unit = (100, 1, "%") if metric in _SHARES else (1, 3, "")
    if math.isnan(value):
        return "-"
    return f"{value * scale:.{digits}f}{unit}" + ("" if math.isnan(spread) else f" ± {spread * scale:.{digits}f}")


def shown_metrics(result: Tables) -> list[str]:
    """The usual four, then sensitivity and specificity if there are two classes, and the model's own figures."""
    left_out = () if len(result.classes) == 2 else ("sensitivity", "specificity")
    return [metric for metric in result.holdout if metric not in left_out]


def held_out_texts(result: Tables, method: str) -> dict[str, str]:
    spreads = result.figures(method, "spread")
    return {metric: figure_text(metric, value, spreads[metric]) for metric, value in result.figures(method).items()}


def caveats(result: Tables) -> list[str]:
    """What keeps the held-out figures from being read at face value."""
    cases = {
        "The baselines ignore the prices, and may cost far more.": result.job["data"]["costs"],
        "In the other figures, a deferred row counts by the model's best guess.": result.holdout.get("deferred"),
    }
    return [sentence for sentence, applies in cases.items() if applies]


def _held_out(result: Tables) -> str:
    texts = {method: held_out_texts(result, method) for method in METHODS}
    rows = [["", *map(title, _SHOWN_METRICS)]]
    rows += [[name, *(texts[method][metric] for metric in _SHOWN_METRICS)] for method, name in METHODS.items()]
    lines = [
        f"On new rows, expect this (the whole search was repeated in {len(result.folds)} folds; ± is their spread):",
        _aligned(rows),
    ]
    if further := [metric for metric in shown_metrics(result) if metric not in _SHOWN_METRICS]:
        figures = ", ".join(f"{title(metric)} {texts['islands'][metric]}" for metric in further)
        lines.append(f"With the chosen features: {figures}.")
    return "\n".join([*lines, *caveats(result), stability_sentence(result)])


def cohort_text(figures: pd.DataFrame, rows: int) -> str:
    """A second cohort's figures: a line for each, or for each class if there are many."""
    cells: dict[str, dict[str, str]] = {}
    for name, metric, value, *bounds in figures.itertuples(index=False):
        interval = "" if math.isnan(value) else f" ({' to '.join(figure_text(metric, bound) for bound in bounds)})"
        cells.setdefault(name, {})[metric] = figure_text(metric, value) + interval
    heading = f"On the {counted(rows, 'labelled row')}, with 95% intervals: accuracy {cells.pop('')['accuracy']}."
    metrics = list(next(iter(cells.values())))
    if len(cells) == 1:
        [(name, own)] = cells.items()
        return f"{heading}\nFor the positive class, {name!r}:\n{_aligned([[title(key), own[key]] for key in metrics])}"
    table = [["class", *map(title, metrics)], *([name, *own.values()] for name, own in cells.items())]
    return f"{heading}\nFor each class against the rest:\n{_aligned(table)}"


def as_text(result: Tables) -> str:
    parts = [] if result.status == "finished" else [_state(result)]
    notes = [textwrap.fill(f"Note: {note}", 110, subsequent_indent="  ") for note in result.notes]
    parts += ["\n".join([_data(result), *notes]), _features(result)]
    if result.job["referee"] != "elm" and (findings := finding_sentences(result)):  # else they are rival answers
        parts.append("\n".join(findings.values()))
    if result.holdout:
        parts.append(_held_out(result))
    elif result.status == "finished":
        parts.append("There is no estimate for new rows, since evaluate.folds is 0.")
    exact = " Every allowed subset was scored, so the front is exact." if result.exact else ""
    return "\n\n".join([*parts, f"{effort_sentence(result)}{exact}\nResult file: {result.path}"])
