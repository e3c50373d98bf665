import csv
import html
import io

import pandas as pd
import pytest
from clinic import FORMULA, SCRIPT, patients, study

from islands.cli import main
from islands.results.spreadsheet import as_csv


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return study(tmp_path_factory.mktemp("run"), model="elm")


def test_csv_lists_the_chosen_features(result, capsys):
    assert main(["export", str(result.path), "--as", "csv"]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert table["name"].tolist() == [f"'{name}" if name == FORMULA else name for name in result.chosen["name"]]
    figures = ["frequency", "importance", "relevance"]
    pd.testing.assert_frame_equal(table[figures], result.chosen[figures], check_dtype=False)


def test_an_existing_file_is_replaced_only_on_request(result, tmp_path):
    out = tmp_path / "features.csv"
    out.write_text("mine")
    command = ["export", str(result.path), "--as", "csv", "--out", str(out)]
    assert (main(command), out.read_text()) == (2, "mine")
    assert (main([*command, "--overwrite"]), out.read_text()) == (0, result.export("csv"))


@pytest.mark.parametrize(
    ("form", "model"), [("rules", "rules"), ("assembly", "program"), ("c", "linear"), ("terms", "linear")]
)
def test_a_form_needs_its_model(result, capsys, form, model):
    assert main(["export", str(result.path), "--as", form]) == 2
    assert f"model={model}" in capsys.readouterr().err


def test_rules_are_exported_shown_and_may_defer(tmp_path):
    costs = {"coevolution_miss_cost": 1, "coevolution_false_alarm_cost": 1, "coevolution_defer_cost": 0.1}
    result = study(tmp_path, model="rules", **costs)
    rules, page = result.export("rules"), result.report()
    assert SCRIPT in rules and rules in html.unescape(page) and "<script" not in page
    assert "rows deferred" in page and "decision cost" in page
    assert 0 < result.predict(patients(seed=1))["deferred"].mean() < 1


def test_a_program_is_exported_and_shown(tmp_path):
    result = study(tmp_path, model="program", referee="program", islands_kinds="gpp", evaluate_folds=0)
    page = result.report()
    assert result.export("assembly") in html.unescape(page)
    least = str(patients()[SCRIPT].min())
    assert least in result.export("c") and least not in page
    assert "<script" not in page


def _cell(text, labels=()):
    [_, [cell]] = csv.reader(io.StringIO(as_csv(pd.DataFrame({"text": [text]}), labels), newline=""))
    return cell


@pytest.mark.parametrize("text", ["=1+1", "+1+1", "-2+3", "@SUM(A1)", "\t=1+1", " =A1", "-f(1)"])
def test_formulas_stay_text(text):
    assert _cell(text) == _cell(text, ["text"]) == f"'{text}"


@pytest.mark.parametrize("text", ["-1", "+1", "-0.5e3", "+", "-", "<=50K", 'a "b", c', "x\n=1+1"])
def test_other_text_is_unchanged(text):
    assert _cell(text) == text


def test_a_signed_word_is_kept_only_as_a_label():
    assert (_cell("+ve", ["text"]), _cell("+ve")) == ("+ve", "'+ve")
