import subprocess
import sys
import tracemalloc
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from builders import (
    fold_of,
    search_of,
    searching,
    study_of,
)
from tables import planted

from islands import load, run
from islands.errors import InputError
from islands.methods.swarm import flight, island
from islands.methods.swarm.search import archive_of
from islands.parallel.plans import run_here
from islands.search.subsets import pack, unpack

PAPER = Path(__file__).parents[3] / "jobs" / "kp-mobpso.yaml"
SWARM = {"islands.kinds": "swarm", "islands.count": 1, "referee": "graph", "select.enumerate": False}


def searched(frame, settings):
    search = search_of(frame, SWARM, settings)
    return search, run_here(searching(search))


def markers(search, state):
    found = island.findings(search, [own for own in state.states if own], state.front)
    return set(map(unpack, found["markers"]["features"]))


def genes(classes=2):
    """Sixteen genes of rising relevance, which share three factors."""
    random, labels = np.random.default_rng(classes), np.arange(60) % classes
    values = random.standard_normal((60, 16)) + random.standard_normal((60, 3)) @ random.standard_normal((3, 16))
    values += (labels[:, None] == np.arange(16) % classes) * np.linspace(0, 3, 16)
    return pd.DataFrame(values).add_prefix("g").assign(label=labels)


def enumerated_front(search):
    front = set()
    for size in range(search.space.least, search.space.most + 1):
        subsets = pack(combinations(range(16), size), search.space)
        scores, highest = island.referee(search).scores_anywhere(subsets), -1
        for at in np.lexsort((-scores[:, 1], -scores[:, 0])):
            if scores[at, 1] > highest:
                front.add(unpack(subsets[at]))
                highest = scores[at, 1]
    return front


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("transfer", ["v", "s"])
@pytest.mark.parametrize(("variant", "iterations", "epochs"), [("plain", 120, 1), ("kernel-p", 40, 10)])
def test_on_sixteen_genes_the_front_is_that_of_enumeration(classes, transfer, variant, iterations, epochs):
    swarm = {"variant": variant, "transfer": transfer, "iterations": iterations}
    for size in (5, 8, 10):
        budget = {"epochs": epochs, "patience": None}
        search, state = searched(genes(classes), {"swarm": swarm, "select.size": size, "budget": budget})
        assert markers(search, state) == enumerated_front(search)


@pytest.mark.parametrize("enumerates", [False, True])
def test_the_markers_have_the_front_of_every_size(enumerates):
    budget = {"epochs": 10, "patience": None}
    settings = {"select.enumerate": enumerates, "swarm.archive": 2000, "swarm.iterations": 60, "budget": budget}
    search, state = searched(genes(3), settings | {"islands.count": 2})
    assert markers(search, state) == enumerated_front(search)


def test_ten_markers_are_found_among_100_000_features_in_little_memory():
    random, labels = np.random.default_rng(0), np.arange(100) % 2
    values = random.standard_normal((100, 100_000), np.float32)
    wanted = np.sort(random.choice(100_000, 10, replace=False))
    values[:, wanted] += 2.5 * labels[:, None] * random.choice([-1, 1], 10)  # at 2, a lucky column lowers the loss
    search = fold_of(study_of(values, labels, SWARM, {"select.size": 10, "budget.epochs": 5})).search
    run_here(searching(search))  # the kernels are loaded before memory is traced
    tracemalloc.start()
    state = run_here(searching(search))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(search.space.free) == 100_000
    assert state.front[-1].subset == tuple(wanted)
    assert peak < 10e6


def test_markers_do_not_repeat_each_other():
    frame = planted(300, 400, informative=4, shift=1.6)
    frame["f0"] += 0.4 * (frame["label"] == "case")
    for copy in range(4, 12):
        frame[f"f{copy}"] = frame["f0"] + 0.05 * frame[f"f{copy}"]
    search, state = searched(frame, {"select.size": 4, "budget.patience": None})
    copies = {0, *range(4, 12)}
    assert set(search.prepared["swarm"]["ranked"][:4]) <= copies
    assert set(state.front[-1].subset) - copies == {1, 2, 3}


