import base64
import html
import json
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from clinic import FORMULA, SCRIPT, SIGNAL, patients, study
from sklearn.calibration import calibration_curve

import islands
from islands.cli import main
from islands.results import file, plots, summary
from islands.results.result import Result


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return study(tmp_path_factory.mktemp("run"))


@pytest.fixture(scope="module")
def page(result):
    assert main(["report", str(result.path)]) == 0
    return result.path.with_suffix(".html").read_text()


def words(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", page)).split())


def plot_texts(page):
    images = re.findall(r'src="data:image/svg\+xml;base64,([^"]*)"', page)
    return [list(ElementTree.fromstring(base64.b64decode(image)).itertext()) for image in images]


def edited(result, **members):
    return Result(file.read(result.path) | members, result.path)


def test_the_page_has_the_answer_and_every_plot(result, page):
    assert f"expect {result.holdout['balanced_accuracy']:.1%} balanced accuracy" in words(page)
    assert "(95% interval {:.1%} to {:.1%}) on new rows".format(*result.intervals["balanced_accuracy"]) in words(page)
    assert "chance findings" not in page
    assert len(plot_texts(page)) == 9
    assert not re.search(r'(src|href)="(?!data:)|url\(|@import', page)


def test_sensitivity_is_never_without_its_class(result, page):
    for text in (summary.as_text(result), words(page), str(plot_texts(page))):
        assert set(re.findall(r"sensitivity(?!: null)(?: for '?(\+ve))?", text)) == {"+ve"}


def test_features_that_only_the_folds_chose_are_named(result):
    features = file.read(result.path)["features"]
    lacking = next(name for name in features["name"][::-1] if name not in result.selected)
    often = edited(result, features=features | {"frequency": np.where(features["name"] == lacking, 1, 0.5)})
    assert [row["name"] for row in json.loads(summary.as_json(often))["left_out"]] == [lacking]
    for text in (summary.as_text(often), words(often.report())):
        assert f"which the answer lacks: {lacking} (2 of 2)." in text


def test_the_calibration_and_decision_curves_are_those_of_the_held_out_rows(result):
    said, is_case = result.predictions["probability_+ve"], result.predictions["label"] == "+ve"
    observed, predicted = calibration_curve(is_case, said, n_bins=4, strategy="quantile")
    assert pytest.approx(np.array([predicted, observed])) == result.plot("calibration").axes[0].lines[1].get_xydata().T
    cut, benefit = result.plot("decision").axes[0].lines[0].get_xydata()[59]
    assert benefit == pytest.approx(np.mean((said >= cut) * np.where(is_case, 1, -cut / (1 - cut))))


def test_names_stay_text(page):
    assert "<script" not in page
    assert all(name in words(page) for name in SIGNAL)
    assert any({SCRIPT, FORMULA, SIGNAL[2]} <= set(texts) for texts in plot_texts(page))


def test_no_row_and_no_folder_is_given_away(result, page):
    everything = words(page) + str(plot_texts(page))
    cells = patients()[["patient id", SCRIPT, FORMULA]].astype(str).to_numpy().ravel()
    assert not [cell for cell in cells if cell in everything]
    assert str(result.path.parent) not in everything


def test_the_printed_job_repeats_the_run(result, page):
    job = result.path.with_name("job.yaml")
    job.write_text(html.unescape(re.search('<pre class="job">(.*?)</pre>', page, re.DOTALL)[1]))
    again = islands.run(job, out=job.with_suffix(".h5"), quiet=True)
    assert again.front.equals(result.front)
    assert again.holdout == result.holdout


@pytest.mark.parametrize("included", [[], [SCRIPT]])
def test_where_nothing_beats_chance_that_comes_first_and_no_feature_is_named(tmp_path, included):
    result = study(tmp_path, patients().assign(outcome=patients(seed=5)["outcome"]), select_include=included)
    text, page = summary.as_text(result), result.report()
    assert text.startswith("Nothing beats chance") and "<h1>Nothing beats chance" in page
    assert json.loads(summary.as_json(result))["beats_chance"] is False
    assert (result.selected, "odds ratio" in text + page) == (included, False)
    assert included or not re.search(r"noise\d|alert", text + words(page) + str(plot_texts(page)))
    for metric, (low, high) in result.intervals.items():
        assert low <= result.baselines["majority"][metric] <= high
    assert result.export("csv").count("\n") == 1 + len(included)


def test_an_estimate_near_chance_is_said_first(result):
    doubtful = edited(result, p_value=0.2)
    assert summary.as_text(doubtful).startswith("The held-out estimate is not clearly better than chance (p = 0.20)")
    assert "chance findings" in doubtful.report()


def test_a_tiny_class_has_no_mean_on_the_page(tmp_path):
    table = patients(classes=("a", "b", "c"))
    table.loc[0, "outcome"] = "lone"
    result = study(tmp_path, table)
    assert [label.get_text() for label in result.plot("class_means").axes[0].get_xticklabels()] == ["a", "b", "c"]
    assert "hardest first" in result.report()
    assert "Positive class" not in summary.as_text(result)


def test_class_means_are_those_of_the_scaled_columns(result):
    table = patients()
    scaled = (table[SCRIPT] - table[SCRIPT].mean()) / table[SCRIPT].std(ddof=0)
    expected = scaled.groupby(table["outcome"]).mean().to_dict()
    assert result.class_means.loc[SCRIPT, ""].to_dict() == pytest.approx(expected, abs=1e-4)
    assert result.class_means.loc[SIGNAL[2], "east"].idxmax() == "-ve"


def test_a_run_stopped_in_its_first_search(tmp_path, capsys):
    result = study(tmp_path, budget_time=1e-9)
    assert plots.available(result) == ["front", "progress"]
    assert 0 < result.progress < 1 / 6  # one of its six epochs is done, and none of its models
    assert f"Unfinished: {result.progress:.0%} done" in words(result.report())
    assert f"UNFINISHED: {result.progress:.0%} done" in summary.as_text(result)
    assert json.loads(summary.as_json(result))["holdout"] is None
    assert main(["predict", str(result.path), result.job["data"]["path"]]) == 2
    assert "no model yet" in capsys.readouterr().err


def test_a_run_with_some_folds_done(result):
    job = json.dumps(result.job | {"evaluate": {"folds": 5, "repeats": 1}})
    partial = edited(result, job=job, status="running", estimates={})
    assert "2 folds are done" in words(partial.report())
    assert "still running" in summary.as_text(partial)


def test_an_exact_run_without_folds(tmp_path):
    result = study(tmp_path, evaluate_folds=0, select_enumerate=True, select_max_size=4)
    assert plots.available(result) == ["front", "sizes", "class_means"]
    for text in (words(result.report()), summary.as_text(result)):
        assert "since evaluate.folds is 0" in text and "the front is exact" in text
    with pytest.raises(islands.InputError, match="no plot 'roc'"):
        result.plot("roc")


def test_the_kinds_own_tables_and_figures_are_shown(result):
    subsets, halves = file.ragged([[1, 2], [3]]), np.array([0.5, 0.25])
    sized = {"size": np.array([2, 1]), "features": subsets}
    findings = {
        "markers": sized | {"relevance": halves, "dissimilarity": 1 - halves},
        "reducts": sized | {"dependency": halves},
        "core": {"features": file.ragged([[]]), "dependency": np.zeros(1)},
        "ranking": {"fitness": halves, "accuracy": halves, "cost": halves, "features": subsets},
    }
    extra = {"method": "islands", "metric": "deferred", "value": 0.125, "low": 0.1, "high": 0.15, "spread": 0.01}
    estimates = {name: np.append(column, extra[name]) for name, column in result.estimates.items()}
    rich = edited(result, findings=findings, estimates=estimates)
    page = rich.report()
    assert len(plot_texts(page)) == 10 and "<script" not in page
    assert "Reducts found" not in summary.as_text(rich)  # beside the default referee's answer, they would be rivals
    rich.job["referee"] = "rough"
    for text in (words(page), summary.as_text(rich)):
        assert f"The shortest has size 1 and dependency 0.250: {SIGNAL[2]}." in text
        assert "The core: empty" in text
        assert f"{SCRIPT}, {FORMULA} (fitness 0.500, cost 0.5)" in text
        assert "rows deferred 12.5% 10.0% to 15.0%" in " ".join(text.split())


def test_each_step_of_the_front_says_what_the_money_buys(result):
    front = {"size": [1, 2, 2], "cost": [1.0, 3.0, 13.0], "loss": [0.5, 0.3, 0.2], "chosen": [False, True, False]}
    front = {name: np.array(column) for name, column in (front | {"island": [0, 1, 0]}).items()}
    job = json.dumps(result.job | {"data": result.job["data"] | {"costs": "prices.csv"}})
    priced = edited(result, job=job, front=front | {"features": file.ragged([[1], [1, 2], [2, 3]])})
    steps = priced.upgrades
    assert steps["saved_per_unit"].tolist() == pytest.approx([0.1, 0.01])
    assert steps[["adds", "drops"]].to_numpy().tolist() == [[[FORMULA], []], [[SIGNAL[2]], [SCRIPT]]]
    assert priced.plot("front").axes[0].get_xlabel() == "cost"
    assert "loss saved per unit" in priced.report()
    assert "at a cost of 3:" in summary.as_text(priced)
    assert "baselines ignore the prices" in summary.as_text(priced)


def test_help_and_show_load_nothing_heavy(result):
    code = f"""
import sys
from islands.cli import main
show = ["show", {str(result.path)!r}]
assert [main(["--help"]), main(show), main([*show, "--json"])] == [0, 0, 0]
assert not {{"numba", "mpi4py", "matplotlib", "sklearn"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True, stdout=subprocess.DEVNULL)
