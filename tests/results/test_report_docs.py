"""The examples in the pages on Python, analysis and reports run as printed."""

import re
import shlex
from pathlib import Path

import pytest
from clinic import patients, study

from islands.cli import main


def blocks(page, language):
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
