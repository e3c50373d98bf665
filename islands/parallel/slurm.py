"""SLURM: writing a batch script, handing it to sbatch, and putting a job back in the queue."""

import itertools
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from islands.errors import InputError

# The sbatch options on which the script depends, by the option of `islands submit` that sets each.
_RESERVED = {
    "--nodes": r"--nodes(=|$)|-N",
    "--tasks": r"--ntasks(=|$)|-n",
    "--time": r"--time(=|$)|-t",
    "--seeds": r"--array(=|$)|-a",
    "--warning": r"--signal(=|$)",
}
# sbatch would pass these on to the new job, though they describe another: the one in which it is called, or an array.
_FOREIGN = re.compile(r"SLURM_(ARRAY_|CPU_BIND|CPUS_PER_TASK|NTASKS|PTY_|RESTART_COUNT|STEP_)|SBATCH_ARRAY_INX")
_SCRIPT = """\
#!/bin/bash
{directives}

cd {folder} || exit
{choice}

{binding}
# Some versions of SLURM count the tasks only if --ntasks was given.
ranks=${{SLURM_NTASKS:-$((SLURM_JOB_NUM_NODES * SLURM_NTASKS_PER_NODE))}}
# With exec, SLURM's warning reaches the ranks. The run then saves, and requeues the job.
exec {launcher} -n "$ranks" {python} -m islands run "$@" --resume --requeue {requeues}
"""
_SRUN_BINDING = """\
# Since SLURM 22.05, srun does not inherit --cpus-per-task.
export SRUN_CPUS_PER_TASK=${SLURM_CPUS_PER_TASK:-1}"""
_MPIEXEC_BINDING = """\
# mpiexec has srun start one task on each node, and the ranks there get only the cores of that task.
unset SRUN_CPUS_PER_TASK SLURM_EXACT
export SLURM_CPU_BIND=none
# Open MPI 4 and 5 would bind a rank, with all its threads, to one core.
export OMPI_MCA_hwloc_base_binding_policy=${OMPI_MCA_hwloc_base_binding_policy:-none}
export PRTE_MCA_hwloc_default_binding_policy=${PRTE_MCA_hwloc_default_binding_policy:-none}"""


@dataclass(frozen=True)
class Request:
    """What is asked of SLURM, by the names of the options of `islands submit`."""

    nodes: int | None
    tasks: int | None
    cpus_per_task: int | None
    time: str | None
    partition: str | None
    account: str | None
    sbatch: list[str]
    launcher: str | None
    requeues: int
    warning: int | None

    @property
    def ranks(self) -> int:
        return self.tasks or 16 * (self.nodes or 1)


def _words(text: str, option: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"{option} cannot be {text!r}: {error}. Quote it as for a shell.") from None


def _limit(text: str) -> int:
    """In seconds, as sbatch reads it: M, M:S, H:M:S, D-H, D-H:M or D-H:M:S."""
    if not re.fullmatch(r"(\d+-)?\d+(:\d+){0,2}", text):
        raise InputError(f"--time cannot be {text!r}. Give minutes, H:MM:SS or D-H:MM:SS, such as 2:00:00.")
    parts = re.split("[-:]", text)
    units = (86400, 3600, 60, 1)[0 if "-" in text else 1 if len(parts) == 3 else 2 :]
    return sum(int(part) * unit for part, unit in zip(parts, units, strict=False))


def _directives(request: Request, name: str, runs: int) -> list[list[str]]:
    limit = _limit(request.time or "0") or math.inf
    warning = request.warning or max(1, int(min(120, limit / 4)))
    if warning >= limit:
        raise InputError(f"--warning {warning} would stop the job as soon as it starts. Make it less than --time.")
    if request.ranks < (request.nodes or 1):
        raise InputError(f"{request.ranks} tasks cannot fill {request.nodes} nodes. --tasks counts the ranks in all.")
    further = [_words(option, "--sbatch") for option in request.sbatch]
    for word, (option, pattern) in itertools.product(itertools.chain(*further), _RESERVED.items()):
        if re.match(pattern, word):
            raise InputError(f"--sbatch cannot take {word!r}, since islands submit sets that itself. Use {option}.")
    is_counted = any(word.startswith("--ntasks-per-node") for words in further for word in words)
    named = {
        "job-name": name,
        "nodes": request.nodes,
        "ntasks": request.tasks if is_counted else request.ranks,  # the default would override that count
        "cpus-per-task": request.cpus_per_task,
        "time": request.time,
        "partition": request.partition,
        "account": request.account,
        "array": f"0-{runs - 1}" if runs > 1 else None,
        "signal": f"B:USR1@{warning}",
        "open-mode": "append",
    }
    lines = [[f"--{option}={value}"] for option, value in named.items() if value is not None]
    lines += [["--requeue"], *further]
    for words in lines:
        if not words or not words[0].startswith("-") or not "".join(words).isprintable():
            raise InputError(f"{' '.join(words)!r} is no sbatch option. Give one on one line, as in --sbatch=--mem=8G.")
    return lines


