import json

import numpy as np
import pytest
from clinic import patients, study
from scipy.special import logit
from sklearn import metrics

from islands.results import summary


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    """Six rooms of one class each, so that at least two of the four folds hold one class."""
    table = patients(120)
    table.insert(0, "room", table["outcome"] + (table.index % 3).astype(str))
    return study(tmp_path_factory.mktemp("run"), table, data_groups="room", evaluate_folds=4, evaluate_repeats=2)


def test_every_held_out_row_counts_even_in_a_fold_of_one_class(result):
    rows = result.predictions.join(result.folds.set_index("fold")["base_rate_+ve"], on="fold")
    assert (rows.groupby("fold")["label"].nunique() == 1).sum() >= 2
    rows["evidence"] = (logit(rows["probability_+ve"]) - logit(rows["base_rate_+ve"])).round(6)
    areas = [metrics.roc_auc_score(own["label"] == "+ve", own["evidence"]) for _, own in rows.groupby(rows["fold"] > 4)]
    assert result.holdout["auc"] == pytest.approx(np.mean(areas))
    assert result.holdout["brier"] == pytest.approx(
        metrics.brier_score_loss(rows["label"] == "+ve", rows["probability_+ve"])
    )
    assert result.baselines["majority"]["auc"] == 0.5


def test_every_figure_lies_in_its_interval(result):
    assert result.intervals.keys() == result.holdout.keys()
    assert result.estimates.eval("0 <= low <= value <= high <= 1 and low < high").all()
    shown = json.loads(summary.as_json(result))
    assert shown["intervals"] == {metric: list(pair) for metric, pair in result.intervals.items()}
    assert shown["p_value"] == result.p_value


def test_six_groups_are_less_evidence_than_their_rows(result, tmp_path):
    alone = study(tmp_path, patients(120), evaluate_folds=4)
    assert alone.p_value < 1e-6 < 0.01 < result.p_value
    assert result.intervals["auc"][0] < 0.8 < alone.intervals["auc"][0]


def test_the_lasso_is_a_fair_rival(result):
    assert result.baselines["lasso"]["auc"] > 0.9
    assert result.baselines["lasso"]["brier"] < result.baselines["majority"]["brier"] / 2
