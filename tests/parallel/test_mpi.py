"""Real launches: under MPICH, under Open MPI, and across two hosts over TCP."""

import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from cluster_support import finish, require
from launching import ISLANDS, LAUNCHERS, MPICH, OPEN_MPI, TWO_HOSTS, Launcher, differences, wait_until

from islands import load, run
from islands.parallel.executor import Executor
from islands.parallel.launcher import rank_and_size

PROGRAMS = [sys.executable, Path(__file__).parents[1] / "support/rank_programs.py"]


@pytest.fixture(params=LAUNCHERS)
def launcher(request):
    require(LAUNCHERS[request.param].words[0])
    return LAUNCHERS[request.param]


def notes_of(out, rank):
    return json.loads(Path(f"{out}.{rank}.json").read_text())


def test_messages_arrive_and_an_exception_on_one_rank_ends_all(launcher):
    ended = finish(launcher(4, *PROGRAMS, "messages"))
    assert json.loads(ended.stdout.splitlines()[0]) == {
        "sums": [[1_200_000] * 2, [1_200_000] * 2, [2_000_000] * 2, 500_000],
        "hosts": {"near": [0, 1, 0, 1], "far": [2, 3, 2, 3]},
        "seen": [-1, 0, -1, 0] if launcher == TWO_HOSTS else [-1] * 4,
    }
    assert ended.returncode != 0
    assert "rank 3 failed" in ended.stderr and "ZeroDivisionError" in ended.stderr
    wait_until(lambda: not list(Path("/dev/shm").glob("islands-*")), 30)  # another test's job may just be starting


def test_a_warned_run_exits_with_3_and_ends_the_same_on_other_ranks(launcher, cluster_job, uninterrupted, tmp_path):
    out = tmp_path / "result.h5"
    command = launcher(2, *ISLANDS, "run", cluster_job, "--out", out, "--set", "budget.time=1h")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert any("Starting 10 islands on 2 ranks" in line for line in process.stderr)
        process.send_signal(signal.SIGUSR1)
        summary, log = process.communicate(timeout=600)
    assert process.returncode == 3, log
    assert summary.count("UNFINISHED") == 1 and "--resume" in summary and load(out).status == "stopped"

    ended = finish(launcher(3, *PROGRAMS, "study", cluster_job, out))
    assert ended.returncode == 0, ended.stderr
    assert differences(out, uninterrupted) == []
    assert load(out).starts["ranks"].tolist() == [2, 3]
    assert "Compiling" not in ended.stderr
    for worker in (1, 2):
        assert notes_of(out, worker)["imported"] == notes_of(out, worker)["compiled"] == []


@pytest.mark.parametrize("ranks", [4, 16])
def test_each_rank_hosts_one_island_of_a_search_and_the_result_is_that_of_one_thread(ranks, cluster_job, tmp_path):
    """Sixteen ranks are four archipelagos here, of which the last has no run to do."""
    alone = run(cluster_job, settings={"islands.count": 4, "threads": 1}, out=tmp_path / "alone.h5", quiet=True)
    ended = finish(
        MPICH(ranks, *PROGRAMS, "study", cluster_job, out := tmp_path / "result.h5", "--set=islands.count=4")
    )
    assert ended.returncode == 0, ended.stderr
    assert differences(out, alone.path) == []
    # The searches of the inner splits are numbered by a hash, and the runs' own from 0.
    notes = [notes_of(out, rank)["hosted"] for rank in range(ranks)]
    hosted = [[fold for seed, fold, _ in islands if seed == 0 and fold < 3] for islands in notes]
    assert hosted == ([[0, 1, 2]] * 4 if ranks == 4 else [[0]] * 4 + [[1]] * 4 + [[2]] * 4 + [[]] * 4)
    assert ("4 ranks will be idle" in ended.stderr) == (ranks == 16)


def test_several_archipelagos_on_two_hosts_stop_and_go_on(cluster_job, tmp_path):
    alone = run(cluster_job, settings={"islands.count": 2, "threads": 1}, out=tmp_path / "alone.h5", quiet=True)
    command = [*ISLANDS, "run", cluster_job, "--out", tmp_path / "result.h5", "--resume", "--set=islands.count=2"]
    assert finish(TWO_HOSTS(4, *command, "--set=budget.time=1e-9")).returncode == 3
    assert finish(TWO_HOSTS(5, *command)).returncode == 0
    assert differences(tmp_path / "result.h5", alone.path) == []


def test_bad_input_that_a_task_finds_is_told_once(cluster_job, tmp_path):
    keys = ["--set=select.enumerate=true", "--set=islands.count=2", f"--out={tmp_path / 'result.h5'}"]
    ended = finish(MPICH(4, *ISLANDS, "run", cluster_job, *keys))
    assert ended.returncode == 2 and ended.stderr.count("select.enumerate is on") == 1
    assert "Traceback" not in ended.stderr and not list(tmp_path.iterdir())


def test_bad_input_is_told_once(launcher):
    ended = finish(launcher(3, *ISLANDS, "run", "table.csv", "--set", "select.sise=3"))
    assert ended.returncode == 2
    assert ended.stderr.count("Did you mean 'select.size'?") == 1 and "Traceback" not in ended.stderr


@pytest.mark.parametrize(
    ("library", "advice"),
    [("libmpi.so.40", "the launcher does not match the MPI library (Open MPI"), ("absent.so", "no MPI library")],
)
def test_the_wrong_library_gets_advice(library, advice):
    require(*OPEN_MPI.words[:1] * (library == "libmpi.so.40"))
    ended = finish(Launcher(MPICH.words, OPEN_MPI.variables | {"MPI4PY_LIBMPI": library})(2, *ISLANDS))
    assert ended.returncode == 2 and ended.stderr.count(advice) == 1 and not ended.stdout


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"SLURM_NTASKS": "16", "SLURM_PROCID": "0"}, (0, 1)),
        ({"SLURM_STEP_NUM_TASKS": "16", "SLURM_PROCID": "3"}, (3, 16)),
        ({"SLURM_STEP_NUM_TASKS": "16", "SLURM_PROCID": "3", "ISLANDS_ALONE": "1"}, (0, 1)),
        ({"SLURM_STEP_NUM_TASKS": "2", "SLURM_PROCID": "1", "PMI_SIZE": "1", "PMI_RANK": "0"}, (0, 1)),
        ({"PMI_SIZE": "2", "PMI_RANK": "1", "OMPI_COMM_WORLD_SIZE": "8", "OMPI_COMM_WORLD_RANK": "5"}, (5, 8)),
    ],
)
def test_the_innermost_launcher_counts(monkeypatch, variables, expected):
    monkeypatch.setattr(os, "environ", variables)
    assert rank_and_size() == expected


def test_a_command_typed_in_an_srun_shell_runs_alone():
    variables = os.environ | {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PTY_PORT": "1", "SLURM_TASK_PID": "1"}
    command = [sys.executable, "-c", "from islands.parallel.launcher import *; print(rank_and_size())"]
    keyboard, terminal = pty.openpty()
    with open(keyboard), open(terminal) as typed:
        assert finish(command, env=variables, stdin=typed).stdout == "(0, 1)\n"
    assert finish(command, env=variables, input="").stdout == "(0, 4)\n"


def test_threads_keep_to_the_cores_that_slurm_gave(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "6")
    for wish, threads in (("auto", 6), (9, 9)):
        with Executor() as executor:
            executor.configure(wish, False, 16)
            assert executor.threads == [threads]
