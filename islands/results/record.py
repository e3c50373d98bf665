"""A study as the tree that the result file holds. docs/result-file.md describes it."""

import platform
from dataclasses import fields
from datetime import UTC, datetime
from importlib.metadata import version

import llvmlite.binding
import numpy as np

from islands import __version__
from islands.archipelago.roster import roster
from islands.io.reading import TICK
from islands.models.linear.terms import terms, units
from islands.prepare.encoding import MISSING
from islands.results import checkpoint, estimates
from islands.results.file import Tree, as_table, ragged
from islands.results.guesses import guess_columns, outcome_columns
from islands.search.epoch import Island
from islands.search.subsets import unpack
from islands.study import permutation
from islands.study.answer import predictor_in
from islands.study.assessment import guess_in
from islands.study.run import Run
from islands.study.state import StudyState
from islands.study.study import Study
from islands.study.workload import share_done
from islands.targets.scores import stability
from islands.targets.survival import Survival

_LIBRARIES = ("numpy", "scipy", "numba", "llvmlite", "h5py", "mpi4py", "pandas", "scikit-learn", "pydantic", "pyyaml")


def _texts(texts: list[str]) -> np.ndarray:
    return np.array(texts, object)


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


def _model_notes(study: Study, run: Run) -> list[str]:
    """The table's note may not name the chosen features, or be there at all where many features have gaps."""
    if "model" not in run.pieces:
        return []
    predictor = predictor_in(run.pieces["model"], study, run.choice.subset)
    ticks = [place for place, kind in predictor.reading.kinds.items() if kind == TICK]
    places = np.setdiff1d(predictor.encoding.feature[predictor.encoding.level == MISSING], [*predictor.levels, *ticks])
    names = ", ".join(repr(predictor.names[place]) for place in places)
    return [f"The model uses whether a value is missing, for {names}."] if names else []


def _scarce_classes(study: Study) -> list[str]:
    table, folds = study.table, study.settings.evaluate.folds
    unit, sizes = "rows", np.bincount(table.labels)
    if table.groups is not None:
        pairs = np.unique(np.column_stack([table.labels, table.groups]), axis=0)
        unit, sizes = "groups", np.bincount(pairs[:, 0])
    small = ", ".join(f"{name!r} ({size})" for name, size in zip(table.classes, sizes, strict=True) if size < folds)
    return [f"Classes with fewer {unit} than the {folds} folds are missing from some of the tests: {small}."] * bool(
        small
    )


def _horizons(study: Study) -> np.ndarray:
    return study.target.horizons if isinstance(study.target, Survival) else np.empty(0)


def _data(study: Study, digest: str, notes: list[str]) -> Tree:
    table, outcome = study.table, study.table.outcome
    return {
        "digest": digest,
        "task": table.task,
        "target": table.target,
        "time": table.time or "",
        "horizons": _horizons(study),
        "quartiles": np.empty(0) if outcome is None else np.quantile(outcome, np.linspace(0, 1, 5)),
        "covariates": np.array(table.covariates, np.int32),
        "positive": table.positive,
        "samples": len(table.labels),
        "features": len(np.unique(study.together.owners(len(table.names))))
        - len(table.identifiers)
        - len(table.covariates),
        "classes": _texts(table.classes),
        "class_counts": np.bincount(table.labels)[: len(table.classes)],
        "notes": _texts(table.notes + notes + (_scarce_classes(study) if outcome is None else [])),
    }


def _chosen(study: Study, subset: tuple[int, ...]) -> list[int]:
    """The user's view of a subset, which is without the covariates."""
    return [feature for feature in subset if feature not in study.table.covariates]


def _model(study: Study, run: Run) -> Tree:
    piece = run.pieces["model"]
    predictor = predictor_in(piece, study, run.choice.subset)
    pairs = [(place, level) for place, own in predictor.levels.items() for level in own]
    return piece["fitted"] | {
        "encoding": piece["encoding"],
        "reading": predictor.reading.stored(),
        "class_means": piece["class_means"],
        "class_variances": piece["class_variances"],
        "levels": {
            "feature": np.array([place for place, _ in pairs], np.int32),
            "text": _texts([level for _, level in pairs]),
        },
    }


def _equation(study: Study, run: Run) -> Tree:
    predictor = predictor_in(run.pieces["model"], study, run.choice.subset)
    if predictor.fitted.model != "linear":
        return {}
    return {"terms": as_table(terms(predictor, study.table)), "units": _texts(units(predictor))}


def _permutations(state: StudyState) -> Tree:
    """The first repeat of the folds against the permutations that are done. Their p-value replaces the formula's."""
    folds, totals = range(1, state.study.settings.evaluate.folds + 1), state.shuffled_gains.sum(axis=1)
    observed = sum(permutation.gain(state.study, state.splits[at], state.runs[at].pieces["islands"]) for at in folds)
    totals, rows = totals[~np.isnan(totals)], sum(len(state.splits[at][1]) for at in folds)
    found = {
        "p_value": permutation.p_value(observed, totals),
        "permutations": {"observed": observed / rows, "gain": totals / rows},
    }
    return found if len(totals) else {}


