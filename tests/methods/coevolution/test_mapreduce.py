"""The check on all rows, on one rank and under mpirun. Run as a script, this file is what the ranks do."""

import json
import os
import sys

import numpy as np
import pandas as pd
import pytest
from builders import (
    fold_of,
    searching,
    table_of,
)
from cluster_support import ask
from launching import MPICH

from islands.job.schema import make_job
from islands.methods.coevolution.decisions import decisions_of
from islands.methods.coevolution.mapreduce import map_reduce
from islands.methods.coevolution.reducts import CORE
from islands.parallel.launch import lead
from islands.parallel.plans import run_here
from islands.study.plan import new_study

ROWS, TRUE = 20_001, [1, 4, 8, 23]
SUBSETS = [[1], [1, 4, 8], TRUE, list(range(9)), list(range(23))]
JOB = {"islands.kinds": ["coevolution"], "islands.count": 3, "referee": "rough", "select.enumerate": False}


def tall_search(beta=0.0):
    """Rows come in fours that differ in the last attribute at most. It is set in five rows, and turns their class."""
    codes = np.random.default_rng(0).integers(4, size=(ROWS, 24))[np.arange(ROWS) // 4]
    codes[:, 23] = np.arange(ROWS) % 4001 == 7
    labels = (codes[:, TRUE[:3]].sum(axis=1) > 4) ^ codes[:, 23]
    job = make_job(JOB, {"coevolution.sample": 300, "coevolution.beta": beta, "budget.epochs": 5})
    return fold_of(new_study(table_of(codes.astype(float), labels), job)).search


def outcome(shards):
    state = yield from searching(search := tall_search())
    verdicts = yield [map_reduce(search, np.int32(subset), True, shards) for subset in SUBSETS]
    notice = state.notices["coevolution"]
    found = {"front": state.front, "core": notice[CORE], "refuters": notice["refuters"], "verdicts": verdicts}
    return json.dumps(found, default=np.ndarray.tolist)


@pytest.fixture(scope="module")
def alone():
    return run_here(outcome(1))


@pytest.mark.parametrize("beta", [0.0, 0.25])
@pytest.mark.parametrize("shards", [1, 5])
def test_verdicts_agree_with_pandas(beta, shards):
    table = decisions_of(search := tall_search(beta))
    frame = pd.DataFrame(table.codes[table.place].T).assign(label=table.labels)
    for subset in SUBSETS:
        verdict = run_here(map_reduce(search, np.int32(subset), True, shards))
        shares = frame.groupby(subset).label.transform("mean")
        outside = np.minimum(shares, 1 - shares) > beta
        assert (verdict.lost, verdict.dependency) == (outside.sum(), pytest.approx(1 - outside.mean()))
        assert (frame.iloc[verdict.refuters].groupby(subset).label.nunique() == 2).all()
        assert outside[verdict.refuters].all() and bool(len(verdict.refuters)) == outside.any()


def test_refuting_rows_lead_to_the_attribute_that_few_rows_need(alone):
    found = json.loads(alone)
    assert found["front"][-1][:3] == [TRUE, 4, 0] and found["refuters"]
    assert all(loss > 0 for _, _, loss, *_ in found["front"][:-1])
    assert found["core"] == [23]


@pytest.mark.parametrize("ranks", [2, 3])
def test_ranks_and_shards_change_nothing(alone, ranks):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert ask(*MPICH(ranks, sys.executable, __file__), env=environment) == f"{ranks} {alone}"


def on_ranks(executor):
    executor.configure(1, False, executor.ranks)
    print(executor.ranks, executor.run(outcome(executor.ranks)))


if __name__ == "__main__":
    lead(on_ranks)
