"""Time and peak memory of whole commands on large or awkward tables, and the wait of a first run.

python benchmarks/large.py [PART ...] [--scale 0.2]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import monotonic, process_time
from typing import Any, NamedTuple

import numpy as np
import psutil

ISLANDS = [sys.executable, "-m", "islands"]
SHORT = ["--overwrite", "--set=budget.epochs=1", "--set=evaluate.folds=2", "--set=threads=2"]


class Cost(NamedTuple):
    seconds: float  # of CPU
    megabytes: float  # resident, at the peak
    status: int

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:,.0f} MB" + (f", status {self.status}" if self.status else "")


def cost(*words: object) -> Cost:
    with subprocess.Popen(list(map(str, words)), stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, os.waitstatus_to_exitcode(status))


def run_cost(table: Path, *keys: str) -> Cost:
    options = [*SHORT, *(f"--set={key}" for key in keys)]
    return cost(*ISLANDS, "run", table, "--out", table.with_name("result.h5"), "--quiet", *options)


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """In a process of its own, since a command's peak memory starts from that of its parent."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def write_frame(path: Path, rows: int, columns: int, classes: int = 2) -> None:
    import pyarrow as pa
    from pyarrow.csv import write_csv
    from pyarrow.parquet import write_table

    random = np.random.default_rng(0)
    values, labels = random.standard_normal((rows, columns)), random.integers(classes, size=rows)
    values[:, :4] += random.standard_normal((classes, 4))[labels]
    named = {f"x{at}": column for at, column in enumerate(values.round(6).T)}
    table = pa.table(named | {"label": [f"c{label}" for label in labels]})
    (write_csv if path.suffix == ".csv" else write_table)(table, path)


def write_genotypes(path: Path, rows: int, columns: int) -> None:
    """Three of them raise the risk. One in a hundred of a .bed file's is missing."""
    random = np.random.default_rng(0)
    counts = random.integers(3, size=(rows, columns), dtype=np.int8)
    labels = counts[:, [5, 500, 5000]].sum(axis=1) + random.standard_normal(rows) > 3
    if path.suffix == ".npz":
        return np.savez(path, X=counts, y=labels)
    bits = np.array([3, 2, 0], np.uint8)[counts.T]
    bits[random.integers(100, size=bits.shape, dtype=np.uint8) == 0] = 1
    path.write_bytes(b"\x6c\x1b\x01" + sum(bits[:, at::4] << 2 * at for at in range(4)).tobytes())
    path.with_suffix(".bim").write_text("".join(f"1 rs{at} 0 {at} G A\n" for at in range(columns)))
    path.with_suffix(".fam").write_text("".join(f"0 p{at} 0 0 1 {1 + own}\n" for at, own in enumerate(labels)))
    return None


def csv(folder: Path, scale: float) -> None:
    apart(write_frame, path := folder / "tall.csv", rows := int(1e6 * scale), 50)
    theirs = cost(sys.executable, "-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", path)
    print(f"CSV of {rows:,} x 50: inspect {cost(*ISLANDS, 'inspect', path)}; pandas.read_csv {theirs}")


def parquet(folder: Path, scale: float) -> None:
    for columns in (int(50_000 * scale), int(500_000 * scale)):
        apart(write_frame, path := folder / "wide.parquet", 200, columns)
        print(f"Parquet of 200 x {columns:,}: inspect {cost(*ISLANDS, 'inspect', path)}")


def libsvm(folder: Path, scale: float) -> None:
    for top in (1000, 19_000_000):
        path, indices = folder / "sparse.svm", np.random.default_rng(0).integers(3, top, 100)
        path.write_text("".join(f"{at % 2} 1:{at % 7}.5 2:1 {own}:1 {top}:2\n" for at, own in enumerate(indices)))
        print(f"LIBSVM of 400 values, up to index {top:,}: inspect {cost(*ISLANDS, 'inspect', path)}")


def genotypes(folder: Path, scale: float) -> None:
    search_only = ["evaluate.folds=0", "select.size=3", "model=linear"]
    for name, width, keys in (("snps.npz", 120_000, []), ("snps.bed", 120_000, []), ("snps.npz", 300_000, search_only)):
        apart(write_genotypes, folder / name, 1500, columns := int(width * scale))
        print(f"{name} of 1,500 x {columns:,}: run {run_cost(folder / name, *keys)}", *keys)


def classes(folder: Path, scale: float) -> None:
    apart(write_frame, path := folder / "classes.parquet", 200_000, 10, 1000)
    print(f"1,000 classes in 200,000 rows, which are refused: inspect {cost(*ISLANDS, 'inspect', path)}")


def epoch_seconds(count: int, size: int) -> float:
    """Of 16 elm islands on 2,000 x 50, in groups of one size. The least of three."""
    from islands.archipelago.loop import SearchState, next_epoch
    from islands.archipelago.roster import roster
    from islands.io.table import Table
    from islands.job.schema import make_job
    from islands.parallel.plans import run_here
    from islands.study.plan import new_study
    from islands.study.preparation import prepare

    random, rows, seconds = np.random.default_rng(0), np.arange(2000), []
    values = random.standard_normal((len(rows), 50))
    values[:, :4] += random.standard_normal((count, 4))[rows % count]
    names, groups = list(map(str, range(50))), random.permutation(rows) // size if size > 1 else None
    table = Table(values, names, {}, rows % count, names[:count], 0, "label", groups)
    study = new_study(table, make_job({}, {"islands.kinds": ["elm"]}))
    search = run_here(prepare(study, rows, 0)).search
    for _ in range(3):
        started = process_time()
        run_here(next_epoch(search, roster(study.settings, 0, len(rows)), SearchState()))
        seconds.append(process_time() - started)
    return min(seconds)


def groups(folder: Path, scale: float) -> None:
    for count in (2, 10):
        seconds = {size: apart(epoch_seconds, count, size) for size in (1, 2, 10, 50, 500)}
        ratios = ", ".join(f"{own / seconds[1]:.1f} in groups of {size}" for size, own in seconds.items() if size > 1)
        print(f"An epoch with {count} classes, against one without groups: {ratios}")


def start(folder: Path, scale: float) -> None:
    command = [*ISLANDS, "run", "example:breast_cancer", "--out", folder / "demo.h5", *SHORT]
    fresh, started = os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")}, monotonic()
    with subprocess.Popen(command, env=fresh, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if " islands on " in line)
        waited, used = monotonic() - started, psutil.Process(process.pid).cpu_times()
        process.kill()
    own, second = used.user + used.system, used.children_user + used.children_system
    print(f"With nothing compiled, the demo's search starts after {waited:.0f} s: {own:.0f} and {second:.0f} s of CPU")


def main() -> None:
    parts = {part.__name__: part for part in (csv, parquet, libsvm, genotypes, classes, groups, start)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=parts)
    parser.add_argument("--scale", type=float, default=1, help="of the tables' longer sides")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if "genotypes" in (args.parts or parts):  # the compiler's time and memory are not the table's
            cost(*ISLANDS, "run", "example:breast_cancer", "--out", Path(scratch, "demo.h5"), "--quiet", *SHORT)
        for name in args.parts or parts:
            parts[name](Path(scratch), args.scale)


if __name__ == "__main__":
    main()
