"""Wall-clock seconds of whole default runs on one thread, on two, and on two ranks. Run it on a quiet machine.

python benchmarks/ranks.py --data FOLDER [--names wide tall madelon letter] [--set KEY=VALUE]...

Start-up is what comes before the first task: imports, reading the table and loading the kernels.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from launching import ISLANDS, MPICH, differences

SHAPES = {"wide": (1000, 30_000), "tall": (200_000, 30)}
NAMES = [*SHAPES, "madelon", "letter"]
WAYS = {"1 thread": (1, 1), "2 threads": (1, 2), "2 ranks": (2, 1)}


def table_path(name: str, data: Path, scratch: Path) -> Path:
    """A public set, or a generated table in which two columns matter alone and two together."""
    if name not in SHAPES:
        return data / f"{name}.csv.gz"
    random = np.random.default_rng(0)
    x = random.normal(size=SHAPES[name])
    np.savez(scratch / f"{name}.npz", X=x, y=x[:, 0] * x[:, 1] + x[:, 2] + x[:, 3] + random.normal(size=len(x)) > 0)
    return scratch / f"{name}.npz"


def timed(ranks: int, arguments: list[str]) -> tuple[float, float]:
    """The whole run's seconds, and those until it says that it is starting."""
    started = time.monotonic()
    command = [*(MPICH(ranks) if ranks > 1 else []), *ISLANDS, "run", *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        log = [(line, time.monotonic() - started) for line in process.stderr or ()]
    if process.returncode:
        sys.exit("".join(line for line, _ in log))
    return time.monotonic() - started, next(seconds for line, seconds in log if "Starting" in line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds NAME.csv.gz")
    parser.add_argument("--names", nargs="+", default=NAMES)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--repeats", type=int, default=1, help="the best counts")
    arguments = parser.parse_args()
    print(f"{'':10}{'':11}{'seconds':>8}{'start-up':>10}{'speed-up':>10}{'start-up aside':>16}")
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.names:
            table, best = table_path(name, arguments.data, Path(folder)), dict.fromkeys(WAYS, (np.inf, 0.0))
            outs = {way: Path(folder, f"{way}.h5") for way in WAYS}
            for way, (ranks, threads) in list(WAYS.items()) * arguments.repeats:
                keys = [f"--set={key}" for key in (f"threads={threads}", *arguments.set)]
                best[way] = min(best[way], timed(ranks, [str(table), f"--out={outs[way]}", "--overwrite", *keys]))
                if changed := differences(outs[way], outs["1 thread"]):
                    sys.exit(f"On {way} the result differs in {changed}")
            alone, its_start = best["1 thread"]
            for way, (whole, start) in best.items():
                aside = (alone - its_start) / (whole - start)
                print(f"{name:10}{way:11}{whole:8.1f}{start:10.1f}{alone / whole:10.2f}{aside:16.2f}", flush=True)
    print("All results are the same, bit for bit.")


if __name__ == "__main__":
    main()
