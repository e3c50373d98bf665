"""Seconds from a SIGTERM to the end of the process, at moments spread over whole runs.

python benchmarks/stops.py [--names wide tall] [--ranks 2] [--gap 3] [--set KEY=VALUE]...

Each start is stopped after it has worked for a while, and the next resumes it, so every phase is met.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from launching import ISLANDS, MPICH
from ranks import SHAPES, table_path


def delays(command: list[str], gap: float) -> list[float]:
    chance, found = random.Random(0), list[float]()
    while True:
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
            next(line for line in process.stderr or () if "islands on" in line or "islands:" in line)
            with suppress(subprocess.TimeoutExpired):
                process.wait(chance.uniform(0, gap) * (1 + len(found) / 4))  # ever longer, so that the run does end
            signalled = time.monotonic()
            process.terminate()
            log = process.communicate()[1]
        if process.returncode == 0:
            return found
        if "Stopped by SIGTERM" not in log:
            sys.exit(log)
        found.append(time.monotonic() - signalled)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--names", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--gap", type=float, default=4, help="the most seconds that the first start works")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.names:
            command = [*ISLANDS, "run", str(table_path(name, Path(), Path(folder))), f"--out={folder}/{name}.h5"]
            command += ["--resume", *(f"--set={key}" for key in arguments.set)]
            found = delays(MPICH(arguments.ranks, *command) if arguments.ranks > 1 else command, arguments.gap)
            print(f"{name}: {len(found)} stops, the slowest in {max(found):.2f} s", flush=True)


if __name__ == "__main__":
    main()
