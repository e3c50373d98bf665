"""`islands submit`: check jobs and their data, write a batch script, and hand it to SLURM."""

import hashlib
import itertools
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from islands.driver import check, check_out, stem_of
from islands.errors import InputError
from islands.io.read import read_table
from islands.job.schema import as_yaml
from islands.results import file, output
from islands.settings import Settings

_MOST_RUNS = 10_000
# The sbatch options on which the script depends, by the option of `islands submit` that sets each.
_RESERVED = {
    "--nodes": r"--nodes(=|$)|-N",
    "--tasks": r"--ntasks(=|$)|-n",
    "--time": r"--time(=|$)|-t",
    "--seeds": r"--array(=|$)|-a",
    "--warning": r"--signal(=|$)",
}
_SCRIPT = """\
#!/bin/bash
{directives}

cd {folder} || exit
{choice}

# Since SLURM 22.05, srun does not inherit --cpus-per-task.
export SRUN_CPUS_PER_TASK=${{SLURM_CPUS_PER_TASK:-1}}
# Open MPI would bind a rank, with all its threads, to one core.
export OMPI_MCA_hwloc_base_binding_policy=${{OMPI_MCA_hwloc_base_binding_policy:-none}}
# With exec, SLURM's warning reaches the ranks. The run then saves, and requeues the job.
exec {launcher} -n "$SLURM_NTASKS" {python} -m islands run "$@" --resume --requeue {requeues}
"""


@dataclass(frozen=True)
class Request:
    sources: list[str]
    options: list[str]  # for `islands run`
    seeds: str | None
    out: Path | None
    resume: bool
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


@dataclass(frozen=True)
class Run:
    source: str
    seed: int | None
    out: Path


def _seeds(text: str) -> list[int]:
    spans = [re.fullmatch(r" *(\d{1,18})(?:-(\d{1,18}))? *", part) for part in text.split(",")]
    ranges = [range(int(span[1]), int(span[2] or span[1]) + 1) if span else range(0) for span in spans]
    if not all(ranges) or sum(map(len, ranges)) > _MOST_RUNS:
        raise InputError(f"--seeds cannot be {text!r}. Give up to {_MOST_RUNS:,} of them, as 0-9 or 1,5,7.")
    return list(dict.fromkeys(itertools.chain(*ranges)))


def _words(text: str, option: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"{option} cannot be {text!r}: {error}. Quote it as for a shell.") from None


def _plan(request: Request) -> list[Run]:
    """Each run with its result file: --out itself for a single run, or else a name within a folder."""
    seeds = [None] if request.seeds is None else _seeds(request.seeds)
    stems = [stem_of(source) for source in request.sources]
    if request.resume and not request.out:
        raise InputError("--resume needs the results to go on with, in --out.")
    if (repeated := Counter(stems).most_common(1)[0])[1] > 1:
        raise InputError(f"Two jobs are called {repeated[0]!r}, and would share a result file. Rename one.")
    fresh = (Path("results", f"{stems[0]}-{number}") for number in itertools.count(1))
    out = request.out or next(folder for folder in fresh if not os.path.exists(folder))
    if out.suffix in (".h5", ".hdf5") or os.path.isfile(out):
        if len(stems) * len(seeds) > 1:
            raise InputError(f"An array writes one file for each run. Give --out a folder, not {out}.")
        return [Run(request.sources[0], seeds[0], out)]
    return [
        Run(source, seed, out / f"{stem}{'' if seed is None else f'-seed{seed}'}.h5")
        for source, stem in zip(request.sources, stems, strict=True)
        for seed in seeds
    ]


def _check(request: Request, runs: list[Run], jobs: dict[str, Settings]) -> None:
    """All that a run checks before it searches."""
    for source, own in itertools.groupby(runs, lambda run: run.source):
        job = jobs[source]
        table = read_table(job.data)
        for place, run in enumerate(own):
            check_out(job, run.out, request.resume, "--resume")
            earlier = file.read(run.out) if os.path.exists(run.out) else {}
            if place == 0 or earlier:
                seeded = job if run.seed is None else job.model_copy(update={"seed": run.seed})
                check(seeded, table, earlier)