def test_the_rules_run_in_the_papers_order_and_flip_a_stalled_swarm(monkeypatch):
    calls, order = [], ["position", "subgraph", "costs", "compare", "velocity"]
    for name, rule in [(name, getattr(flight.Flight, name)) for name in order]:

        def spy(self, flock, name=name, rule=rule):
            calls.append((name, len(flock.bits), int(flock.bits.sum())))
            rule(self, flock)

        monkeypatch.setattr(flight.Flight, name, spy)
    swarm = {"variant": "kernel-p", "particles": 25, "iterations": 5}
    _, state = searched(genes(), {"swarm": swarm, "select.size": 16, "budget.epochs": 1})  # nothing can improve
    expected = order * 4 + order[1:-1]  # the first score stands for three more iterations
    assert [call[:2] for call in calls] == [(name, count) for name in expected for count in (6, 6, 6, 7)]
    assert [call[2] for call in calls[-12:-8]] == [0] * 4  # every bit was set, and is flipped
    assert state.history[0].restarts == 1


@pytest.mark.parametrize("settings", [{}, {"referee": "elm", "islands.kinds": ["elm", "swarm"], "islands.count": 2}])
def test_the_cut_holds_for_every_island(settings):
    frame = planted(features=60, informative=30)
    search, state = searched(frame, {"swarm.cut": 6, "budget.epochs": 3} | settings)
    by_class = frame.groupby("label")
    ratios = (by_class.mean().diff().iloc[1] / by_class.std().sum()).to_numpy()
    kept = set(np.argsort(ratios)[[0, 1, 2, -3, -2, -1]])
    assert set(search.space.free) == kept
    assert all(set(point.subset) <= kept for point in state.front)


def test_a_cut_below_the_size_is_refused():
    with pytest.raises(InputError, match=r"swarm\.cut leaves only 3"):
        searched(planted(), {"swarm.cut": 3, "select.size": 5})


def test_swarms_trade_with_other_kinds_and_keep_to_the_constraints():
    frame = planted(features=400, informative=8).assign(f9=lambda rows: np.where(rows["f9"] > 0, "high", "low"))
    mix = {"islands.kinds": ["elm", "swarm"], "islands.count": 4, "referee": "elm", "budget.epochs": 4}
    select = {"include": ["f9"], "exclude": ["f0"], "max_size": 6}
    _, state = searched(frame, mix | {"select": select, "swarm.pool": 20, "budget.effort": 0.05})
    assert {move.destination % 2 for move in state.migrations if move.admitted} == {0, 1}
    for own in state.states[1::2]:
        subsets = archive_of(own).members()[0]
        assert (subsets == 9).any(axis=1).all()
        assert not (subsets == 0).any()


def test_a_budget_holds(tmp_path):
    prices = pd.DataFrame({"feature": [f"f{at}" for at in range(30)], "cost": np.arange(30, 0, -1)})
    prices.to_csv(tmp_path / "costs.csv", index=False)
    search, state = searched(planted(), {"data.costs": tmp_path / "costs.csv", "select.max_cost": 60, "swarm.pool": 4})
    assert max(prices["cost"][list(subset)].sum() for subset in markers(search, state)) <= 60


def test_the_papers_job_is_the_same_on_ranks_and_after_a_resume(tmp_path):
    keys = {"islands.count": 2, "swarm.transfer": "both", "swarm.iterations": 10, "evaluate.folds": 2, "threads": 2}
    run(PAPER, settings=keys, out=tmp_path / "resumed.h5", quiet=True)
    keys["budget.epochs"] = 3
    resumed = run(PAPER, settings=keys, out=tmp_path / "resumed.h5", resume=True, quiet=True)
    command = ["mpirun", "-n", "2", sys.executable, "-m", "islands", "run", PAPER, "--out", tmp_path / "ranks.h5"]
    subprocess.run([*command, *(f"--set={key}={value}" for key, value in keys.items())], check=True, timeout=300)
    ranks = load(tmp_path / "ranks.h5")
    found = ranks.findings["markers"]
    assert list(found) == ["size", "relevance", "dissimilarity", "features"]
    assert set(found["size"]) == {10}
    assert ranks.selected in found["features"].tolist()
    assert found.equals(resumed.findings["markers"])
    assert ranks.predictions.equals(resumed.predictions)
    assert min(ranks.holdout[name] for name in ("accuracy", "sensitivity", "specificity", "f1", "auc")) > 0.85
