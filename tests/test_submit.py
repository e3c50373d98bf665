"""`islands submit`, as far as it goes without SLURM."""

import os
import shutil
from pathlib import Path

import pytest
from cluster_support import ask, finish, require
from launching import FURTHER, LAUNCHERS

from islands.cli import main
from islands.job.schema import make_job


@pytest.fixture
def submit(cluster_job, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for suffix in (".yaml", ".csv"):
        shutil.copy(cluster_job.with_suffix(suffix), tmp_path)
    return lambda *arguments: (main(["submit", *arguments]), *capsys.readouterr())


def test_the_script_has_the_options_and_nothing_is_written(submit):
    options = ["--nodes=4", "--time=1-02:00:00", "--partition=short", "--account=lab", "--sbatch=--mem 8G"]
    status, script, _ = submit("small.yaml", "--print", *options)
    directives = {line.removeprefix("#SBATCH ") for line in script.splitlines() if line.startswith("#SBATCH")}
    assert status == 0 and script.startswith("#!/bin/bash\n")
    assert directives >= {*options[:4], "--mem 8G", "--ntasks=64", "--signal=B:USR1@120", "--requeue"}
    assert not Path("results").exists()


def test_a_count_for_each_node_replaces_the_default_count(submit):
    arguments = ["small.yaml", "--print", "--nodes=4", "--sbatch=--ntasks-per-node=32"]
    assert "--ntasks=" not in submit(*arguments)[1]
    assert "--ntasks=100\n" in submit(*arguments, "--tasks=100")[1]
    script = submit(*arguments, "--launcher=printf '%s|'")[1]  # SLURM 23.02.3 then sets no SLURM_NTASKS
    assert ask("env", "SLURM_JOB_NUM_NODES=4", "SLURM_NTASKS_PER_NODE=32", "bash", "-c", script).startswith("-n|128|")


def test_options_that_only_begin_like_reserved_ones_pass(submit):
    assert (
        "#SBATCH --time-min=5 --nodelist=n1\n"
        in submit("small.yaml", "--print", "--sbatch=--time-min=5 --nodelist=n1")[1]
    )


def test_a_queued_job_is_safe_from_edits_and_later_submissions(submit, tmp_path, monkeypatch):
    Path("sbatch").write_text("#!/bin/sh\ncat > queued.sh\necho 7\n")
    Path("sbatch").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    options = ["small.yaml", "--out=runs/small.h5", "--launcher=printf '%s|'"]
    assert "Submitted job 7" in submit(*options, "--set=select.size=2", "--target=class")[1]
    script, wanted = Path("queued.sh").read_text(), make_job("small.yaml", {"select.size": 2, "data.target": "class"})
    assert submit(*options, "--set=select.size=3")[0] == 0
    Path("small.yaml").write_text("broken: [")
    copy, *rest = ask("env", "SLURM_NTASKS=1", "bash", "-c", script).split("|")[6:-1]
    assert Path(copy).parent == Path("runs") and make_job(copy) == wanted
    assert rest == ["--out=runs/small.h5", "--resume", "--requeue", "10"]


@pytest.mark.parametrize("mpi", ["open-mpi", *FURTHER])
def test_mpi_leaves_a_rank_its_cores(submit, mpi):
    program, variables = LAUNCHERS[mpi].words[0], LAUNCHERS[mpi].variables
    require(program)
    _, script, _ = submit("small.yaml", "--print", "--tasks=1", f"--launcher={program} -n 1 sh -c 'env -i nproc'")
    variables = os.environ | variables | {"SLURM_NTASKS": "1"}
    assert int(ask("bash", "-c", script, env=variables)) == len(os.sched_getaffinity(0))


def test_the_mpirun_of_intel_gives_way_to_its_mpiexec(submit, tmp_path):
    (tmp_path / "mpirun").touch(0o755)
    arguments = ["small.yaml", "--print", f"--launcher={tmp_path}/mpirun -v"]
    assert f"exec {tmp_path}/mpirun -v " in submit(*arguments)[1]
    (tmp_path / "impi_info").touch()
    assert f"exec {tmp_path}/mpiexec -v " in submit(*arguments)[1]


def test_an_array_passes_any_text_unharmed(submit):
    odd = "-it's $(touch oops) `touch oops`\n{x}"
    source = shutil.copy("small.yaml", "it's $(touch oops).yaml")
    arguments = ["small.yaml", source, "--seeds=3-4", f"--out={odd}", "--set=select.size=2", "--launcher=printf '%s|'"]
    _, script, _ = submit(*arguments, "--print")
    assert "#SBATCH --array=0-3\n" in script
    words = finish(["env", "SLURM_ARRAY_TASK_ID=2", "SLURM_NTASKS=5", "bash", "-c", script]).stdout.split("|")
    out = f"--out={odd}/{Path(source).stem}-seed3.h5"
    assert words[5:-1] == ["run", source, "--set=select.size=2", "--seed=3", out, "--resume", "--requeue", "10"]
    assert words[:2] == ["-n", "5"] and not Path("oops").exists()


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--target=nothing"], "nothing"),
        (["--set=data.path=absent.csv"], "absent.csv"),
        (["--set=select.include=x99"], "x99"),
        (["--set=budget.epoch=3"], "budget.epochs"),
        (["--time=soon"], "--time"),
        (["--time=2", "--warning=120"], "--warning"),
        (["--seeds=5-2"], "--seeds"),
        (["--seeds=1,2", "--out=one.h5"], "a folder"),
        (["--partition=a\ntouch oops"], "no sbatch option"),
        (["--sbatch=mem"], "no sbatch option"),
        (["--sbatch=--nodes=4"], "Use --nodes."),
        (["--sbatch=--mem=8G -N4"], "Use --nodes."),
        (["--sbatch=--ntasks 4"], "Use --tasks."),
        (["--sbatch=--time=2"], "Use --time."),
        (["--sbatch=-t 2"], "Use --time."),
        (["--sbatch=--array=0-9"], "Use --seeds."),
        (["--sbatch=--signal=TERM@5"], "Use --warning."),
        (["--nodes=4", "--tasks=2"], "--tasks"),
        (["--resume"], "--out"),
        (["small.yaml"], "Two jobs"),
    ],
)
def test_faults_are_found_before_queueing(submit, arguments, named):
    status, script, message = submit("small.yaml", *arguments, "--print")
    assert (status, script) == (2, "") and named in message


@pytest.mark.parametrize("name", ["old.h5", "old"])
def test_an_existing_result_needs_resume_and_the_same_job(submit, uninterrupted, name):
    arguments = ["small.yaml", "--print", "--out", shutil.copy(uninterrupted, name)]
    assert "exists already" in submit(*arguments)[2]
    assert "seed was 0" in submit(*arguments, "--resume", "--seed=1")[2]
    assert submit(*arguments, "--resume", "--nodes=8", "--set=budget.epochs=9")[0] == 0


def test_a_machine_without_slurm_is_named(submit, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "There is no sbatch here" in submit("small.yaml")[2]
