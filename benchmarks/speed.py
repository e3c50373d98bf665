"""Subsets cross-validated per CPU second by an ELM of 50 units: whole searches beside the peers, on one core."""

import argparse
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Self

import hpelm
import numpy as np
from scipy.linalg import blas, lapack
from searching import last_state, scored, search_for
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn_genetic import GAFeatureSelectionCV
from threadpoolctl import threadpool_limits

from islands.methods.elm.layer import Network
from islands.methods.elm.objective import ElmObjective
from islands.methods.method import Search
from islands.prepare.problem import gather

SIZES = {"ionosphere": 17, "spambase": 28, "colon": 20}
UNITS, FOLDS = 50, 5
Peer = Callable[[np.ndarray, np.ndarray, int], int]  # scores some subsets of a size, and says how many


def elm_search(path: Path, size: int) -> Search:
    """At the default effort, with breeding, migration and the referee."""
    return search_for(path, {"select.size": size, "islands.hidden": UNITS - size, "islands.kinds": "elm"})


def folds_of(rows: int) -> list[tuple[np.ndarray, np.ndarray]]:
    return [(np.flatnonzero(test == 0), np.flatnonzero(test)) for test in np.arange(rows) % FOLDS == np.c_[:FOLDS]]


def hpelm_loop(x: np.ndarray, y: np.ndarray, size: int) -> int:
    random, folds = np.random.default_rng(0), folds_of(len(y))
    for _ in range(50):
        chosen = x[:, random.choice(x.shape[1], size, replace=False)]
        elm = hpelm.ELM(size, 1, precision="single", norm=3.0, tprint=1e9)
        elm.add_neurons(UNITS, "tanh")
        for train, test in folds:
            elm.train(chosen[train], y[train, None])
            np.mean(np.sign(elm.predict(chosen[test])[:, 0]) == y[test])
    return 50


def numpy_loop(x: np.ndarray, y: np.ndarray, size: int) -> int:
    """One hidden layer for each subset, and a ridge solve for each fold."""
    random, folds = np.random.default_rng(0), folds_of(len(y))
    weights = (random.standard_normal((x.shape[1] + 1, UNITS)) / size**0.5).astype(np.float32)
    ridge = 3 * np.eye(UNITS, dtype=np.float32)
    for _ in range(50):
        subset = random.choice(x.shape[1], size, replace=False)
        hidden = np.tanh(x[:, subset] @ weights[subset] + weights[-1])
        for train, test in folds:
            known = hidden[train]
            output = lapack.sposv(known.T @ known + ridge, known.T @ y[train])[1]
            np.mean(np.sign(hidden[test] @ output) == y[test])
    return 50


class NumpyElm(ClassifierMixin, BaseEstimator):
    fits = 0

    def _hidden(self, x: np.ndarray) -> np.ndarray:
        return np.tanh(x @ self.weights_[1:] + self.weights_[0])

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        NumpyElm.fits += 1
        self.classes_ = np.array([-1, 1])
        self.weights_ = (
            np.random.default_rng(0).standard_normal((x.shape[1] + 1, UNITS), np.float32) / x.shape[1] ** 0.5
        )
        hidden = self._hidden(x)
        self.output_ = np.linalg.solve(hidden.T @ hidden + 3 * np.eye(UNITS, dtype=np.float32), hidden.T @ y)
        return self

    def predict(self, x: np.ndarray) -> np.ndarray:
        return np.where(self._hidden(x) @ self.output_ > 0, 1, -1)


def genetic_opt(x: np.ndarray, y: np.ndarray, size: int) -> int:
    NumpyElm.fits = 0
    options = {"population_size": 20, "generations": 2, "max_features": size, "verbose": False, "refit": False}
    GAFeatureSelectionCV(NumpyElm(), cv=FOLDS, scoring="accuracy", **options).fit(x, y.astype(int))
    return NumpyElm.fits // FOLDS


def rate(count: Callable[[], float], seconds: float = 0.5) -> float:
    started, total = time.process_time(), 0.0
    while (spent := time.process_time() - started) < seconds:
        total += count()
    return total / spent


def compare(path: Path, size: int, rounds: int) -> dict[str, float]:
    search = elm_search(path, size)
    problem = search.problem
    x = gather(problem.columns, np.arange(len(problem.relevance)), 0, len(problem.target)).T.copy()
    y = (2 * problem.target.classes.labels - 1).astype(np.float32)
    peers: dict[str, Peer] = {"hpelm": hpelm_loop, "NumPy loop": numpy_loop, "sklearn-genetic-opt": genetic_opt}
    racers = {"islands": lambda: scored(last_state(search))} | {
        name: lambda p=peer: p(x, y, size) for name, peer in peers.items()
    }
    for racer in racers.values():
        racer()  # compiles, and fills caches
    rates = [
        [rate(racer) for racer in racers.values()] for _ in range(rounds)
    ]  # in turns, so that noise hits all alike
    return dict(zip(racers, np.median(rates, axis=0), strict=True))


def share_of_sgemm(path: Path, size: int = 50, hidden: int = 156) -> tuple[float, float]:
    """The kernel's and sgemm's GFLOP/s. Only the multiply-adds of H, H'H, R and Q are counted, triangles as halves."""
    problem, random = elm_search(path, 10).problem, np.random.default_rng(0)
    rows, units = len(problem.target), hidden + 1
    objective = ElmObjective(problem, range(rows), Network(0, 3, hidden, 1.0, 3.0, False, 1))
    subsets = np.sort([random.choice(len(problem.relevance), size, replace=False) for _ in range(20)]).astype(np.int32)
    flops, square = 2 * (rows * size * hidden + rows * units**2 + units**3 / 6), np.ones((2000, 2000), np.float32).T
    ours = [flops * rate(lambda: len(objective(subsets))) for _ in range(3)]
    theirs = [2 * 2000**2 * rate(lambda: len(blas.sgemm(1, square, square))) for _ in range(3)]
    return np.median(ours) / 1e9, np.median(theirs) / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    over_hpelm = []
    for name, size in SIZES.items():
        rates = compare(args.data / f"{name}.csv.gz", size, args.rounds)
        ours = rates.pop("islands")
        over_hpelm.append(ours / rates["hpelm"])
        print(f"{name}, {size} features: islands {ours:,.0f}", end="")
        print("".join(f"; {peer} {theirs:,.0f} ({ours / theirs:.1f}x)" for peer, theirs in rates.items()), flush=True)
    print(f"geometric mean over hpelm: {np.exp(np.mean(np.log(over_hpelm))):.1f}x")
    ours, theirs = share_of_sgemm(args.data / "madelon.csv.gz")
    print(f"madelon, 156 hidden units: kernel {ours:.0f} GFLOP/s, sgemm {theirs:.0f} ({ours / theirs:.0%})")


if __name__ == "__main__":
    main()
