"""Time and memory of loading each table in a folder, beside pandas.read_csv.

python benchmarks/loading.py FOLDER [NAME ...]
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from islands.io.read import read_table
from islands.settings import DataSettings


def best_seconds(load: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        load()
        times.append(time.process_time() - start)
    return min(times)


def peak_megabytes(load: Callable[[], object]) -> float:
    tracemalloc.start()
    load()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds NAME.csv.gz and NAME.svm.gz files")
    parser.add_argument("names", nargs="*", default=["prostate", "leukemia", "madelon", "letter", "dorothea"])
    arguments = parser.parse_args()
    print(f"{'table':<18}{'CPU s':>8}{'peak MB':>9}{'pandas s':>10}{'ratio':>7}")
    for name in arguments.names:
        for path in arguments.folder.glob(f"{name}.*.gz"):
            load = partial(read_table, DataSettings(path=str(path)))
            seconds = best_seconds(load)
            line = f"{path.name:<18}{seconds:>8.3f}{peak_megabytes(load):>9.0f}"
            if path.name.endswith(".csv.gz"):
                theirs = best_seconds(partial(pd.read_csv, path))
                line += f"{theirs:>10.3f}{seconds / theirs:>7.2f}"
            print(line)


if __name__ == "__main__":
    main()
