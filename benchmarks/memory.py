"""The peak memory of 8 ranks on a 1 GB table, and an array above 2 GiB sent to a second host over TCP.

python benchmarks/memory.py [--set KEY=VALUE]...
"""

import argparse
import subprocess
import sys
import tempfile
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
from launching import ISLANDS, MPICH, TWO_HOSTS, ranks_of

from islands.parallel.executor import Executor
from islands.parallel.launch import lead
from islands.parallel.plans import Shared, Task

RANKS = 8


@dataclass(frozen=True)
class Large(Shared):
    values: np.ndarray


def checksum(large: Large) -> int:
    return zlib.crc32(large.values)


def send_large(executor: Executor) -> None:
    large = Large(np.arange(2**28 + 2**24))
    if executor.on_every_rank([Task(checksum, (executor.share(large),))] * 2) != [checksum(large)] * 2:
        sys.exit("The second host's copy differs.")
    print(f"{large.values.nbytes / 2**30:.2f} GiB reached the second host unchanged")


def write_table(path: Path, rows: int, columns: int) -> int:
    values = np.random.default_rng(0).random((rows, columns))
    np.savez(path, X=values, y=values[:, :3].sum(axis=1) > 1.5)
    return values.nbytes


def peak_bytes(command: list[str]) -> int:
    """Of the ranks' proportional set sizes together, looked at every 0.2 s."""
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as launcher:
        while launcher.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(rank.memory_full_info().pss for rank in ranks_of(launcher.pid).values()))
            time.sleep(0.2)
    if launcher.returncode:
        sys.exit("The run failed.")
    return peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", type=int, nargs=2, default=[125_000, 1000], metavar=("ROWS", "COLUMNS"))
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--send", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.send:
        return lead(send_large)
    subprocess.run(TWO_HOSTS(2, sys.executable, __file__, "--send"), check=True)
    with tempfile.TemporaryDirectory() as folder:
        size = write_table(table := Path(folder, "table.npz"), *arguments.shape)
        keys = [f"--set={key}" for key in ["budget.epochs=1", "evaluate.folds=2", *arguments.set]]
        peak = peak_bytes(MPICH(RANKS, *ISLANDS, "run", table, "--out", Path(folder, "result.h5"), *keys))
    limit = 3 * size + RANKS * 250e6
    print(f"{size / 1e9:.2f} GB table, {RANKS} ranks: {peak / 1e9:.2f} GB at the peak, of {limit / 1e9:.2f} allowed")


if __name__ == "__main__":
    main()