def _limit(text: str) -> int:
    """In seconds, as sbatch reads it: M, M:S, H:M:S, D-H, D-H:M or D-H:M:S."""
    if not re.fullmatch(r"(\d+-)?\d+(:\d+){0,2}", text):
        raise InputError(f"--time cannot be {text!r}. Give minutes, H:MM:SS or D-H:MM:SS, such as 2:00:00.")
    parts = re.split("[-:]", text)
    units = (86400, 3600, 60, 1)[0 if "-" in text else 1 if len(parts) == 3 else 2 :]
    return sum(int(part) * unit for part, unit in zip(parts, units, strict=False))


def _directives(request: Request, runs: list[Run]) -> list[list[str]]:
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
        "job-name": stem_of(runs[0].source),
        "nodes": request.nodes,
        "ntasks": request.tasks if is_counted else request.ranks,  # the default would override that count
        "cpus-per-task": request.cpus_per_task,
        "time": request.time,
        "partition": request.partition,
        "account": request.account,
        "array": f"0-{len(runs) - 1}" if len(runs) > 1 else None,
        "signal": f"B:USR1@{warning}",
        "open-mode": "append",
    }
    lines = [[f"--{name}={value}"] for name, value in named.items() if value is not None]
    lines += [["--requeue"], *further]
    for words in lines:
        if not words or not words[0].startswith("-") or not "".join(words).isprintable():
            raise InputError(f"{' '.join(words)!r} is no sbatch option. Give one on one line, as in --sbatch=--mem=8G.")
    return lines


def _launcher(request: Request) -> list[str]:
    """mpi4py prefers the MPI library in its own environment, so that library's launcher comes first."""
    if request.launcher:
        return _words(request.launcher, "--launcher")
    folders = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    return [shutil.which("mpirun", path=folders) or "srun"]


def _script(request: Request, runs: list[Run], options: list[str]) -> str:
    choices = []
    for run in runs:
        seed = [] if run.seed is None else [f"--seed={run.seed}"]
        source = f"./{run.source}" if run.source.startswith("-") else run.source
        choices.append(shlex.join(["set", "--", source, *options, *seed, f"--out={run.out}"]))
    cases = [f"  {index}) {choice} ;;" for index, choice in enumerate(choices)]
    return _SCRIPT.format(
        directives="\n".join(f"#SBATCH {shlex.join(words)}" for words in _directives(request, runs)),
        folder=shlex.quote(str(Path.cwd())),
        choice=choices[0] if len(runs) == 1 else "\n".join(["case $SLURM_ARRAY_TASK_ID in", *cases, "esac"]),
        launcher=shlex.join(_launcher(request)),
        python=shlex.quote(sys.executable),
        requeues=request.requeues,
    )


def _keep(job: Settings, stem: str, folder: Path) -> str:
    """Write a copy that later edits do not reach. It is named by its content, so it replaces no other job's."""
    text = as_yaml(job).encode()
    path = folder / f"{stem}.{hashlib.sha256(text).hexdigest()[:8]}.yaml"
    file.replace_file(path, text)
    return str(path)


def submit(request: Request, job_of: Callable[[str], Settings], only_print: bool) -> str:
    """What to tell the user: the script, or the job's number and where its results will be."""
    runs, jobs = _plan(request), {source: job_of(source) for source in request.sources}
    script = _script(request, runs, request.options)
    _check(request, runs, jobs)
    if only_print:
        return script.rstrip()
    if not shutil.which("sbatch"):
        raise InputError("There is no sbatch here. Submit on a cluster's login node, or add --print to see the script.")
    for run in runs:
        with output.claim(run.out, request.resume):  # it can be written, and no run is writing it
            pass
    copies = {source: _keep(job, stem_of(source), runs[0].out.parent) for source, job in jobs.items()}
    script = _script(request, [replace(run, source=copies[run.source]) for run in runs], [])
    answer = subprocess.run(["sbatch", "--parsable"], input=script, capture_output=True, text=True)
    if answer.returncode:
        raise InputError(f"SLURM refused the job. Mend what it names, and submit again.\n{answer.stderr.strip()}")
    sys.stderr.write(answer.stderr)
    number, first = answer.stdout.strip().partition(";")[0], runs[0].out
    where = f"The result will be {first}" if len(runs) == 1 else f"Its {len(runs)} results will be in {first.parent}"
    return f"Submitted job {number}. {where}\nTo see how far it is: islands show {shlex.quote(str(first))}"
