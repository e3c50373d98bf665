"""Result files of the first format, beside what the code that wrote them printed. format_1/make.py made both."""

import gzip
import io
import json
import re
from pathlib import Path

import pandas as pd
import pytest

from islands import load
from islands.cli import main

FOLDER = Path(__file__).with_name("format_1")
MODELS = ("elm", "svm", "rules", "perceptron", "program")
FINISHED = [f"{model}-finished" for model in MODELS]
STOPPED = [f"{name}-stopped" for name in (*MODELS, "early")]


@pytest.fixture(params=FINISHED + STOPPED)
def old(request, tmp_path):
    """A copy of the file, and what was printed from it."""
    path = tmp_path / "old.h5"
    path.write_bytes(content := gzip.decompress((FOLDER / f"{request.param}.h5.gz").read_bytes()))
    yield path, json.loads((FOLDER / f"{request.param}.json").read_text())
    assert path.read_bytes() == content


@pytest.fixture
def command(capsys):
    return lambda *words: (main(list(map(str, words))), *capsys.readouterr())


def cut_to(then, now):
    """What is shown now, less the keys that have been added since."""
    if isinstance(then, dict):
        return {key: cut_to(value, now[key]) for key, value in then.items()}
    if isinstance(then, list):
        return [cut_to(*pair) for pair in zip(then, now, strict=True)]
    return pytest.approx(now, rel=1e-12) if isinstance(now, float) else now


def test_it_loads_and_shows_the_same(old, command):
    path, expected = old
    shown, result = expected["shown"], load(path)
    assert (result.status, result.selected, result.holdout or None) == (
        shown["status"],
        shown["selected"],
        shown["holdout"],
    )
    assert shown == cut_to(shown, json.loads(command("show", path, "--json")[1]))
    status, text, _ = command("show", path)
    assert status == 0 and all(name in text for name in shown["selected"])
    assert not shown["holdout"] or f"{shown['holdout']['balanced_accuracy']:.1%}" in text


def test_it_predicts_the_same(old, command):
    path, expected = old
    status, text, errors = command("predict", path, FOLDER / "new.csv")
    if expected["predicted"] is None:
        assert status == 2 and "has no model yet" in errors
        return
    then, now = (pd.read_csv(io.StringIO(table)) for table in (expected["predicted"], text))
    # The models compute in float32, whose last bits depend on the processor.
    pd.testing.assert_frame_equal(now[then.columns], then, rtol=1e-5)


def test_it_exports_the_same(old, command):
    path, expected = old
    assert {form: command("export", path, "--as", form)[1] for form in expected["exported"]} == expected["exported"]


def test_its_report_has_the_same_figures(old, command):
    path, expected = old
    assert command("report", path)[0] == 0
    page = path.with_suffix(".html").read_text()
    assert expected["reported"] and set(expected["reported"]) <= set(
        re.findall(r"[> ](-?\d+\.\d+%?)", page.partition("</style>")[2])
    )
    assert ("Unfinished" in page) == (expected["shown"]["status"] == "stopped")


def resuming(path, keys, table=FOLDER / "table.csv"):
    return "run", table, "--out", path, "--resume", *(f"--set={key}" for key in keys)


@pytest.mark.parametrize("old", STOPPED, indirect=True)
def test_a_stopped_run_cannot_go_on(old, command):
    status, text, errors = command(*resuming(old[0], old[1]["keys"]))
    assert (status, text) == (2, "")
    assert "Cannot resume: an earlier version" in errors and "The file is unchanged" in errors


@pytest.mark.parametrize("old", FINISHED, indirect=True)
def test_resuming_a_finished_run_shows_it(old, command):
    assert command(*resuming(old[0], old[1]["keys"]))[:2] == (0, command("show", old[0])[1])


@pytest.mark.parametrize("old", FINISHED[:1], indirect=True)
def test_a_finished_run_is_not_shown_for_another_job_or_table(old, command):
    path, keys = old[0], old[1]["keys"]
    for words, cause in (
        (resuming(path, [*keys, "seed=1"]), "seed was 0, and is now 1"),
        (resuming(path, keys, FOLDER / "new.csv"), "the data has changed"),
    ):
        status, _, errors = command(*words)
        assert status == 2 and cause in errors
