"""The cooperative search, the rough referee and its findings."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from islands import IslandSelector, run
from islands.job.schema import make_job
from islands.methods.coevolution.island import price
from islands.methods.coevolution.shares import archive, part_of, reassign, settle
from islands.search.space import open_space
from islands.search.subsets import pack

ROUGH = {"islands.kinds": ["coevolution"], "islands.count": 4, "referee": "rough", "select.enumerate": False}
QUICK = ROUGH | {"evaluate.folds": 0, "budget.epochs": 3, "threads": 1}


def study(tmp_path, frame, name="result", resume=False, **settings):
    settings = QUICK | {key.replace("__", "."): value for key, value in settings.items()}
    return run(frame, target="class", settings=settings, out=tmp_path / f"{name}.h5", resume=resume, quiet=True)


def dependency(frame, names):
    return np.mean(frame.groupby(list(names), dropna=False)["class"].transform("nunique") == 1)


def messy(seed):
    """Text with missing cells, and two rows that contradict each other."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.choice(["x", "y", None], (50, 9), p=[0.5, 0.4, 0.1]), columns=list("abcdefghi"))
    frame["class"] = random.choice(["no", "yes"], 50)
    return pd.concat([frame, frame[:1].replace({"no": "yes", "yes": "no"})], ignore_index=True)


def parity(rows=600, features=14):
    frame = pd.DataFrame(np.random.default_rng(0).integers(2, size=(rows, features))).add_prefix("f")
    return frame.assign(**{"class": frame.f2 ^ frame.f5 ^ frame.f11})


@pytest.mark.parametrize(
    "settings", [{}, {"islands__count": 1}, {"select__enumerate": True}, {"coevolution__sample": 20}], ids=str
)
@pytest.mark.parametrize("seed", range(2))
def test_reducts_and_core_agree_with_brute_force(tmp_path, seed, settings):
    frame, names = messy(seed), set("abcdefghi")
    result, whole = study(tmp_path, frame, budget__epochs=8, **settings), dependency(frame, names)
    reducts, core, size = result.findings["reducts"], result.findings["core"].iloc[0], len(result.selected)
    assert whole < 1 and core.dependency == pytest.approx(whole)
    assert set(core.features) == {name for name in names if dependency(frame, names - {name}) < whole}
    assert reducts.features[0] == result.selected and set(reducts["size"]) == {size}
    assert [dependency(frame, features) for features in reducts.features] == [whole] * len(reducts)
    assert reducts.dependency.tolist() == pytest.approx([whole] * len(reducts))
    assert all(dependency(frame, fewer) < whole for fewer in combinations(names, size - 1))
    for point in result.front.itertuples():
        assert point.loss == pytest.approx(whole - dependency(frame, point.features))


def test_attributes_that_matter_only_together_are_found(tmp_path):
    assert study(tmp_path, parity()).selected == ["f2", "f5", "f11"]


def test_variable_precision_sees_through_wrong_labels(tmp_path):
    frame = parity()
    frame.loc[:20, "class"] ^= 1
    assert len(study(tmp_path, frame, "strict").selected) > 6
    assert study(tmp_path, frame, coevolution__beta=0.15).selected == ["f2", "f5", "f11"]


