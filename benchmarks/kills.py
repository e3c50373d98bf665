"""Kill a run with all five kinds at random moments, resume it on changing ranks, and compare it with an unbroken one.

python benchmarks/kills.py [--kills 100]

The killed runs write a checkpoint after every epoch and every finished piece, so that many kills fall within one.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from launching import MPICH, differences, ranks_of, small_job, wait_until

from islands import load, run

VICTIMS = ("master", "worker", "launcher")
EAGER = """
import os, sys
from islands.cli import main
if os.environ["PMI_RANK"] == "0":
    from islands.results import autosave
    autosave.checkpoint_gap = lambda running, cost: 0
sys.exit(main())
"""


def stamp(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


def is_gone(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def kill(launcher: subprocess.Popen, victim: str, chance: random.Random) -> bool:
    """Whether the victim was still there."""
    try:
        ranks = ranks_of(launcher.pid)
        mapped = {Path(area.path) for rank in ranks.values() for area in rank.memory_maps()}
        workers = [process for rank, process in ranks.items() if rank]
        {"master": ranks[0], "worker": chance.choice(workers), "launcher": launcher}[victim].kill()
    except psutil.Error, LookupError:
        return False
    wait_until(lambda: all(map(is_gone, ranks.values())))
    for path in mapped:
        if path.match("/dev/shm/mpich_shm_*"):  # a killed MPICH leaves them
            path.unlink(missing_ok=True)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--epochs", type=int, default=30, help="of each of the job's three searches")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    chance, tally, start_up = random.Random(arguments.seed), Counter[str](), 0.0
    with tempfile.TemporaryDirectory() as folder:
        job, out, settings = small_job(Path(folder)), Path(folder, "killed.h5"), {"budget.epochs": arguments.epochs}
        whole = run(job, out=out.with_stem("whole"), settings=settings | {"threads": 1}, quiet=True)
        window = 5 * whole.seconds / (3 * arguments.epochs)
        command = [sys.executable, "-c", EAGER, "run", job, "--out", out, "--resume", "--quiet", "--set=threads=1"]
        command.append(f"--set=budget.epochs={arguments.epochs}")
        while (kills := sum(tally[victim] for victim in VICTIMS)) < arguments.kills or out.exists():
            before, started, victim = stamp(out), time.monotonic(), VICTIMS[kills % len(VICTIMS)]
            launch = MPICH(chance.choice([2, 2, 2, 3, 4]), *command)
            with subprocess.Popen(launch, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as launcher:
                is_early, is_killed = start_up > 0 and chance.random() < 0.2, False
                if is_early:
                    time.sleep(chance.uniform(0.2, 1) * start_up)
                elif kills < arguments.kills:
                    wait_until(lambda before=before: stamp(out) != before or launcher.poll() is not None)
                    start_up = time.monotonic() - started
                    time.sleep(chance.uniform(0, window))
                if kills < arguments.kills and launcher.poll() is None:
                    is_killed = kill(launcher, victim, chance)
                said = launcher.communicate()[0]
            if is_killed:
                tally[victim] += 1
                tally["of them before the first new checkpoint"] += stamp(out) == before
            elif launcher.returncode:
                sys.exit(f"A run failed by itself:\n{said}")
            if before and not out.exists():
                sys.exit("The result file is gone.")
            if out.exists() and load(out).status == "finished":  # load raises if the file does not open
                if changed := differences(out, whole.path):
                    sys.exit(f"The result differs in {changed}")
                tally["runs finished, each equal to the unbroken one"] += 1
                out.unlink()
    print(f"{kills} kills, and the file opened after each")
    for name, count in sorted(tally.items(), key=lambda item: item[0] not in VICTIMS):
        print(f"{count:5} {name}")


if __name__ == "__main__":
    main()
