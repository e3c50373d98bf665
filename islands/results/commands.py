"""`islands predict`, `report` and `export`: where their output goes."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from islands.results import figures, summary
from islands.results.file import replace_file
from islands.results.output import check_free
from islands.results.result import Result, load
from islands.results.spreadsheet import as_csv


def _open(path: Path, out: Path | None, overwrite: bool, *inputs: Path | None, trust: bool = False) -> Result:
    result = load(path, trust)
    if out:
        check_free(out, overwrite, [path, *inputs, *summary.input_files(result).values()])
    return result


def _deliver(texts: Iterable[str], out: Path | None, result: Result, notes: list[str]) -> None:
    if out:
        replace_file(out, (text.encode() for text in texts))
    else:
        for text in texts:
            print(text, end="" if text.endswith("\n") else "\n", flush=True)
    unfinished = [] if result.status == "finished" else [f"{result.path} is unfinished; this is its answer so far."]
    for note in unfinished + notes:
        print(f"Note: {note}", file=sys.stderr)


def _without_outcome(result: Result) -> str:
    if result.time:
        return (
            f"Not scored, as that takes events under {result.target!r} and times under {result.time!r}. If they are "
            "known, name their columns with --target and --set data.time=NAME, or their file with --labels."
        )
    absent, truth = ("labels", "classes") if result.classes else ("values", "values")
    return (
        f"Not scored, as there are no {absent} under {result.target!r}. "
        f"If the true {truth} are known, name their column with --target, or their file with --labels."
    )


def predict(
    path: Path,
    data: Path,
    labels: Path | None,
    target: str | None,
    settings: dict[str, Any],
    times: list[float] | None,
    trust: bool,
    out: Path | None,
    overwrite: bool,
) -> None:
    from islands.results.predicting import Cohort

    result = _open(path, out, overwrite, data, labels, trust=trust)
    cohort = Cohort(result, data, labels, target, settings, times)
    notes, scored = cohort.notes, len(cohort.scored)
    if not cohort.has_outcome:
        notes.append(_without_outcome(result))
    if scored < len(cohort.scorable):
        notes.append(
            f"To save memory, the figures are of a random sample of the {len(cohort.scorable):,} labelled rows."
        )
    if scored and data.resolve() == Path(result.job["data"]["path"] or "").resolve():
        notes.append("The model was trained on this table, so its figures here flatter it. See `islands show`.")
    blocks = enumerate(cohort.blocks())
    _deliver((as_csv(rows.reset_index(), ("prediction", "label"), at == 0) for at, rows in blocks), out, result, notes)
    if scored:
        print(figures.cohort_text(cohort.figures(), scored, cohort.is_weighted), file=sys.stdout if out else sys.stderr)


def report(path: Path, out: Path | None, overwrite: bool) -> None:
    out = out or path.parent / f"{path.stem}.html"
    replace_file(out, _open(path, out, overwrite).report().encode())
    print(f"Report: {out}")


def export(path: Path, form: str, out: Path | None, overwrite: bool) -> None:
    result = _open(path, out, overwrite)
    _deliver([result.export(form)], out, result, [])
