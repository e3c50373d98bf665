"""Which features are called real, where the truth is known."""

import json

import numpy as np
import pandas as pd
import pytest
from builders import fold_of, study_of
from scipy import sparse
from scipy.special import expit
from tables import QUICK, chosen, planted

from islands import InputError, IslandSelector, run
from islands.results import summary

PLAIN = {"islands.kinds": "elm", "select.enumerate": False}


def found_in(x, y, groups=None, **settings):
    return fold_of(study_of(x, y, PLAIN | settings, groups=groups)).discoveries


def real(found):
    return set(np.flatnonzero(found.q_values <= 0.1).tolist())


def test_lines_curves_and_products_are_found_and_few_discoveries_are_false():
    rates = []
    for seed in range(12):
        random = np.random.default_rng(seed)
        x = random.normal(size=(700, 150))
        odds = 1.5 * x[:, 0] + 2 * np.abs(x[:, 1]) - 1.6 + 2 * x[:, 2] * x[:, 3]
        found = found_in(x, random.random(len(x)) < expit(odds))
        assert real(found) >= {0, 1, 2, 3} and found.interactions[0].tolist() == [2, 3, -1]
        rates.append(1 - 4 / len(real(found)))
    assert np.mean(rates) < 0.15


def noise(kind, random):
    x, y, groups = random.normal(size=(240, 60)), np.arange(240) % 2, None
    if kind == "many classes":
        y = np.arange(240) % 6
    if kind == "sparse, with a rare class":
        x, y = sparse.csc_array(1.0 * (x > 1.9)), np.arange(240) < 20
    if kind == "groups":
        groups = np.arange(240) // 6
        x, y = x[groups] + 0.3 * random.normal(size=x.shape), groups % 2
    if kind == "many categories":
        x = pd.DataFrame(random.integers(60, size=(240, 10))).map("c{}".format).add_prefix("x")
    return x, y, groups


@pytest.mark.parametrize("kind", ["plain", "many classes", "sparse, with a rare class", "groups", "many categories"])
def test_noise_seldom_gives_a_discovery(kind):
    assert sum(bool(real(found_in(*noise(kind, np.random.default_rng(seed))))) for seed in range(20)) <= 4


def test_strong_effects_that_only_add_up_are_no_interaction():
    random = np.random.default_rng(0)
    x = random.normal(size=(4000, 8))
    found = found_in(x, random.random(len(x)) < expit(2 * x[:, :3].sum(axis=1) - 3))
    assert real(found) >= {0, 1, 2} and len(found.interactions) == 0


@pytest.mark.parametrize(("columns", "parity"), [(1500, [7, 1400]), (40, [3, 20, 31])])
def test_the_selector_finds_a_parity_that_no_column_hints_at(columns, parity):
    x = np.random.default_rng(0).normal(size=(1500, columns))
    selector = IslandSelector(len(parity), settings=QUICK).fit(x, x[:, parity].prod(axis=1) > 0)
    assert selector.get_support(indices=True).tolist() == parity and selector.q_values_[parity].max() < 1e-6


def test_the_result_names_them_and_says_what_the_scan_left_out(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 200))).add_prefix("g")
    table["y"] = np.where(table["g0"] + 2 * (table["g1"] + 0.4) * (table["g2"] + 0.4) > 0, "ill", "well")
    settings = QUICK | {"evaluate.folds": 0, "budget.effort": 4e-4}
    result = run(table, target="y", settings=settings, out=tmp_path / "out.h5", quiet=True)
    assert set(list(result.q_values)[:3]) == {"g0", "g1", "g2"} and result.interactions["features"][0] == ["g1", "g2"]
    text = " ".join(summary.as_text(result).split())
    assert (
        "Interactions: g1 x g2" in text and "covered 25% of the pairs. For all of them, set budget.effort to 1." in text
    )
    assert set(result.selected) <= json.loads(summary.as_json(result))["q_values"].keys()
    assert "The surest interaction" in result.report()


def test_with_a_false_discovery_rate_the_answer_is_every_real_feature(tmp_path):
    table = planted(rows=150, informative=3)
    table["f3"] = table["f0"] + 0.01 * table["f3"]  # a near copy, which a search would leave out
    settings = QUICK | {"select.fdr": 0.01, "select.include": "f9"}
    result = run(table, target="label", settings=settings, out=tmp_path / "out.h5", quiet=True)
    assert result.selected == ["f0", "f1", "f2", "f3", "f9"] and result.holdout["auc"] > 0.85
    assert "Real at a false discovery rate of 1%: 4 features." in summary.as_text(result)
    assert len(chosen(table, select__fdr=0.01, select__max_size=2)) == 2
    with pytest.raises(InputError, match=r"cannot go with select\.size"):
        chosen(table, 3, select__fdr=0.1)


@pytest.mark.parametrize("model", ["auto", "elm"])
@pytest.mark.parametrize("shift", [0, 0.8])
def test_with_a_false_discovery_rate_some_or_all_folds_may_find_nothing(tmp_path, model, shift):
    settings = QUICK | {"select.fdr": 0.05, "model": model}
    result = run(planted(150, informative=1, shift=shift), target="label", settings=settings, out=tmp_path / "out.h5")
    assert result.selected == ["f0"] * bool(shift) and 0 in result.folds["size"].tolist()


def test_without_signal_a_wanted_sensitivity_is_met_by_the_answer_and_the_lasso_alike(tmp_path):
    settings = QUICK | {"select.sensitivity": 0.9, "select.fdr": 0.001}
    result = run(planted(80, 4, 0, share=0.25), target="label", settings=settings, out=tmp_path / "out.h5", quiet=True)
    assert result.holdout["sensitivity"] == 1 and result.intervals["sensitivity"][0] > 0.5
    assert result.baselines["lasso"]["sensitivity"] > 0.7 and "exact" not in summary.as_text(result)
