"""A study as the tree that the result file holds. docs/result-file.md describes it."""

import platform
from dataclasses import asdict, fields
from datetime import UTC, datetime
from importlib.metadata import version
from typing import TYPE_CHECKING

import llvmlite.binding
import numpy as np

from islands import __version__
from islands.archipelago.roster import roster
from islands.methods.berth import Island
from islands.models.predictor import Predictor
from islands.results import checkpoint
from islands.results.file import Tree, ragged
from islands.targets.scores import METRICS, estimate, score, stability

if TYPE_CHECKING:
    from islands.study.study import Answer, Study

_LIBRARIES = ("numpy", "scipy", "numba", "llvmlite", "h5py", "mpi4py", "pandas", "scikit-learn", "pydantic", "pyyaml")


def _texts(texts: list[str]) -> np.ndarray:
    return np.array(texts, object)


def _table(rows: list[Tree]) -> Tree:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]} if rows else {}


def add_start(earlier: Tree, ranks: int) -> Tree:
    """The table of a run's starts, with this one added."""
    start = {
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "ranks": ranks,
        "cpu": f"{platform.machine()} {llvmlite.binding.get_host_cpu_name()}",
        "islands": __version__,
        "python": platform.python_version(),
    } | {library: version(library) for library in _LIBRARIES}
    return {name: np.array([*earlier.get(name, []), value]) for name, value in start.items()}


def _data(study: "Study", digest: str) -> Tree:
    table, folds = study.table, study.settings.evaluate.folds
    counts = np.bincount(table.labels)
    unit, sizes = "rows", counts
    if table.groups is not None:
        pairs = np.unique(np.column_stack([table.labels, table.groups]), axis=0)
        unit, sizes = "groups", np.bincount(pairs[:, 0])
    small = ", ".join(f"{name!r} ({size})" for name, size in zip(table.classes, sizes, strict=True) if size < folds)
    scarce = [f"Classes with fewer {unit} than the {folds} folds are missing from some of the tests: {small}."]
    return {
        "digest": digest,
        "target": table.target,
        "positive": table.positive,
        "samples": len(table.labels),
        "features": len(table.names) - len(table.identifiers),
        "classes": _texts(table.classes),
        "class_counts": counts,
        "notes": _texts(table.notes + (scarce if small else [])),
    }


def _model(predictor: Predictor, answer: "Answer") -> Tree:
    levels = [(place, level) for place, levels in predictor.levels.items() for level in levels]
    return asdict(predictor.classifier) | {
        "encoding": predictor.encoding._asdict(),
        "class_means": answer.class_means,
        "levels": {
            "feature": np.array([place for place, _ in levels], np.int32),
            "text": _texts([level for _, level in levels]),
        },
    }


def _scores(study: "Study", method: str, folds: int) -> list[dict[str, float]]:
    """A method's figures, with the predictions of so many folds pooled for each."""
    figures = []
    for start in range(0, len(study.assessments), folds):
        parts = [
            (study.table.labels[part.test], *part.guesses[method]) for part in study.assessments[start : start + folds]
        ]
        labels, predicted, probabilities = map(np.concatenate, zip(*parts, strict=True))
        figures.append(score(labels, predicted, probabilities, study.table.positive))
    return figures


def _estimates(study: "Study") -> Tree:
    done, rows = study.assessments, []
    for method in done[0].guesses:
        by_fold, by_repeat = _scores(study, method, 1), _scores(study, method, study.settings.evaluate.folds)
        rows += [(method, metric, *estimate(by_fold, by_repeat, metric)) for metric in METRICS]
    for metric in done[0].figures:
        values, sizes = [part.figures[metric] for part in done], [len(part.test) for part in done]
        rows.append(("islands", metric, float(np.average(values, weights=sizes)), float(np.std(values, ddof=1))))
    return _table([dict(zip(("method", "metric", "value", "spread"), row, strict=True)) for row in rows])


def _held_out(study: "Study") -> Tree:
    table, done = study.table, study.assessments
    labels = [table.labels[assessment.test] for assessment in done]
    scores = [
        {"fold": fold, "method": method} | figures
        for method in done[0].guesses
        for fold, figures in enumerate(_scores(study, method, 1), 1)
    ]
    rows = np.concatenate([assessment.test for assessment in done])
    predictions = {
        "fold": np.repeat(np.arange(1, len(done) + 1), [len(truth) for truth in labels]),
        "row": rows,
        "label": np.concatenate(labels),
        "prediction": np.concatenate([assessment.guesses["islands"][0] for assessment in done]),
        "probability": np.concatenate([assessment.guesses["islands"][1] for assessment in done]),
    } | ({"id": _texts(table.row_ids)[rows]} if table.row_ids else {})
    choices = study.choices[1:]
    return {
        "scores": _table(scores),
        "estimates": _estimates(study) if len(done) == len(study.splits) else {},
        "predictions": predictions,
        "folds": {
            "fold": np.arange(1, len(done) + 1),
            "size": np.array([len(choice.subset) for choice in choices]),
            "loss": np.array([choice.loss for choice in choices]),
            "cost": np.array([choice.cost for choice in choices]),
            "features": ragged([choice.subset for choice in choices]),
        },
    }


def _features(study: "Study", answer: "Answer") -> Tree:
    times, rises = np.zeros((2, len(study.table.names)))
    for choice, assessment in zip(study.choices[1:], study.assessments, strict=True):
        times[list(choice.subset)] += 1
        rises[list(choice.subset)] += assessment.importance
    with np.errstate(invalid="ignore"):
        figures = {"frequency": times / len(study.assessments), "importance": rises / times}
    return {"name": _texts(study.table.names), "relevance": answer.relevance} | figures


def record(study: "Study", status: str, digest: str, starts: Tree) -> Tree:
    answer, front, voyages = study.answer(), study.voyages[0].front, study.voyages
    islands = roster(study.settings, 0, len(study.table.labels))
    tree = checkpoint.save(voyages)
    evaluations = np.bincount(tree["history"]["island"], tree["history"]["evaluations"])
    candidates = len(study.constraints.free) + len(study.constraints.include)
    return tree | {
        "status": status,
        "job": study.settings.model_dump_json(),
        "seconds": sum(voyage.seconds for voyage in voyages),
        "evaluations": float(evaluations.sum()),
        "stability": stability([choice.subset for choice in study.choices[1:]], candidates),
        "starts": starts,
        "findings": {
            name: {key: ragged(column) if isinstance(column, list) else column for key, column in found.items()}
            for name, found in answer.findings.items()
        },
        "data": _data(study, digest),
        "features": _features(study, answer),
        "selected": {"feature": np.array(answer.point.subset), "stand_ins": ragged(answer.stand_ins)},
        "front": {
            "size": np.array([len(point.subset) for point in front]),
            **{
                name: np.array([getattr(point, name) for point in front])
                for name in ("loss", "cost", "island", "epoch")
            },
            "features": ragged([point.subset for point in front]),
            "chosen": np.array([point == answer.point for point in front]),
        },
        "islands": {
            item.name: np.array([getattr(island, item.name) for island in islands]) for item in fields(Island)[1:]
        }
        | {"evaluations": evaluations},
        **({"model": _model(answer.predictor, answer)} if answer.predictor else {}),
        **(_held_out(study) if study.assessments else {}),
    }
