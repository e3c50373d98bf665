"""The cores that ranks take, and what a run says of them."""

import json
import os
import sys
from pathlib import Path

import pytest
from cluster_support import SHORT, ask, finish
from launching import ISLANDS, MPICH

from islands import load, run
from islands.parallel import cores
from islands.parallel.cores import Cores, allocated, survey
from islands.results import file
from islands.results.summary import as_json, effort_sentence

PROGRAM = [sys.executable, Path(__file__).parents[1] / "support/launched_programs.py", "account"]
EIGHT = set(range(8))


@pytest.mark.parametrize(
    ("on_node", "variables", "expected"),
    [
        ([EIGHT], {}, (8, 8, 8, False)),
        ([EIGHT], {"SLURM_CPUS_ON_NODE": "6"}, (6, 8, 8, False)),
        ([EIGHT], {"SLURM_CPUS_ON_NODE": "6", "SLURM_CPUS_PER_TASK": "3"}, (3, 8, 8, False)),
        ([EIGHT] * 3, {}, (2, 8, 8, False)),
        ([EIGHT] * 9, {}, (1, 8, 8, True)),
        ([{0}, {1}], {}, (1, 2, 8, False)),
        ([{0}, {0}, {1}], {}, (1, 2, 8, True)),
        ([{0, 1}, {0}, {1}], {}, (1, 2, 8, True)),
    ],
)
def test_the_first_rank_sees_its_node(monkeypatch, on_node, variables, expected):
    monkeypatch.setattr(os, "environ", variables)
    monkeypatch.setattr(cores, "usable_cores", lambda _: EIGHT)
    assert survey(on_node[0], on_node) == expected


@pytest.mark.parametrize(("listed", "expected"), [("", 16), ("4", 4), ("16(x2),8,1(x10)", 50)])
def test_slurm_or_else_the_launcher_says_what_is_allocated(monkeypatch, listed, expected):
    monkeypatch.setenv("SLURM_JOB_CPUS_PER_NODE", listed)
    assert allocated([Cores(1, 2, 8, False)] * 2) == expected


@pytest.mark.parametrize("is_launcher_bound", [False, True])
def test_ranks_on_one_core_are_named_only_if_others_are_idle(cluster_job, tmp_path, is_launcher_bound):
    own = os.sched_getaffinity(0)
    bound, command = ["taskset", "-c", min(own)], [*ISLANDS, "run", cluster_job, *SHORT]
    ended = finish([*bound * is_launcher_bound, *MPICH(2, *bound, *command)], cwd=tmp_path)
    assert ended.returncode == 0, ended.stderr
    assert ended.stderr.count(f"2 ranks to 1 of the {len(own)} cores") == (len(own) > 1 and not is_launcher_bound)
    assert ended.stderr.count("Ranks share cores") == (len(own) > 1 and not is_launcher_bound)


def test_workers_keep_blas_to_one_thread_and_their_time_is_counted_once():
    told = json.loads(ask("env", "-u", "OPENBLAS_NUM_THREADS", *MPICH(3, *PROGRAM)))
    assert told["blas"] == [1, 1, 1]
    assert 4 * 0.3 <= told["used"] < told["ever"]


def test_the_use_of_the_cores_adds_up_over_starts_and_is_shown(cluster_job, tmp_path):
    out, settings = tmp_path / "result.h5", {"budget.epochs": 1, "evaluate.folds": 0, "threads": 1}
    assert 0 < run(cluster_job, out=out, settings=settings, quiet=True).core_use <= 1
    file.write(out, file.read(out) | {"cpu_seconds": 3e9, "core_seconds": 4e9})
    run(cluster_job, out=out, settings=settings | {"budget.epochs": 2}, resume=True, quiet=True)
    assert file.read(out)["cpu_seconds"] > 3e9
    assert effort_sentence(load(out)).endswith("using 75% of the cores' time.")
    assert json.loads(as_json(load(out)))["core_use"] == pytest.approx(0.75)
