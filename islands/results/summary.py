"""What `run`, `show` and `predict` print. The report shares its sentences."""

import json
import math
import shlex
from typing import Any

import pandas as pd

from islands.io.spelling import counted
from islands.results import discoveries, equation
from islands.results.tables import Tables
from islands.results.text import aligned, listed, printable, wrapped
from islands.targets.scores import METRICS

_METHODS = {
    "islands": "this procedure",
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
_SHARES = ("accuracy", "balanced_accuracy", "sensitivity", "specificity", "ppv", "npv", "deferred")
_OF_ONE_CLASS = ("f1", "sensitivity", "specificity")
_MOST_LISTED, _MOST_TERMS = 40, 12
_SIGNIFICANT = 0.05


def _plain(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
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
        "beats_chance": result.beats_chance,
        "cost": result.cost,
        "chosen": result.chosen.to_dict("records"),
        "left_out": result.left_out.to_dict("records"),
        "q_values": discoveries.shown_q_values(result),
        "interactions": result.interactions.to_dict("records"),
        "model": result.model,
        "terms": result.terms.to_dict("records"),
        "sizes": result.sizes.to_dict("records"),
        "exact": result.exact,
        "front": result.front[["size", "loss", "cost", "features"]].to_dict("records"),
        "holdout": result.holdout or None,
        "intervals": result.intervals or None,
        "p_value": result.p_value,
        "holdout_spread": result.figures(column="spread") or None,
        "baselines": result.baselines,
        "stability": result.stability,
        "evaluations": round(result.evaluations),
        "seconds": result.seconds,
        "elapsed": result.elapsed,
        "core_use": result.core_use,
        "islands": result.islands.round({"evaluations": 0}).astype({"evaluations": int}).to_dict("records"),
        "findings": {name: table.to_dict("records") for name, table in result.findings.items()},
        "notes": result.notes,
    }
    return json.dumps(_plain(summary), indent=2)


def progress(result: Tables) -> tuple[float, float]:
    """The share of the work that is done, and the seconds left, which early on are mostly start-up and so NaN."""
    if result.progress < 0.05:
        return result.progress, math.nan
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
    return f"{done:.0%} done{'' if math.isnan(left) else f', about {duration(left)} left'}. This is the best so far."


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


def p_text(p_value: float) -> str:
    """The far tail of the test is only approximate."""
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.{3 if p_value < 0.1 else 2}f}"


def chance_warning(result: Tables) -> str:
    """What a reader must know before anything else, if the result may be luck."""
    if not result.beats_chance:
        named = "those below are named only because the job asks for them" if result.selected else "none is named"
        doubt = f" Some folds did find a signal ({p_text(result.p_value)}), so more rows may reveal one."
        return printable(
            f"Nothing beats chance. No features clearly predicted {result.target!r} on rows that had not chosen them, "
            f"so {named}, and the model gives the base rates.{doubt if result.p_value < _SIGNIFICANT else ''}"
        )
    if result.p_value >= _SIGNIFICANT:
        return (
            f"The held-out estimate is not clearly better than chance ({p_text(result.p_value)}), "
            "so the features may be chance findings."
        )
    return ""


def left_out_sentence(result: Tables) -> str:
    folds, table = len(result.folds), result.left_out
    names = [f"{row.name} ({round(row.frequency * folds)} of {folds})" for row in table.itertuples()]
    return f"Most folds chose these, which the answer lacks: {listed(names)}." if names and result.selected else ""


def stability_sentence(result: Tables) -> str:
    if empty := int((result.folds["size"] == 0).sum()):
        return f"In {empty} of the {len(result.folds)} folds, no feature was chosen."
    verdict = "the folds chose much the same features"
    if result.stability < 0.75:
        verdict = "the folds partly agree" if result.stability >= 0.4 else "the folds often chose other features"
    return f"Stability {result.stability:.2f} (1 is always the same choice, 0 is chance): {verdict}."


def is_enumerated(result: Tables) -> bool:
    """Under `select.fdr` only one subset is allowed, which is not worth saying."""
    return result.exact and not result.job["select"].get("fdr")


def effort_sentence(result: Tables) -> str:
    islands, subsets = counted(len(result.islands), "island"), counted(round(result.evaluations), "subset")
    use = "" if result.core_use is None else f", using {result.core_use:.0%} of the cores' time"
    return f"{islands} scored {subsets} in {duration(result.elapsed)}{use}."


