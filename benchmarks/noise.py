"""Held-out cost under attribute noise: jobs/ccaemr.yaml beside greedy reducts, with the same folds, cuts and rules.

python benchmarks/noise.py --data FOLDER [NAME ...]
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from searching import answer

from islands.compiled.randomness import stream
from islands.io.read import read_table
from islands.io.table import Table
from islands.job.schema import make_job, parse_assignment
from islands.methods.coevolution import decisions
from islands.methods.coevolution.neighbourhood import walk
from islands.methods.method import Search
from islands.models.rules import model
from islands.parallel.plans import run_here
from islands.prepare.folds import outer_folds
from islands.prepare.preparation import dense
from islands.search.space import unit_prices
from islands.search.subsets import pack, unpack
from islands.settings import Settings
from islands.study.assessment import fit_predictor
from islands.study.plan import new_study
from islands.study.preparation import prepare

JOB = Path(__file__).parents[1] / "jobs" / "ccaemr.yaml"


def with_noise(table: Table, rate: float, random: np.random.Generator) -> Table:
    """A share of the cells is replaced by draws from their column."""
    rows, pieces = len(table.labels), []
    for start in range(0, len(table.names), 2000):
        piece = table.values[:, start : start + 2000]
        cells = piece.toarray() if sparse.issparse(piece) else piece.copy()
        row, column = np.nonzero(random.random(cells.shape, np.float32) < rate)
        cells[row, column] = cells[random.integers(rows, size=len(row)), column]
        pieces.append(sparse.csc_array(cells) if sparse.issparse(piece) else cells)
    return replace(table, values=sparse.hstack(pieces, "csc") if sparse.issparse(table.values) else np.hstack(pieces))


def greedy(search: Search) -> tuple[int, ...]:
    """Add the attribute that lowers the Gini impurity most for its price, and then drop those not needed."""
    reach = decisions.attributes_of(search)
    space = search.space._replace(most=len(reach))
    trail = walk(decisions.decisions_of(search), space, pack([()], space)[0], space.most, reach, 0.0, stream(0))
    return unpack(trail.subsets[1 + trail.losses[1:].argmin()])


def ours(search: Search) -> tuple[int, ...]:
    return answer(search).subset


def trial(table: Table, job: Settings) -> Iterator[dict]:
    study = new_study(table, job)
    for number, (train, test) in enumerate(outer_folds(table, job.evaluate.folds, [job.seed]), 1):
        fold = run_here(prepare(study, train, number))
        unpriced = fold.search.space._replace(prices=unit_prices(len(table.names)))
        for method, select, search in (
            ("islands", ours, fold.search),
            ("greedy", greedy, replace(fold.search, space=unpriced)),
            ("priced greedy", greedy, fold.search),
        ):
            started = time.process_time()
            subset = select(search)
            seconds, rules = time.process_time() - started, run_here(fit_predictor(study, fold, subset, "rules"))
            figures = model.figures(rules.fitted.arrays, dense(table, test, np.array(subset)), table.labels[test])
            means = {name: losses.mean() for name, losses in figures.items()}
            yield {"method": method, **means, "size": len(subset), "seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds NAME.csv.gz and NAME.svm.gz files")
    parser.add_argument("--set", metavar="KEY=VALUE", action="append", default=[], help="a job key")
    parser.add_argument("names", nargs="*", default=["prostate", "dorothea"])
    arguments = parser.parse_args()
    for name in arguments.names:
        path = next(arguments.data.glob(f"{name}.*.gz"))
        job = make_job(JOB, {"data.path": path}, dict(map(parse_assignment, arguments.set)))
        table, results = read_table(job.data), []
        for seed in range(job.seed, job.seed + job.evaluate.repeats):
            random, seeded = np.random.default_rng(seed), job.model_copy(update={"seed": seed})
            for rate in (0.06, 0.10, 0.14):
                results += [{"noise": rate} | row for row in trial(with_noise(table, rate, random), seeded)]
        folds = pd.DataFrame(results)
        print(name, folds.groupby(["noise", "method"]).mean().round(3), sep="\n")
        costs = folds.groupby("method").decision_cost.apply(np.array)
        for method, own in costs.items():
            excess = own - costs["greedy"]
            error = excess.std(ddof=1) / len(excess) ** 0.5
            print(
                f"{method}: mean cost {own.mean():.4f}, {excess.mean():+.4f} ± {error:.4f} against greedy", flush=True
            )


if __name__ == "__main__":
    main()
