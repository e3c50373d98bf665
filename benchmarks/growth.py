"""What ten times the rows, or the columns, costs each kind in a whole study with its own referee and model."""

import argparse
import tempfile
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
import pandas as pd

from islands import Result, run
from islands.job.schema import parse_assignment
from islands.methods.kinds import KINDS

PLANTED = 4
MODELS = {"elm": "elm", "swarm": "svm", "coevolution": "rules", "perceptron": "perceptron", "gpp": "program"}
# A fixed number of epochs, so that no size gains by stopping early.
STUDY = {"islands.count": 4, "budget.epochs": 8, "budget.patience": None, "evaluate.folds": 2, "threads": 1}


def planted(rows: int, columns: int) -> pd.DataFrame:
    """Normal noise, in which a few scattered columns are shifted in one class."""
    random, labels = np.random.default_rng(0), np.arange(rows) % 2
    values, names = random.standard_normal((rows, columns)), [f"noise{column}" for column in range(columns)]
    for column in random.choice(columns, PLANTED, replace=False):
        values[:, column] += 1.2 * labels
        names[column] = f"planted{column}"
    return pd.DataFrame(values, columns=names).assign(label=labels)


def own_job(kind: str) -> dict[str, Any]:
    return {"islands.kinds": kind, "referee": KINDS[kind].referee, "model": MODELS[kind]}


def measure(study: Callable[[], Result]) -> tuple[float, float, Result]:
    """CPU seconds, and then, as tracing is slow, the peak MB of a second run. They leave out the caller's table."""
    started, result = process_time(), study()
    seconds = process_time() - started
    tracemalloc.start()
    study()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6, result


def grow(settings: dict[str, Any], rows: int, columns: int, out: Path) -> None:
    def study(frame: pd.DataFrame) -> Callable[[], Result]:
        return lambda: run(frame, settings=settings, out=out, overwrite=True, quiet=True)

    study(planted(200, 30))()  # imports and kernels
    usual = None
    for shape in ((rows, columns), (10 * rows, columns), (rows, 10 * columns)):
        seconds, peak, result = measure(study(planted(*shape)))
        usual = usual or (seconds, peak)
        found = sum(name.startswith("planted") for name in result.selected)
        print(
            f"{settings['islands.kinds']:<12}{shape[0]:>7} x {shape[1]:<6}{seconds:6.2f} s ({seconds / usual[0]:4.1f})"
            f"{peak:7.1f} MB ({peak / usual[1]:4.1f})  {found} of {PLANTED} planted, among {len(result.selected)}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--shape", nargs=2, type=int, default=[2000, 200], metavar=("ROWS", "COLUMNS"))
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for kind in args.kinds:
            grow(STUDY | own_job(kind) | dict(map(parse_assignment, args.set)), *args.shape, Path(scratch, "out.h5"))


if __name__ == "__main__":
    main()
