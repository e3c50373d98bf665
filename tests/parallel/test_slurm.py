"""Jobs on a real slurmctld with two nodes, which these tests start on the loopback interface.

Both nodes are the same two cores of this machine. Tasks are bound to cores, as at many sites.
"""

import io
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

import pytest
from cluster_support import ask, finish, require
from launching import FURTHER, ISLANDS, MPICH, differences, wait_until

from islands import load
from islands.cli import main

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
TaskPlugin=task/affinity
TaskPluginParam=cores
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
GresTypes=gpu
NodeName=n1 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[1]} Sockets=1 CoresPerSocket=2 Gres=gpu:2
NodeName=n2 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[2]} Sockets=1 CoresPerSocket=2 Gres=gpu:2
PartitionName=main Nodes=ALL Default=YES State=UP
PartitionName=other Nodes=ALL State=UP
"""
TELL_CORES = """
import json, os
os.write(1, f"cores {json.dumps([os.getppid(), list(os.sched_getaffinity(0))])}\\n".encode())
os._exit(0)
"""
# Open MPI cannot start on two nodes that are one host. tests/test_submit.py checks its binding.
HYDRAS = {"mpich": MPICH} | {
    name: launcher for name, launcher in FURTHER.items() if Path(f"{launcher.words[0]}.hydra").exists()
}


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
        (folder / "gres.conf").write_text(f"Name=gpu File={folder}/gpu[0-1]\n")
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
        wait_until(lambda: finish(["sinfo", "-h", "-p", "main", "-o", "%D %t"]).stdout.strip() == "2 idle", 60)
        yield
        ask("scancel", "--me")
        wait_until(lambda: not ask("squeue", "-h"), 60)


@pytest.fixture(autouse=True)
def in_a_folder_with_an_awkward_name(tmp_path, monkeypatch):
    (tmp_path / "it's $HOME").mkdir()
    monkeypatch.chdir(tmp_path / "it's $HOME")


@pytest.fixture
def ranks_only_tell_their_cores(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(TELL_CORES)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)


def submit(*arguments):
    with redirect_stdout(io.StringIO()) as told:
        assert main(["submit", *map(str, arguments)]) == 0
    return re.search(r"Submitted job (\d+)", told.getvalue())[1]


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
    assert start in log(job), log(job)
    ask("scancel", "--batch", "--signal=USR1", job)


def release(job):
    """SLURM holds a requeued job for two minutes. It refuses a start in the same second as the requeue."""
    wait_until(lambda: field(job, "JobState") in ("PENDING", "FAILED", "COMPLETED"))
    assert field(job, "JobState") == "PENDING", log(job)
    ask("scontrol", "update", f"jobid={job}", "StartTime=now+2")


def cores_used(job):
    """For each node, how many cores each of its ranks may use, and how many they may use together."""
    assert wait_for_the_end(job) == "0:0", log(job)
    told = [json.loads(text) for text in re.findall("^cores (.*)", log(job), re.MULTILINE)]
    nodes = [[set(cores) for parent, cores in told if parent == node] for node in dict(told)]  # one parent a node
    return [([len(cores) for cores in ranks], len(set().union(*ranks))) for ranks in nodes]


@pytest.mark.parametrize("mpi", [*HYDRAS, "srun"])
def test_ranks_have_the_cores_of_the_job(cluster_job, ranks_only_tell_their_cores, monkeypatch, mpi):
    launcher = HYDRAS[mpi].words[0] if mpi in HYDRAS else "srun"
    monkeypatch.setenv("SRUN_CPUS_PER_TASK", "1")  # as some sites' profiles do
    shapes = [["--tasks=4"], ["--tasks=2", "--cpus-per-task=2"], ["--tasks=2"]]
    jobs = [submit(cluster_job, "--nodes=2", f"--launcher={launcher}", *shape) for shape in shapes]
    full, threaded, half = map(cores_used, jobs)
    assert [(len(ranks), together) for ranks, together in full] == [(2, 2)] * 2
    assert threaded == [([2], 2)] * 2 and half == [([1], 1)] * 2


@pytest.mark.parametrize("name", ["many-nodes.sh", "gpu.sh"])
def test_plain_scripts_give_ranks_the_cores_of_the_job(ranks_only_tell_their_cores, tmp_path, monkeypatch, name):
    (tmp_path / "first.sh").write_text("unset SLURM_NTASKS")  # as in SLURM 23.02.3
    monkeypatch.setenv("BASH_ENV", str(tmp_path / "first.sh"))
    job = ask("sbatch", "--parsable", "-N2", "--ntasks-per-node=2", "-c1", SCRIPTS / name)
    assert cores_used(job) == [([2, 2], 2)] * 2


def test_options_beat_the_variables_of_sbatch(cluster_job, ranks_only_tell_their_cores, monkeypatch):
    for name, value in {"PARTITION": "main", "TIMELIMIT": "5", "ARRAY_INX": "0-3", "ACCOUNT": "lab"}.items():
        monkeypatch.setenv(f"SBATCH_{name}", value)
    job = submit(cluster_job, "--tasks=1", "--partition=other", "--time=20")
    assert [field(job, name) for name in ("Partition", "TimeLimit", "Account")] == ["other", "00:20:00", "lab"]
    assert cores_used(job) == [([1], 1)]


def test_a_job_submitted_from_another_takes_none_of_its_facts(cluster_job, monkeypatch):
    for name in ("ARRAY_JOB_ID", "CPUS_PER_TASK", "RESTART_COUNT"):
        monkeypatch.setenv(f"SLURM_{name}", "77777")
    job = submit(cluster_job, "--tasks=1", "--launcher=sh -c env")
    assert wait_for_the_end(job) == "0:0" and "SLURM_NTASKS=1" in log(job) and "=77777\n" not in log(job)


@pytest.mark.parametrize("mpi", HYDRAS)
def test_a_warned_job_requeues_and_ends_the_same(cluster_job, uninterrupted, monkeypatch, mpi):
    for name, value in HYDRAS[mpi].variables.items():
        monkeypatch.setenv(name, value)
    launcher = [f"--launcher={Path(FURTHER[mpi].words[0]).with_name('mpirun')}"] if mpi in FURTHER else []
    job = submit(cluster_job, "--nodes=2", "--tasks=2", "--time=10", "--sbatch=--comment='a b'", *launcher)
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
