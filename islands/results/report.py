"""A result as one self-contained HTML page. It is made for sharing, so it holds no row's values or id."""

import base64
import math
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
import yaml

from islands.methods import kinds
from islands.models.model import EXPORTS
from islands.results import discoveries, equation, figures, plots, summary, verdicts
from islands.results.exports import export
from islands.results.plots.features import FEWEST_ROWS
from islands.results.plots.style import MOST_LABELS
from islands.results.tables import Tables
from islands.results.wording import WORDING

_MODEL_SECTIONS = {"svm": "swarm", "rules": "coevolution", "perceptron": "perceptron"}  # which hold their settings
_PIXELS_AN_INCH = 96
_FORMS = ("rules", "assembly")  # not C, which holds each feature's least and greatest value: those are rows' values
_LEVEL = 5e-4  # a smaller gap prints as 0
_RIVALS = {
    "lasso": "a cross-validated lasso",
    "all_features": "a model on all features",
    "f_test": "as many features picked by an F-test",
}


def _image(result: Tables, name: str) -> dict[str, Any]:
    figure = plots.draw(result, name)
    source = "data:image/svg+xml;base64," + base64.b64encode(plots.as_svg(figure)).decode()
    return {"source": source, "width": round(figure.get_figwidth() * _PIXELS_AN_INCH)}


def _lead(result: Tables, metric: str, baseline: str) -> tuple[float, bool]:
    """How far the procedure is ahead of a baseline, and whether that is over two standard errors.

    The error is Nadeau and Bengio's (2003), which allows for the training rows that folds share.
    """
    by_fold = result.scores.pivot(index="fold", columns="method", values=metric)
    differences = (by_fold["islands"] - by_fold[baseline]).dropna()
    error = differences.std() * math.sqrt(1 / max(len(differences), 1) + 1 / (result.job["evaluate"]["folds"] - 1))
    lead = result.holdout[metric] - result.baselines[baseline][metric]
    return lead, bool(abs(lead) > max(2 * error, _LEVEL))


def _gap_words(metric: str, lead: float) -> str:
    size = f"{abs(lead) * 100:.1f} points" if metric.endswith("accuracy") else f"{abs(lead):.3f}"
    return "level with" if abs(lead) <= _LEVEL else f"{size} {'above' if lead > 0 else 'below'}"


def _verdict(result: Tables) -> dict[str, Any]:
    """The figure that the job aims at, and how it compares with the baselines'."""
    aim = result.job["select"]["metric"]
    metric = ("balanced_accuracy" if aim == "balanced" else aim) if result.classes else WORDING[result.task].headline
    gaps: dict[bool, list[str]] = {True: [], False: []}  # by whether they are clear
    for baseline in (name for name in _RIVALS if name in result.baselines):
        lead, is_clear = _lead(result, metric, baseline)
        gaps[is_clear].append(f"{_gap_words(metric, lead)} {_RIVALS[baseline]}")
    lead, is_clear = _lead(result, metric, "majority")  # a file of format 1 has no p-value to go by
    joined = {key: " and ".join(filter(None, [", ".join(own[:-1]), *own[-1:]])) for key, own in gaps.items()}
    may_be_chance = not result.intervals and not (is_clear and lead > 0)
    return {"metric": metric, "tiles": _tiles(result, metric), "gaps": joined, "may_be_chance": may_be_chance}


def _tiles(result: Tables, first: str) -> list[str]:
    """The figures at the top. Classes have too many for all to be there."""
    of_classes = ["auc", *(["sensitivity", "specificity"] if len(result.classes) == 2 else ["f1"]), "brier"]
    metrics = dict.fromkeys([first, *(of_classes if result.classes else result.holdout)])
    return [metric for metric in metrics if metric in result.holdout]


def _by_class(result: Tables) -> pd.DataFrame:
    counts = result.confusion
    hits = counts.to_numpy().diagonal()
    table = pd.DataFrame({"rows": result.classes, "found": hits / counts.sum(axis=1), "right": hits / counts.sum()})
    return table.sort_values("found", kind="stable")


def _contributions(result: Tables) -> pd.DataFrame:
    islands, moves = result.islands, result.migrations
    counts = {
        "points of the front": result.front["island"].value_counts(),
        "its elites admitted": moves.groupby("source")["admitted"].sum(),
        "elites it admitted": moves.groupby("destination")["admitted"].sum(),
    }
    table = islands[["kind", "activation", "hidden"]].assign(
        **{"subsets scored": islands["evaluations"].round()} | counts
    )
    return table.fillna(0).convert_dtypes().rename_axis("island").reset_index()


def _job_text(result: Tables) -> str:
    """Every key in use, since defaults may change. Files go by name alone, as their folders are private."""
    files = {key: Path(path).name for key, path in summary.input_files(result).items()}
    job: dict[str, Any] = result.job | {
        "data": {key: value for key, value in (result.job["data"] | files).items() if value}
    }
    used = {"elm", *job["islands"]["kinds"], kinds.referees().get(job["referee"]), _MODEL_SECTIONS.get(job["model"])}
    job = {key: value for key, value in job.items() if key in used or key not in kinds.KINDS}
    document = yaml.SafeDumper(None, default_flow_style=True, sort_keys=False).represent_data(job)
    document.flow_style = False  # a line for each section
    return yaml.serialize(document, allow_unicode=True, width=100)


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    if isinstance(value, float):
        return "-" if math.isnan(value) else f"{value:,.2f}" if abs(value) >= 100 else f"{value:.3f}"
    return f"{value:,}" if type(value) is int else str(value)


def render(result: Tables) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("islands.results", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["cell"] = _cell
    forms = [form for form in _FORMS if result.model in EXPORTS[form] and result.selected]
    unwanted = set() if result.is_priced or result.sizes.empty else {"front"}
    if not result.selected:  # these would name chance findings
        unwanted |= {"front", "features", "interaction", "markers"}
    return templates.get_template("report.html.j2").render(
        result=result,
        summary=summary,
        figures=figures,
        verdicts=verdicts,
        wording=WORDING[result.task],
        discoveries=discoveries,
        equation=equation,
        texts={method: figures.held_out_texts(result, method) for method in figures.methods(result) if result.holdout},
        source=Path(result.job["data"]["path"] or "a DataFrame").name,
        verdict=_verdict(result) if result.holdout else None,
        by_class=_by_class(result) if len(result.folds) and len(result.classes) > 2 else None,
        images={name: _image(result, name) for name in plots.available(result) if name not in unwanted},
        most_labels=MOST_LABELS,
        fewest_rows=FEWEST_ROWS,
        exports={form: export(result, form) for form in forms},
        contributions=_contributions(result),
        job_text=_job_text(result),
    )
