"""Test error and program size under the GPP paper's protocol: repeated 10-fold cross-validation of jobs/gpp.yaml.

python benchmarks/gpp_error.py --data FOLDER [--runs 10] [--set KEY=VALUE]... [NAME ...]
"""

import argparse
import time
from pathlib import Path

import numpy as np
from searching import answer
from threadpoolctl import threadpool_limits

from islands.io.read import read_table
from islands.job.schema import make_job, parse_assignment
from islands.models.program.code import measure
from islands.parallel.plans import run_here
from islands.prepare.preparation import dense
from islands.settings import Settings
from islands.study.assessment import fit_predictor
from islands.study.plan import new_study, splits_of
from islands.study.preparation import prepare

JOB = Path(__file__).parent.parent / "jobs" / "gpp.yaml"
PAPER = {"bcw": 3.9, "bld": 31.7, "pid": 24.5, "hea": 18.9, "vot": 4.6}


def cross_validate(job: Settings) -> np.ndarray:
    """(runs, folds, 6): each search's wrong test rows, test rows, training error, features, operations and cycles.

    The folds and searches are those of `islands run`, which would also fit the baselines.
    """
    study, figures = new_study(table := read_table(job.data), job), []
    for number, (train, test) in enumerate(splits_of(study)[1:], 1):
        fold = run_here(prepare(study, train, number))
        point = answer(fold.search)
        predictor = run_here(fit_predictor(study, fold, point.subset, job.model, point.payload))
        wrong = predictor(dense(table, np.arange(len(table.labels)), np.array(point.subset)))[0] != table.labels
        sizes = len(point.subset), *measure(predictor.fitted.arrays["program"])
        figures.append((wrong[test].sum(), len(test), 100 * wrong[train].mean(), *sizes))
    return np.reshape(figures, (job.evaluate.repeats, job.evaluate.folds, -1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(PAPER))
    parser.add_argument("--data", type=Path, required=True, help="holds NAME.csv.gz files")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--set", action="append", default=[], type=parse_assignment)
    arguments, means = parser.parse_args(), []
    heads = ("paper %", "test %", "spread", "train %", "features", "operations", "cycles", "CPU s")
    print(f"{'set':<10}" + "".join(f"{head:>11}" for head in heads))
    for name in arguments.names:
        given = {"data.path": arguments.data / f"{name}.csv.gz", "evaluate.repeats": arguments.runs}
        started = time.process_time()
        figures = cross_validate(make_job(JOB, given, dict(arguments.set)))
        seconds = (time.process_time() - started) / figures[..., 0].size
        errors = 100 * figures[..., 0].sum(axis=1) / figures[..., 1].sum(axis=1)
        means.append(errors.mean())
        row = (PAPER.get(name, np.nan), errors.mean(), errors.std(), *figures[..., 2:].mean(axis=(0, 1)), seconds)
        print(f"{name:<10}" + "".join(f"{value:>11.2f}" for value in row), flush=True)
    print(f"{'mean':<21}{np.mean(means):>11.2f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