def _launcher(request: Request) -> list[str]:
    if not request.launcher:
        # mpi4py prefers the MPI library in its own environment, so that library's launcher comes first.
        folders = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
        return [_passing_signals(shutil.which("mpirun", path=folders) or "srun")]
    return list(map(_passing_signals, _words(request.launcher, "--launcher")))


def _passing_signals(program: str) -> str:
    """Intel's mpirun is a shell script that the time-limit warning would kill. It calls mpiexec."""
    found = shutil.which(program) if Path(program).name == "mpirun" else None
    is_intel = found and Path(found).resolve().with_name("impi_info").exists()
    return str(Path(found).resolve().with_name("mpiexec")) if found and is_intel else program


def script(request: Request, name: str, runs: list[list[str]]) -> str:
    """Each of `runs` is the arguments of one `islands run`. Several make an array."""
    choices = [shlex.join(["set", "--", *arguments]) for arguments in runs]
    cases = [f"  {index}) {choice} ;;" for index, choice in enumerate(choices)]
    launcher = _launcher(request)
    return _SCRIPT.format(
        directives="\n".join(f"#SBATCH {shlex.join(words)}" for words in _directives(request, name, len(runs))),
        folder=shlex.quote(str(Path.cwd())),
        choice=choices[0] if len(runs) == 1 else "\n".join(["case $SLURM_ARRAY_TASK_ID in", *cases, "esac"]),
        binding=_SRUN_BINDING if any(Path(word).name == "srun" for word in launcher) else _MPIEXEC_BINDING,
        launcher=shlex.join(launcher),
        python=shlex.quote(sys.executable),
        requeues=request.requeues,
    )


def queue(request: Request, name: str, runs: list[list[str]]) -> str:
    """Submit the script, and give the job's number."""
    # Variables such as SBATCH_PARTITION beat a script's #SBATCH lines, but not the command line.
    command = ["sbatch", "--parsable", *itertools.chain(*_directives(request, name, len(runs)))]
    variables = {variable: value for variable, value in os.environ.items() if not _FOREIGN.match(variable)}
    answer = subprocess.run(command, input=script(request, name, runs), env=variables, capture_output=True, text=True)
    if answer.returncode:
        raise InputError(f"SLURM refused the job. Mend what it names, and submit again.\n{answer.stderr.strip()}")
    sys.stderr.write(answer.stderr)
    return answer.stdout.strip().partition(";")[0]


def requeue(most: int) -> str:
    """Put this SLURM job back in the queue, and say what came of it."""
    if "SLURM_JOB_ID" not in os.environ:
        return "Not requeued: this is no SLURM job."
    job, restarts = os.environ["SLURM_JOB_ID"], int(os.environ.get("SLURM_RESTART_COUNT", 0))
    if "SLURM_ARRAY_JOB_ID" in os.environ:  # one task has the array's own number, which would requeue them all
        job = f"{os.environ['SLURM_ARRAY_JOB_ID']}_{os.environ['SLURM_ARRAY_TASK_ID']}"
    if restarts >= most:
        return f"Not requeued: job {job} has been restarted {restarts} times, and the limit is {most}."
    try:
        subprocess.run(["scontrol", "requeue", job], check=True, capture_output=True, text=True)
    except (OSError, subprocess.CalledProcessError) as error:
        return f"Not requeued: scontrol failed ({str(getattr(error, 'stderr', error)).strip()})."
    return f"Requeued job {job}, for restart {restarts + 1} of at most {most}."