def lucky():
    """Three features that each tell much, and decide by their vote; and a pair that fits, but tells nothing apart."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(2, size=(200, 40))).add_prefix("f")
    frame["class"] = (frame.f0 + frame.f1 + frame.f2 > 1).astype(int)
    frame["f39"] = frame.f38 ^ frame["class"]
    return frame


@pytest.mark.parametrize("settings", [{}, {"coevolution__sample": 100}], ids=str)
def test_favouring_the_relevant_prefers_a_longer_reduct_of_telling_features(tmp_path, settings):
    shortest = study(tmp_path, lucky(), "shortest", select__enumerate=True, select__max_size=2)
    assert shortest.selected == ["f38", "f39"] and not shortest.is_priced
    result = study(tmp_path, lucky(), coevolution__favour_relevant=True, **settings)
    assert result.selected == result.findings["reducts"].features[0] == ["f0", "f1", "f2"]
    assert result.is_priced and result.cost == pytest.approx(3 + 2 * np.log2(1 * 2 * 3))


@pytest.mark.parametrize("settings", [{"referee": "elm"}, {"referee": "rough", "data.costs": "prices.csv"}], ids=str)
def test_favouring_the_relevant_leaves_other_referees_and_given_prices_alone(settings):
    space, job = open_space(5, 1, 3), make_job("table.csv", {"coevolution.favour_relevant": True}, settings)
    assert price(space, job) is space


def test_the_jobs_constraints_hold(tmp_path):
    assert study(tmp_path, parity(), "include", select__include=["f0"]).selected == ["f0", "f2", "f5", "f11"]
    longer = study(tmp_path, parity(), "longer", select__size=5)
    assert len(longer.selected) == 5 and longer.findings["reducts"].features[0] == ["f2", "f5", "f11"]
    short = study(tmp_path, parity(), "short", select__max_size=2)
    assert len(short.selected) <= 2 and short.findings["reducts"].empty


@pytest.mark.parametrize("sample", [5000, 20])
def test_threads_and_a_resumption_change_nothing(tmp_path, sample):
    settings = {"coevolution__sample": sample, "budget__epochs": 4}
    whole = study(tmp_path, messy(3), "whole", **settings)
    study(tmp_path, messy(3), "parts", **settings | {"budget__epochs": 2})
    parts = study(tmp_path, messy(3), "parts", resume=True, threads=2, **settings)
    pd.testing.assert_frame_equal(whole.front, parts.front)
    pd.testing.assert_frame_equal(whole.history.drop(columns="seconds"), parts.history.drop(columns="seconds"))
    pd.testing.assert_frame_equal(whole.findings["reducts"], parts.findings["reducts"])


@pytest.mark.parametrize(
    "settings", [ROUGH, {"islands.kinds": ["coevolution"]}, ROUGH | {"islands.kinds": ["elm"]}], ids=str
)
def test_a_wide_sparse_table_with_any_referee_or_islands(settings):
    x = sparse.random_array((200, 3000), density=0.1, rng=0, format="csc").astype(bool).astype(float)
    y = x[:, [70, 2900]].sum(axis=1) > 0
    settings = settings | {"islands.count": 2, "budget.epochs": 3}
    assert IslandSelector(2, settings=settings).fit(x, y).get_support(indices=True).tolist() == [70, 2900]


def test_shares_follow_the_quotas_and_linked_features_stay_together():
    owners, links, random = np.arange(400) % 4, np.array([[0, 1], [1, 2], [7, 8]]), np.random.default_rng(0)
    merged = reassign(owners, np.array([0.55, 0.15, 0.15, 0.15]), np.ones(4, bool), links, random)
    assert np.bincount(merged) == pytest.approx([220, 60, 60, 60], abs=2)
    assert merged[0] == merged[1] == merged[2] and merged[7] == merged[8]
    assert np.mean(merged == owners) < 0.4
    assert (reassign(owners, np.full(4, 0.25), np.zeros(4, bool), links[:0], random) == owners).all()


def test_a_rewarded_subpopulation_gets_more_features_and_members():
    space = open_space(90, 1, 3)
    message = {"best": 1.0, "penalty": 1.0, "links": np.empty((0, 2), int), "losses": np.ones(1)}
    messages = [message | {"subsets": pack([[nth]], space)} for nth in range(3)]
    notice = settle(space, space.free, {}, messages, [0.0, 0.5, 0.0], 0)
    parts = [part_of(notice, space.free, nth, 3, 6) for nth in range(3)]
    assert [(part.owned.sum(), part.members) for part in parts] == [(15, 3), (60, 12), (15, 3)]
    assert len(parts[0].elites[0]) == 3


def test_the_archive_drops_copies_and_penalises_a_shared_cell():
    space = open_space(9, 1, 3)
    subsets = pack([[0, 1], [0, 1], [2, 3], [4]], space)
    assert [subsets[at, 0] for at in archive(space, subsets, np.array([0.6, 0.6, 0.7, 1.8]), 1.0)] == [0, 4, 2]
