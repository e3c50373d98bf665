"""Jobs on a real slurmctld with two nodes, which these tests start on the loopback interface."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from cluster_support import ask, finish, require
from launching import ISLANDS, differences, wait_until

from islands import load

SCRIPTS = Path(__file__).parents[2] / "slurm"
CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
GresTypes=gpu
NodeName=n1 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[1]} CPUs=16 Gres=gpu:2
NodeName=n2 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[2]} CPUs=16
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@pytest.fixture(scope="module", autouse=True)
def cluster():
    require("slurmctld", "slurmd", "sbatch", "munged", "mungekey")
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)  # munged insists
        facts = {"host": socket.gethostname().split(".")[0], "user": ask("id", "-un"), "ports": free_ports(3)}
        (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder, **facts))
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (folder / "gres.conf").write_text(f"NodeName=n1 Name=gpu File={folder}/gpu[0-1]\n")
        for name in ("gpu0", "gpu1"):
            (folder / name).touch()
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

        def start(*command):
            stack.callback(stack.enter_context(subprocess.Popen(command)).terminate)

        ask("mungekey", "--create", f"--keyfile={folder}/munge.key")
        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
        start("munged", "--foreground", f"--socket={folder}/munge.sock", *files)
        wait_until((folder / "munge.sock").exists, 20)
        start("slurmctld", "-D", "-c")
        for node in ("n1", "n2"):
            (folder / node).mkdir()
            start("slurmd", "-D", "-N", node)
        wait_until(lambda: finish(["sinfo", "-h", "-o", "%D %t"]).stdout.strip() == "2 idle", 60)
        yield
        ask("scancel", "--partition=main")
        wait_until(lambda: not ask("squeue", "-h"), 60)


@pytest.fixture(autouse=True)
def in_a_folder_with_an_awkward_name(tmp_path, monkeypatch):
    (tmp_path / "it's $HOME").mkdir()
    monkeypatch.chdir(tmp_path / "it's $HOME")


def submit(*arguments):
    return re.search(r"Submitted job (\d+)", ask(*ISLANDS, "submit", *arguments))[1]


def field(job, name):
    return re.search(rf"\b{name}=(\S+)", ask("scontrol", "show", "job", job))[1]


def log(job):
    return "".join(path.read_text() for path in Path().glob(f"slurm-{job}.out"))


def wait_for_the_end(job):
    wait_until(lambda: not ask("squeue", "-h", "-j", job.partition("_")[0]))
    return field(job, "ExitCode")


def warn(job, start):
    """As SLURM does for --signal=B:USR1, once the run is under way."""
    wait_until(lambda: start in log(job) or field(job, "JobState") == "FAILED")
    ask("scancel", "--batch", "--signal=USR1", job)


def release(job):
    """SLURM holds a requeued job for two minutes. It refuses a start in the same second as the requeue."""
    wait_until(lambda: field(job, "JobState") in ("PENDING", "FAILED", "COMPLETED"))
    assert field(job, "JobState") == "PENDING", log(job)
    ask("scontrol", "update", f"jobid={job}", "StartTime=now+2")


def test_a_warned_job_requeues_and_ends_the_same(cluster_job, uninterrupted):
    job = submit(cluster_job, "--nodes=2", "--tasks=2", "--time=10", "--partition=main", "--sbatch=--comment='a b'")
    warn(job, "Starting")
    release(job)
    assert wait_for_the_end(job) == "0:0", log(job)
    assert (field(job, "Restarts"), field(job, "NodeList")) == ("1", "n[1-2]")
    assert "Comment=a b" in ask("scontrol", "show", "job", job)
    assert "UNFINISHED" in log(job) and "Resuming 10 islands on 2 ranks of 1 thread" in log(job)
    assert differences(Path("results/small-1/small.h5"), uninterrupted) == []


def test_a_job_without_requeues_left_ends_with_3_through_srun(cluster_job):
    options = ["--nodes=2", "--sbatch=--ntasks-per-node=1", "--launcher=srun --mpi=pmi2", "--requeues=0", "--out=a.h5"]
    job = submit(cluster_job, *options)
    warn(job, "Starting")
    assert wait_for_the_end(job) == "3:0", log(job)
    assert "Not requeued" in log(job) and "on 2 ranks" in log(job) and load("a.h5").status == "stopped"


def test_an_array_over_seeds_finishes_and_requeues_one_task_alone(cluster_job, uninterrupted):
    job = submit(cluster_job, "--tasks=1", "--seeds=1,0", "--out=seeds")
    warn(f"{job}_1", "Starting")  # the last task has the array's own number
    release(f"{job}_1")
    assert [wait_for_the_end(f"{job}_{task}") for task in (0, 1)] == ["0:0", "0:0"]
    assert [field(f"{job}_{task}", "Restarts") for task in (0, 1)] == ["0", "1"]
    assert load("seeds/small-seed1.h5").job["seed"] == 1
    assert differences(Path("seeds/small-seed0.h5"), uninterrupted) == []


def test_the_plain_scripts_run(cluster_job, uninterrupted):
    shutil.copytree(SCRIPTS, "slurm")
    smaller = {"one-node.sh": ["-c2"], "many-nodes.sh": ["--ntasks-per-node=1"], "array.sh": ["--array=0", "-c1"]}
    assert sorted([*smaller, "gpu.sh"]) == sorted(os.listdir("slurm"))
    jobs = [ask("sbatch", "--parsable", *options, f"slurm/{name}", cluster_job) for name, options in smaller.items()]
    assert [wait_for_the_end(job) for job in jobs] == ["0:0"] * 3
    assert [differences(path, uninterrupted) for path in Path("results").rglob("*.h5")] == [[]] * 3


def test_the_gpu_script_runs_on_the_gpus_that_slurm_gives(cluster_job, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1] / "support/stand_in"), prepend=os.pathsep)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")  # so that the run fails unless SLURM names some
    short = ["--set=budget.epochs=1", "--set=evaluate.folds=0"]
    job = ask("sbatch", "--parsable", "-c1", SCRIPTS / "gpu.sh", cluster_job, *short)
    assert wait_for_the_end(job) == "0:0"
    assert load(f"results/job-{job}.h5").job["device"] == "gpu"


def test_bare_srun_gets_advice():
    ended = finish(["srun", "--mpi=none", "-n", "2", *ISLANDS])
    assert ended.returncode == 2 and ended.stderr.count("srun --mpi=pmi2") == 1
