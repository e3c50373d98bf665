"""Launches that give no count of ranks, and sites' own settings of MPI."""

import os

import pytest
from cluster_support import SHORT, finish, require
from launching import ISLANDS, MPICH, OPEN_MPI, Launcher

from islands.parallel.launcher import fewest_ranks, rank_and_size

BY_PORT = Launcher([*MPICH.words, "-pmi-port", "-localhost", "127.0.0.1"], {})


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"PALS_RANKID": "0", "PALS_LOCAL_SIZE": "4"}, (0, None, 4)),
        ({"ALPS_APP_PE": "5"}, (5, None, 6)),
        ({"PMIX_RANK": "0"}, (0, None, 1)),
        ({"PMI_ID": "2", "SLURM_STEP_NUM_TASKS": "1", "SLURM_PROCID": "0"}, (2, None, 3)),
        ({"PMIX_RANK": "0", "SLURM_STEP_NUM_TASKS": "1", "SLURM_PROCID": "0"}, (0, 1, 1)),
        ({"PALS_RANKID": "3", "ISLANDS_ALONE": "1"}, (0, 1, 1)),
    ],
)
def test_a_rank_without_a_count_is_a_launch(monkeypatch, variables, expected):
    monkeypatch.setattr(os, "environ", variables)
    assert (*rank_and_size(), fewest_ranks()) == expected


@pytest.mark.parametrize(
    ("launcher", "ranks", "hosts"),
    [
        (BY_PORT, 2, "on 2 ranks"),
        (BY_PORT, 1, "on 1 thread"),
        (Launcher(OPEN_MPI.words, OPEN_MPI.variables | {"OMPI_MCA_osc": "rdma"}), 2, "on 2 ranks"),
    ],
    ids=["port", "port, one rank", "no shared windows"],
)
def test_there_is_one_master(cluster_job, tmp_path, launcher, ranks, hosts):
    require(launcher.words[0])
    ended = finish(launcher(ranks, *ISLANDS, "run", cluster_job, *SHORT, "--set=threads=1"), cwd=tmp_path)
    assert ended.returncode == 0 and hosts in ended.stderr, ended.stderr
    assert os.listdir(tmp_path / "results") == ["small-1.h5"]
