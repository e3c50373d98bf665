"""The check on all rows, on one rank and under mpirun. Run as a script, this file is what the ranks do."""

import json
import sys

import numpy as np
import pandas as pd
import pytest

from islands.archipelago.loop import Voyage, sail
from islands.io.table import Table
from islands.job.constraints import constrain
from islands.job.schema import make_job
from islands.methods.coevolution.decisions import decisions_of
from islands.methods.coevolution.mapreduce import check
from islands.methods.coevolution.reducts import CORE
from islands.parallel.executor import Crew
from islands.parallel.launch import lead

ROWS, TRUE = 20_001, [1, 4, 8, 23]
SUBSETS = [[1], [1, 4, 8], TRUE, list(range(9)), list(range(23))]
JOB = {"islands.kinds": ["coevolution"], "islands.count": 3, "referee": "rough", "select.enumerate": False}


def tall_task(beta=0.0):
    """Rows come in fours that differ in the last attribute at most. It is set in five rows, and turns their class."""
    from islands.study.selection import prepare

    codes = np.random.default_rng(0).integers(4, size=(ROWS, 24))[np.arange(ROWS) // 4]
    codes[:, 23] = np.arange(ROWS) % 4001 == 7
    labels = (codes[:, TRUE[:3]].sum(axis=1) > 4) ^ codes[:, 23]
    table = Table(codes.astype(float), list(map(str, range(24))), {}, labels, ["a", "b"], 1, "class")
    job = make_job(JOB, {"coevolution.sample": 300, "coevolution.beta": beta, "budget.epochs": 5})
    return prepare(table, np.arange(ROWS), job, constrain(table, job), 0).task


def outcome(crew):
    *_, voyage = sail(task := tall_task(), Voyage(), crew)
    notice, verdicts = voyage.notices["coevolution"], [check(task, crew, np.int32(one), True) for one in SUBSETS]
    found = {"front": voyage.front, "core": notice[CORE], "refuters": notice["refuters"], "verdicts": verdicts}
    return json.dumps(found, default=np.ndarray.tolist)


@pytest.fixture(scope="module")
def alone():
    return outcome(Crew(1))


@pytest.mark.parametrize("beta", [0.0, 0.25])
def test_verdicts_agree_with_pandas(beta):
    crew = Crew()
    crew.share(task := tall_task(beta))
    table = decisions_of(task)
    frame = pd.DataFrame(table.codes[table.place].T).assign(label=table.labels)
    for subset in SUBSETS:
        verdict, shares = check(task, crew, np.int32(subset), True), frame.groupby(subset).label.transform("mean")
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
def test_ranks_change_nothing(alone, ranks):
    from cluster_support import ask  # not at the top: the ranks run without pytest's paths
    from launching import MPICH

    assert ask(*MPICH(ranks, sys.executable, __file__)) == f"{ranks} {alone}"


if __name__ == "__main__":
    lead(lambda crew: print(crew.ranks, outcome(crew)))