def _features(result: Tables) -> str:
    chosen, folds = result.chosen, len(result.folds)
    columns = {"feature": chosen["name"].tolist()}
    if "q_value" in chosen:
        columns["q-value"] = list(map(discoveries.q_text, chosen["q_value"]))
    if folds:
        columns["chosen in"] = [f"{round(share * folds)} of {folds} folds" for share in chosen["frequency"]]
        columns["loss without it"] = ["-" if math.isnan(rise) else f"{rise:+.3f}" for rise in chosen["importance"]]
    if chosen["stand_ins"].map(len).any():
        columns["stand-ins"] = [listed(names, 2) for names in chosen["stand_ins"]]
    rows = [list(columns), *map(list, zip(*columns.values(), strict=True))]
    more = f"\n  and {len(chosen) - _MOST_LISTED} more, which --json lists" if len(chosen) > _MOST_LISTED else ""
    heading = f"Chose {len(chosen)} of {counted(result.shape[1], 'feature')}{cost_phrase(result)}"
    return f"{heading}:\n{aligned(rows[: _MOST_LISTED + 1])}{more}" if len(chosen) else f"{heading}."


def _model(result: Tables) -> str:
    terms = result.terms
    if terms.empty or not result.beats_chance:
        return ""
    if len(terms) > _MOST_TERMS + 1 or len(result.classes) > 2:
        return "The model is logistic. `islands export --as equation` prints it, with its odds ratios."
    return equation.as_text(result).rstrip()


def title(metric: str, result: Tables | None = None) -> str:
    """Given the result, a figure that depends on which class is the positive one names it."""
    name = _TITLES.get(metric, metric.replace("_", " "))
    return (
        f"{name} for {result.positive!r}" if result and len(result.classes) == 2 and metric in _OF_ONE_CLASS else name
    )


def figure_text(metric: str, value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.1%}" if metric in _SHARES else f"{value:.3f}"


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


def caveats(result: Tables) -> list[str]:
    """What keeps the held-out figures from being read at face value."""
    cases = {
        "The baselines ignore the prices, and may cost far more.": result.job["data"]["costs"],
        "In the other figures, a deferred row counts by the model's best guess.": result.holdout.get("deferred"),
    }
    return [sentence for sentence, applies in cases.items() if applies]


def _held_out(result: Tables) -> str:
    names = methods(result)
    texts, metrics = [held_out_texts(result, method) for method in names], shown_metrics(result)
    columns = [["", *(title(metric, result) for metric in metrics)]]
    for name, own in zip(names.values(), texts, strict=True):
        cells = [own.get(metric, ("-", "")) for metric in metrics]
        columns.append([name, *(value if result.intervals else f"{value} {spread}" for value, spread in cells)])
    if result.intervals:
        columns.insert(2, ["95% interval", *(texts[0][metric][1] for metric in metrics)])
    chance = (
        f"The ROC area against chance: {p_text(result.p_value)}." if result.intervals else "± is the folds' spread."
    )
    lines = [
        f"On new rows, expect this of the whole procedure, which chose its features anew in {len(result.folds)} folds:",
        aligned(list(map(list, zip(*columns, strict=True)))),
    ]
    return "\n".join([*lines, chance, *caveats(result), stability_sentence(result)])


def cohort_text(figures: pd.DataFrame, rows: int) -> str:
    """A second cohort's figures: a line for each, or for each class if there are many."""
    cells: dict[str, dict[str, str]] = {}
    for name, metric, value, *bounds in figures.itertuples(index=False):
        interval = "" if math.isnan(value) else f" ({_interval_text(metric, *bounds)})"
        cells.setdefault(name, {})[metric] = figure_text(metric, value) + interval
    heading = f"On the {counted(rows, 'labelled row')}, with 95% intervals: accuracy {cells.pop('')['accuracy']}."
    metrics = list(next(iter(cells.values())))
    if len(cells) == 1:
        [(name, own)] = cells.items()
        return f"{heading}\nFor the positive class, {name!r}:\n{aligned([[title(key), own[key]] for key in metrics])}"
    table = [["class", *map(title, metrics)], *([name, *own.values()] for name, own in cells.items())]
    return f"{heading}\nFor each class against the rest:\n{aligned(table)}"


def as_text(result: Tables) -> str:
    parts = ["" if result.status == "finished" else _state(result), wrapped(chance_warning(result))]
    notes = [wrapped(f"Note: {note}", "  ") for note in result.notes]
    features = filter(
        None, [_features(result), left_out_sentence(result), *map(wrapped, discoveries.sentences(result))]
    )
    parts += ["\n".join([_data(result), *notes]), "\n".join(features), _model(result)]
    if result.job["referee"] != "elm" and (findings := finding_sentences(result)):  # else they are rival answers
        parts.append("\n".join(findings.values()))
    if result.holdout:
        parts.append(_held_out(result))
    elif result.status == "finished":
        parts.append("There is no estimate for new rows, since evaluate.folds is 0.")
    exact = " Every allowed subset was scored, so the front is exact." if is_enumerated(result) else ""
    return "\n\n".join([*filter(None, parts), f"{effort_sentence(result)}{exact}\nResult file: {result.path}"])
