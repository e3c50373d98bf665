"""CPU seconds of each command and each kind, start-up included, with the kernels already compiled."""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from time import process_time
from typing import Any

from growth import own_job

from islands import run
from islands.job.schema import parse_assignment
from islands.methods.kinds import KINDS

NAMES = ["iris", "prostate", "dorothea", "letter", "soybean-large", "mushroom"]
ISLANDS = [sys.executable, "-m", "islands"]


def command_seconds(*words: object) -> float:
    """Of the command and all its processes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(list(map(str, words)), check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def call_seconds(table: Path | str, settings: dict[str, Any], out: Path) -> float:
    started = process_time()
    run(table, settings=settings, out=out, overwrite=True, quiet=True)
    return process_time() - started


def doors(table: Path, settings: dict[str, Any], out: Path) -> dict[str, float]:
    """The same run three ways. Python's is in a process that has already imported everything."""
    command = [*ISLANDS, "run", table, "--out", out, "--overwrite", *(f"--set={k}={v}" for k, v in settings.items())]
    return {
        "run": command_seconds(*command),
        "mpirun -n 2": command_seconds("mpirun", "-n", 2, *command),
        "Python": call_seconds(table, settings, out),
    }


def readers(table: Path, settings: dict[str, Any], out: Path) -> dict[str, float]:
    if not out.exists():
        call_seconds(table, settings | {"budget.epochs": 1}, out)
    into = ["--out", out.with_suffix(".txt"), "--overwrite"]
    commands = {"inspect": [table], "show": [out], "predict": [out, table, *into], "report": [out, *into]}
    commands["export"] = [out, "--as", "csv", *into]
    return {name: command_seconds(*ISLANDS, name, *words) for name, words in commands.items()}


def kinds(table: Path | str, settings: dict[str, Any], out: Path) -> dict[str, float]:
    """Each kind alone, with its own referee and model, from Python. Without folds, as the baselines are common."""
    return {kind: call_seconds(table, own_job(kind) | settings | {"evaluate.folds": 0}, out) for kind in KINDS}


def main() -> None:
    parts = {part.__name__: part for part in (doors, readers, kinds)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder of NAME.csv.gz and NAME.svm.gz files")
    parser.add_argument("--names", nargs="+", default=NAMES)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    args = parser.parse_args()
    settings = {"threads": 1, "evaluate.folds": 2, "budget.epochs": 3} | dict(map(parse_assignment, args.set))
    with tempfile.TemporaryDirectory() as scratch:
        kinds("example:iris", settings, Path(scratch, "warm.h5"))
        for name in args.names:
            table, out = next(args.data.glob(f"{name}.*.gz")), Path(scratch, f"{name}.h5")
            seconds = {key: value for part in args.parts for key, value in parts[part](table, settings, out).items()}
            print(f"{name:<14}", *(f"{key} {value:.2f} " for key, value in seconds.items()), flush=True)


if __name__ == "__main__":
    main()
