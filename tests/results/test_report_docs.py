"""The examples in the pages on Python, analysis and reports, and in two tutorials, run as printed."""

import re
import shlex
from pathlib import Path

import pytest
from clinic import QUICK, patients, study

from islands import load
from islands.cli import main


def blocks(page, language):
    """If the language is a pattern with a group, each block comes with its own."""
    text = (Path(__file__).parents[2] / "docs" / page).read_text()
    found = re.findall(f"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert found
    return found


@pytest.mark.parametrize("page", ["python.md", "analysis.md"])
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(blocks(page, "python")), page, "exec"), {})
    assert list(tmp_path.glob("wine*.h5"))


def test_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study(tmp_path, evaluate_folds=0)
    patients(20, seed=1).to_csv("new.csv", index=False)
    for line in "".join(blocks("report.md", "sh")).splitlines():
        assert main(shlex.split(line)[1:]) == 0
    assert {"predictions.csv", "result.html", "features.csv"} <= {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize(
    ("task", "out", "named"),
    [("regression", "diabetes.h5", {"bmi", "s5"}), ("survival", "survival.h5", {"gene1", "gene2"})],
)
def test_tutorials(task, out, named, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    quick = [f"--set={key}={value}" for key, value in (QUICK | {"evaluate.folds": 2}).items()]
    for language, block in blocks(f"tutorial-{task}.md", "(python|sh)"):
        if language == "python":
            exec(block, {})
        for words in map(shlex.split, block.splitlines()) if language == "sh" else ():
            assert main(words[1:] + quick * (words[1] == "run")) == 0
    result = load(out)
    assert result.task == task
    assert named <= set(result.selected)
    assert "gene3" not in result.selected
