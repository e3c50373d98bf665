from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from islands.errors import InputError
from islands.job.schema import as_yaml, job_keys, make_job, parse_assignment

ROOT = Path(__file__).parents[2]


def job_from(tmp_path, text, *assignments):
    path = tmp_path / "job.yaml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return make_job(path, dict(map(parse_assignment, assignments)))


def test_paths_are_relative_to_the_job_file_and_set_wins(tmp_path):
    job = job_from(tmp_path, "data: {path: a.csv, labels: b.csv}\nselect: {size: 3, max_size: 9}", "select.size=5")
    assert (job.data.path, job.data.labels) == (str(tmp_path / "a.csv"), str(tmp_path / "b.csv"))
    assert (job.select.size, job.select.max_size) == (5, 9)


@pytest.mark.parametrize("name", ["no", "On", "01", "1.10", "1e3", "true", "2024-01-02", "1:30", "+1"])
def test_names_keep_their_spelling(tmp_path, name):
    job = job_from(tmp_path, f"data: {{positive: {name}, classes: [{name}]}}", f"data.target={name}")
    assert (job.data.positive, job.data.classes, job.data.target) == (name, [name], name)


@pytest.mark.parametrize(
    "text",
    [
        "select:\n  size: 4\n  enumerate: false\nbudget:\n  patience: null\n",
        "\ufeffselect:\r\n  size: 4\r\n  enumerate: no\r\n\r\nbudget:\r\n  patience:\r\n",
        "Select:\n  Size: '4'\n  ENUMERATE: False\nbudget.patience: ~\nmigration:\n",
        "select: {size: 4, enumerate: off}\nbudget: {patience: null}".encode("utf-16"),
    ],
)
def test_ways_of_saving_a_job(tmp_path, text):
    expected = make_job({"select.size": 4, "select.enumerate": False, "budget.patience": None})
    assert job_from(tmp_path, text) == expected


@pytest.mark.parametrize("names", [pd.Index(["1", "2"]), np.array([1, 2]), [np.int64(1), 2], {"2", "1"}, range(1, 3)])
def test_names_may_come_from_numpy_and_pandas(names):
    assert make_job({"select.exclude": names}).select.exclude == ["1", "2"]


@pytest.mark.parametrize(("label", "name"), [(np.int64(1), "1"), (True, "True"), (np.False_, "False")])
def test_the_positive_class_may_be_a_value_of_the_labels(label, name):
    assert make_job({"data.positive": label}).data.positive == name


def test_a_tilde_that_names_no_user_is_part_of_the_name():
    assert make_job("~$table.xlsx").data.path == str(Path.cwd() / "~$table.xlsx")


@pytest.mark.parametrize(("text", "seconds"), [("90", 90), ("1.5h", 5400), ("10 m", 600), ("1-02:03:04", 93784)])
def test_durations(text, seconds):
    assert make_job({"budget.time": text}).budget.time == seconds


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("selct: {size: 3}", "no key 'selct.size'. Did you mean 'select.size'?"),
        ("select: {sise: 3}", "Did you mean 'select.size'?"),
        ("epochs: 3", "Did you mean 'budget.epochs'?"),
        ("select: 3", "'select' is a section"),
        ("select: {size: 0}", "select.size cannot be '0'"),
        ("select: {size: few}", "'auto' or 'best'"),
        ("evaluate: {folds: 1}", "evaluate.folds cannot be '1'"),
        ("budget: {effort: nan}", "budget.effort cannot be"),
        ("migration: {topology: rign}", "'ring'"),
        ("islands: {kinds: [elms]}", "Did you mean 'elm'?"),
        ("model: program", "Set referee to program"),
        ("seed: 1\nseed: 2", "line 2 is not valid YAML: 'seed' is given twice"),
        ("select.size: 1\nselect: {size: 2}", "'select.size' is given twice"),
        ("select:\n\tsize: 3", "line 2"),
        ("select:\n  size:\xa03\n  metric: accuracy", "no-break spaces"),
        ("budget: {time: 2 hours}", "Expected: seconds, or a time such as 10m, 2h or 1:30:00."),
        ("seed: x", "Expected: a valid integer."),
        ("islands: {hidden: [1, 2, 3]}", "Expected: at most 2 items, not 3."),
        ("islands:\n  kinds: elm, gpp", "A list goes in brackets: [elm, gpp]."),
        ("- a\n- b", "is not a job"),
        ("", "is not a job"),
        ("seed: !!python/object/apply:os.getpid []", "not valid YAML"),
        (b"\xff\x00\xd8", "UTF-8"),
    ],
)
def test_a_bad_job_is_explained(tmp_path, text, message):
    with pytest.raises(InputError) as error:
        job_from(tmp_path, text)
    assert message in str(error.value)


@pytest.mark.parametrize("path", sorted((ROOT / "jobs").glob("*.yaml")), ids=lambda path: path.stem)
def test_a_written_job_reads_back_the_same(tmp_path, path):
    awkward = {"data.classes": ["null", "~", "no", "01", "a: b", "ü"], "budget.patience": None, "elm.ridge": 1e-6}
    job = make_job(path, awkward)
    assert job_from(tmp_path, as_yaml(job)) == job


def test_every_key_is_documented():
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    assert [key for key in job_keys() if f"`{key}`" not in manual and f"`{key.rpartition('.')[2]}`" not in manual] == []


def test_a_gpu_that_no_island_would_use_is_refused():
    with pytest.raises(InputError, match="A GPU scores only elm"):
        make_job(
            "table.csv", {"device": "gpu", "islands.kinds": ["swarm", "elm"], "islands.count": 1, "referee": "graph"}
        )
