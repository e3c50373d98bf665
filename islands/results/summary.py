"""What `run` and `show` print. The report shares its sentences."""

import json
import math
import shlex
from typing import Any

from islands.io.spelling import counted
from islands.results import discoveries, equation, figures, verdicts
from islands.results.tables import Tables
from islands.results.text import aligned, listed, printable, rounded, wrapped
from islands.results.wording import WORDING

_MOST_LISTED, _MOST_TERMS = 40, 12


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
        "task": result.task,
        "target": result.target,
        "positive": result.positive or None,
        "time": result.time,
        "horizons": result.horizons,
        "weights": result.job["data"].get("weights"),
        "covariates": result.covariates,
        "selected": result.selected,
        "beats_chance": result.beats_chance,
        "cost": result.cost,
        "chosen": result.chosen.to_dict("records"),
        "left_out": result.left_out.to_dict("records"),
        "q_values": discoveries.shown_q_values(result),
        "interactions": result.interactions.to_dict("records"),
        "model": result.model,
        "estimator": result.estimator,
        "terms": result.terms.to_dict("records"),
        "sizes": result.sizes.to_dict("records"),
        "exact": result.exact,
        "front": result.front[["size", "loss", "cost", "features"]].to_dict("records"),
        "holdout": result.holdout or None,
        "intervals": result.intervals or None,
        "p_value": result.p_value,
        "permutations": len(result.permutations.get("gain", ())),
        "gains": result.gains.to_dict("records"),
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


def outcome_phrase(result: Tables) -> str:
    if result.classes:
        classes = [f"{name} ({count:,})" for name, count in result.classes.items()]
        return ", ".join(classes) if len(classes) <= 6 else f"{len(classes)} classes"
    lower, median, upper = map(rounded, result.quartiles[1:4])
    spread = f"median {median}, quartiles {lower} and {upper}"
    return f"{counted(result.events, 'event')}; follow-up {result.time!r}: {spread}" if result.events else spread


def setup_sentences(result: Tables) -> list[str]:
    """How the study differs from the plainest one."""
    weights, scoring = result.job["data"].get("weights"), result.job.get("estimator", {}).get("scoring")
    scorer = f", scored by {scoring}" if scoring else ""
    cases = {
        f"The features are chosen for {result.estimator}{scorer}. The figures are that model's.": result.estimator,
        f"Covariates, which are in the model whatever is chosen: {listed(result.covariates)}.": result.covariates,
        f"Rows are weighted by {weights!r}, in the search, the model and the figures.": weights,
        f"{result.target!r} is skewed, so its log is fitted. The figures are in its own units.": result.is_log,
    }
    return [printable(sentence) for sentence, applies in cases.items() if applies]


def _data(result: Tables) -> str:
    rows, features = result.shape
    positive = f" Positive class: {result.positive}." if len(result.classes) == 2 else ""
    target = f"Target {result.target!r}: {outcome_phrase(result)}.{positive}"
    return printable(f"{result.task.capitalize()}: {rows:,} rows, {counted(features, 'feature')}. {target}")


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
    terms, wording = result.terms, WORDING[result.task]
    if terms.empty or result.is_blind:
        return ""
    if len(terms) > _MOST_TERMS + 1 or len(result.classes) > 2:
        return f"The model is {wording.linear}. `islands export --as equation` prints it, with its {wording.estimated}."
    return equation.as_text(result).rstrip()


def _held_out(result: Tables) -> str:
    names = figures.methods(result)
    texts, metrics = [figures.held_out_texts(result, method) for method in names], figures.shown_metrics(result)
    columns = [["", *(figures.title(metric, result) for metric in metrics)]]
    for name, own in zip(names.values(), texts, strict=True):
        cells = [own.get(metric, ("-", "")) for metric in metrics]
        columns.append([name, *(value if result.intervals else f"{value} {spread}" for value, spread in cells)])
    if result.intervals:
        columns.insert(2, ["95% interval", *(texts[0][metric][1] for metric in metrics)])
    chance = verdicts.chance_sentence(result) if result.intervals else "± is the folds' spread."
    lines = [
        f"On new rows, expect this of the whole procedure, which chose its features anew in {len(result.folds)} folds:",
        aligned(list(map(list, zip(*columns, strict=True)))),
    ]
    lines += filter(None, [verdicts.gain_sentence(result), chance])
    return "\n".join([*lines, *figures.caveats(result), verdicts.stability_sentence(result)])


def as_text(result: Tables) -> str:
    parts = ["" if result.status == "finished" else _state(result), wrapped(verdicts.chance_warning(result))]
    notes = [wrapped(f"Note: {note}", "  ") for note in result.notes]
    features = filter(
        None, [_features(result), verdicts.left_out_sentence(result), *map(wrapped, discoveries.sentences(result))]
    )
    parts += ["\n".join([_data(result), *setup_sentences(result), *notes]), "\n".join(features), _model(result)]
    if result.job["referee"] != "elm" and (findings := finding_sentences(result)):  # else they are rival answers
        parts.append("\n".join(findings.values()))
    if result.holdout:
        parts.append(_held_out(result))
    elif result.status == "finished":
        parts.append("There is no estimate for new rows, since evaluate.folds is 0.")
    exact = " Every allowed subset was scored, so the front is exact." if is_enumerated(result) else ""
    return "\n\n".join([*filter(None, parts), f"{effort_sentence(result)}{exact}\nResult file: {result.path}"])