def _held_out(state: StudyState, agreement: float) -> Tree:
    study, table, folds = state.study, state.study.table, state.folds
    tested = [estimates.Tested(fold, state.splits[fold][1], state.runs[fold].pieces) for fold in folds]
    parts = [(fold.rows, *guess_in(fold.pieces["islands"])) for fold in tested]
    rows, predicted, details = map(np.concatenate, zip(*parts, strict=True))
    predictions = {
        "fold": np.repeat(folds, [len(state.splits[fold][1]) for fold in folds]),
        "row": rows,
        **outcome_columns(table, rows),
        **guess_columns(table.task, (predicted, details), _horizons(study)),
    } | ({"id": _texts(table.row_ids)[rows]} if table.row_ids else {})
    choices = [state.runs[fold].choice for fold in folds]
    scores, is_complete = estimates.scores(study, tested), all(run.is_finished for run in state.runs)
    beats_chance = is_complete and state.runs[0].pieces["model"]["fitted"]["slope"] > 0
    subsets = [_chosen(study, choice.subset) for choice in choices]
    base_rates = {"base_rate": np.array([guess_in(fold.pieces["majority"])[1][0] for fold in tested])}
    return {
        **(estimates.estimates(study, tested, scores, agreement, beats_chance) if is_complete else {}),
        **(_permutations(state) if is_complete and state.shuffled_gains.size else {}),
        "scores": scores,
        "predictions": predictions,
        "folds": {
            "fold": np.array(folds),
            "size": np.array(list(map(len, subsets))),
            "loss": np.array([choice.loss for choice in choices]),
            "cost": np.array([choice.cost for choice in choices]),
            "features": ragged(subsets),
            **(base_rates if table.outcome is None else {}),
        },
    }


def _features(state: StudyState) -> Tree:
    names, done = state.study.together.feature_names(state.study.table), [state.runs[fold] for fold in state.folds]
    times, rises = np.zeros((2, len(names)))
    for run in done:
        times[list(run.choice.subset)] += 1
        rises[list(run.choice.subset)] += run.pieces["islands"]["importance"]
    with np.errstate(invalid="ignore"):
        figures = {"frequency": times / len(done), "importance": rises / times}
    known, is_covariate = (
        state.runs[0].pieces["relevance"],
        np.isin(np.arange(len(names)), state.study.table.covariates),
    )
    figures = {"relevance": known["values"], "q_value": known["discoveries"]["q_values"]} | figures
    return {"name": _texts(names)} | {name: np.where(is_covariate, np.nan, own) for name, own in figures.items()}


def _together(study: Study) -> Tree:
    """A row for each column in `data.together`."""
    columns = study.together.columns(list(study.together.members))
    owners, names = study.together.owners(len(study.table.names)), [study.table.names[at] for at in columns]
    return {"column": columns, "feature": owners[columns], "name": _texts(names)}


def _interactions(run: Run) -> Tree:
    found, picture = run.pieces["relevance"]["discoveries"], run.pieces["relevance"].get("picture", {})
    return {
        "interactions": {
            "features": ragged(list(map(unpack, found["interactions"]))),
            "p_value": found["interaction_p"],
        },
        "scan": {"pair_share": found["pair_share"], "full_effort": found["full_effort"]} | picture,
    }


def _answer(study: Study, run: Run) -> Tree:
    """From the run on all rows."""
    point, pairs = run.choice, run.pieces.get("stand_ins")
    # The answer need not be the referee's best of its size, and then it takes that one's place.
    chosen = _chosen(study, point.subset)
    others = [one for one in run.search.front if one.cost != point.cost or not chosen]
    front = sorted([*others, point] if chosen else others, key=lambda one: one.cost)
    subsets = [_chosen(study, one.subset) for one in front]
    stand_ins = [pairs["feature"][pairs["place"] == place] if pairs else () for place in range(len(chosen))]
    return {
        "findings": {
            name: {
                key: ragged(list(map(unpack, column))) if column.ndim == 2 else column for key, column in table.items()
            }
            for name, table in run.pieces.get("findings", {}).items()
        },
        "selected": {"feature": np.array(chosen, int), "stand_ins": ragged(stand_ins)},
        "sizes": run.pieces.get("choice", {}).get("sizes", {}),
        "front": {
            "size": np.array(list(map(len, subsets))),
            **{name: np.array([getattr(one, name) for one in front]) for name in ("loss", "cost", "island", "epoch")},
            "features": ragged(subsets),
            "chosen": np.array([one is point for one in front]),
        },
    } | ({"model": _model(study, run)} | _equation(study, run) if "model" in run.pieces else {})


def record(state: StudyState, status: str) -> Tree:
    study, runs = state.study, state.runs
    tree, islands = checkpoint.save(study, runs, state.shuffled_gains), roster(study.settings, 0, len(study.target))
    evaluations = np.bincount(tree["history"]["island"], tree["history"]["evaluations"])
    candidates = len(study.constraints.allowed) - len(study.table.covariates)
    agreement = stability([_chosen(study, runs[fold].choice.subset) for fold in state.folds], candidates)
    return tree | {
        "status": status,
        "progress": share_done(state),
        "elapsed": state.elapsed,
        "cpu_seconds": state.cpu_seconds,
        "core_seconds": state.core_seconds,
        "job": study.settings.model_dump_json(),
        "seconds": float(tree["searches"]["seconds"].sum()),
        "evaluations": float(evaluations.sum()),
        "stability": agreement,
        "p_value": np.nan,
        "starts": state.starts,
        "data": _data(study, state.digest, _model_notes(study, state.runs[0])),
        "features": _features(state),
        "together": _together(study),
        "islands": {
            item.name: np.array([getattr(island, item.name) for island in islands]) for item in fields(Island)[1:]
        }
        | {"evaluations": evaluations},
        **_answer(study, runs[0]),
        **_interactions(runs[0]),
        **(_held_out(state, agreement) if state.folds else {}),
    }
