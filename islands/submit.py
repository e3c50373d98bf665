"""`islands submit`: check jobs and their data, name their results, and queue them with SLURM."""

import hashlib
import itertools
import os
import re
import shlex
import shutil
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from islands.driver import check, check_out, stem_of
from islands.errors import InputError
from islands.io.read import read_table
from islands.job.schema import as_yaml
from islands.parallel import slurm
from islands.results import file, output
from islands.settings import Settings

_MOST_RUNS = 10_000


@dataclass(frozen=True)
class Request(slurm.Request):
    sources: list[str]
    options: list[str]  # for `islands run`
    seeds: str | None
    out: Path | None
    resume: bool


@dataclass(frozen=True)
class Submission:
    source: str
    seed: int | None
    out: Path

    def arguments(self, source: str, options: list[str]) -> list[str]:
        seed = [] if self.seed is None else [f"--seed={self.seed}"]
        return [f"./{source}" if source.startswith("-") else source, *options, *seed, f"--out={self.out}"]


def _seeds(text: str) -> list[int]:
    spans = [re.fullmatch(r" *(\d{1,18})(?:-(\d{1,18}))? *", part) for part in text.split(",")]
    ranges = [range(int(span[1]), int(span[2] or span[1]) + 1) if span else range(0) for span in spans]
    if not all(ranges) or sum(map(len, ranges)) > _MOST_RUNS:
        raise InputError(f"--seeds cannot be {text!r}. Give up to {_MOST_RUNS:,} of them, as 0-9 or 1,5,7.")
    return list(dict.fromkeys(itertools.chain(*ranges)))


def _plan(request: Request) -> list[Submission]:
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
        return [Submission(request.sources[0], seeds[0], out)]
    return [
        Submission(source, seed, out / f"{stem}{'' if seed is None else f'-seed{seed}'}.h5")
        for source, stem in zip(request.sources, stems, strict=True)
        for seed in seeds
    ]


def _check(request: Request, runs: list[Submission], jobs: dict[str, Settings]) -> None:
    """All that a run checks before it searches."""
    for source, own in itertools.groupby(runs, lambda run: run.source):
        job = jobs[source]
        table = read_table(job.data)
        for place, run in enumerate(own):
            check_out(job, run.out, request.resume, "--resume")
            earlier = file.read(run.out) if os.path.exists(run.out) else {}
            if place == 0 or earlier:
                seeded = job if run.seed is None else job.model_copy(update={"seed": run.seed})
                islands = check(seeded, table, earlier)
                if 0 < islands < request.ranks - job.islands.total and place == 0:
                    advice = "Ask for fewer, or raise evaluate.repeats or islands.count."
                    print(f"Note: {source} can keep only about {islands:,} ranks busy. {advice}", file=sys.stderr)


def _keep(job: Settings, stem: str, folder: Path) -> str:
    """Write a copy that later edits do not reach. It is named by its content, so it replaces no other job's."""
    text = as_yaml(job).encode()
    path = folder / f"{stem}.{hashlib.sha256(text).hexdigest()[:8]}.yaml"
    file.replace_file(path, text)
    return str(path)


def submit(request: Request, job_of: Callable[[str], Settings], only_print: bool) -> str:
    """What to tell the user: the script, or the job's number and where its results will be."""
    runs, jobs = _plan(request), {source: job_of(source) for source in request.sources}
    name, first = stem_of(runs[0].source), runs[0].out
    script = slurm.script(request, name, [run.arguments(run.source, request.options) for run in runs])
    _check(request, runs, jobs)
    if only_print:
        return script.rstrip()
    if not shutil.which("sbatch"):
        raise InputError("There is no sbatch here. Submit on a cluster's login node, or add --print to see the script.")
    for run in runs:
        with output.claim(run.out, request.resume):  # it can be written, and no run is writing it
            pass
    copies = {source: _keep(job, stem_of(source), first.parent) for source, job in jobs.items()}
    number = slurm.queue(request, name, [run.arguments(copies[run.source], []) for run in runs])
    where = f"The result will be {first}" if len(runs) == 1 else f"Its {len(runs)} results will be in {first.parent}"
    return f"Submitted job {number}. {where}\nTo see how far it is: islands show {shlex.quote(str(first))}"
