"""`islands.run` saves on a signal, and then lets the signal do what it would have done."""

import signal
import sys
from pathlib import Path

import pytest
from cluster_support import ask, finish
from launching import MPICH

from islands import load

PROGRAM = [sys.executable, Path(__file__).parents[1] / "support/launched_programs.py", "signalled"]


def test_sigterm_ends_the_program(cluster_job, tmp_path):
    out = tmp_path / "result.h5"
    assert finish([*PROGRAM, cluster_job, out, "SIGTERM", "default"]).returncode == -signal.SIGTERM
    assert load(out).status == "stopped"


@pytest.mark.parametrize(
    ("name", "handling", "ranks", "events"),
    [
        ("SIGINT", "default", 2, "interrupted"),
        ("SIGTERM", "own", 1, "handled stopped"),
        ("SIGUSR1", "default", 1, "stopped"),
    ],
)
def test_every_rank_hears_of_a_signal_to_one(cluster_job, tmp_path, name, handling, ranks, events):
    out = tmp_path / "result.h5"
    ask(*MPICH(ranks, *PROGRAM, cluster_job, out, name, handling))
    assert [Path(f"{out}.{rank}").read_text() for rank in range(ranks)] == [events] * ranks
    assert load(out).status == "stopped"
