"""`islands predict`, `report` and `export`: where their output goes."""

import sys
from pathlib import Path
from typing import Any

from islands.results import figures, summary
from islands.results.file import replace_file
from islands.results.output import check_free
from islands.results.result import Result, load
from islands.results.spreadsheet import as_csv


def _open(path: Path, out: Path | None, overwrite: bool, *inputs: Path | None) -> Result:
    result = load(path)
    if out:
        check_free(out, overwrite, [path, *inputs, *summary.input_files(result).values()])
    return result


def _deliver(text: str, out: Path | None, result: Result, notes: list[str]) -> None:
    if out:
        replace_file(out, text.encode())
    else:
        print(text, end="" if text.endswith("\n") else "\n", flush=True)
    unfinished = [] if result.status == "finished" else [f"{result.path} is unfinished; this is its answer so far."]
    for note in unfinished + notes:
        print(f"Note: {note}", file=sys.stderr)


def predict(
    path: Path,
    data: Path,
    labels: Path | None,
    target: str | None,
    settings: dict[str, Any],
    out: Path | None,
    overwrite: bool,
) -> None:
    from islands.results.predicting import cohort_figures, scorable

    result = _open(path, out, overwrite, data, labels)
    table = result.predict(data, labels, target, settings)
    notes, scored = table.attrs["notes"], len(scorable(result, table))
    if "label" not in table:
        notes.append(
            f"Not scored, as there are no labels under {result.target!r}. "
            "If the true classes are known, name their column with --target, or their file with --labels."
        )
    if scored and data.resolve() == Path(result.job["data"]["path"] or "").resolve():
        notes.append("The model was trained on this table, so its figures here flatter it. See `islands show`.")
    _deliver(as_csv(table.reset_index(), ("prediction", "label")), out, result, notes)
    if scored:
        print(figures.cohort_text(cohort_figures(result, table), scored), file=sys.stdout if out else sys.stderr)


def report(path: Path, out: Path | None, overwrite: bool) -> None:
    out = out or path.parent / f"{path.stem}.html"
    replace_file(out, _open(path, out, overwrite).report().encode())
    print(f"Report: {out}")


def export(path: Path, form: str, out: Path | None, overwrite: bool) -> None:
    result = _open(path, out, overwrite)
    _deliver(result.export(form), out, result, [])
