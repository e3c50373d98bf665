"""How soon one perceptron island finds the exact cost front of cleveland, and its speed beside scikit-learn's.

python benchmarks/costs.py --data FOLDER [front] [speed]
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from searching import last_state, scored, search_for, states
from sklearn import config_context
from sklearn.linear_model import SGDClassifier

from islands.archipelago.island import referee_of
from islands.methods.method import Search
from islands.prepare.problem import gather
from islands.search import exhaustive
from islands.search.subsets import costs, undominated

ONE_ISLAND = {"referee": "perceptron", "islands.kinds": "perceptron", "islands.count": 1, "select.enumerate": False}
ALLOWANCE = 2048
CHANCE = 0.5
SIZES = {"cleveland": 6, "ionosphere": 17, "spambase": 28, "colon": 20}
FOLDS = 8


def hypervolume(prices: np.ndarray, losses: np.ndarray, dearest: float, worst: float) -> float:
    best = undominated(prices, losses)
    return float(np.diff(prices[best], append=dearest) @ np.maximum(worst - losses[best], 0))


def shares_of_exact(folder: Path, seed: int, survival: str | None) -> list[float]:
    """Against chance, and against the exact front's worst loss. Without a survival, subsets are drawn at random."""
    settings = {"data.costs": folder / "cleveland.costs.csv", "budget.epochs": 1000, "budget.patience": None}
    search = search_for(
        folder / "cleveland.csv.gz", ONE_ISLAND, settings | {"seed": seed, "perceptron.survival": survival or "front"}
    )
    every = exhaustive.share(search.space, 0, 1)
    prices, losses = costs(search.space.prices, every), referee_of(search)(every)
    drawn = np.random.default_rng(seed).choice(len(every), ALLOWANCE, replace=False)
    found = np.array([prices[drawn], losses[drawn]])
    for state in states(search) if survival else ():
        if scored(state) > ALLOWANCE:
            break
        found = np.array([(point.cost, point.loss) for point in state.front]).T
    corners = [(prices.max(), worst) for worst in (CHANCE, losses[undominated(prices, losses)[0]])]
    return [hypervolume(found[0], found[1], *corner) / hypervolume(prices, losses, *corner) for corner in corners]


def front(folder: Path) -> None:
    print(f"Share of the exact front's hypervolume within {ALLOWANCE} subsets: seeds of 10 at 99%, median, least")
    print(f"{'':<20}{'against chance':>24}{'against the worst point':>26}")
    for name, survival in {"survival: front": "front", "survival: fitness": "fitness", "random subsets": None}.items():
        shares = np.array([shares_of_exact(folder, seed, survival) for seed in range(10)]).T
        cells = [f"{np.sum(share >= 0.99):>7}{np.median(share):>9.2%}{share.min():>9.2%}" for share in shares]
        print(f"{name:<20}{''.join(cells)}")


def peer_model() -> SGDClassifier:
    return SGDClassifier(
        "perceptron", penalty=None, learning_rate="constant", eta0=1, average=True, max_iter=2, tol=None
    )


def sklearn_loop(x: np.ndarray, y: np.ndarray, size: int) -> float:
    """Scoring alone, with no search around it and no input checks."""
    chosen = x[:, np.random.default_rng().choice(x.shape[1], size, replace=False)]
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for test in np.arange(len(y)) % FOLDS == np.c_[:FOLDS]:
            np.mean(peer_model().fit(chosen[~test], y[~test]).predict(chosen[test]) == y[test])
    return 1


def whole_search(search: Search) -> float:
    return scored(last_state(search))


def rate(count: Callable[[], float]) -> float:
    count()
    started, total = time.process_time(), 0.0
    while (spent := time.process_time() - started) < 0.5:
        total += count()
    return total / spent


def speed(folder: Path) -> None:
    print(f"Subsets cross-validated per CPU second\n{'':<20}{'islands':>10}{'scikit-learn':>14}{'ratio':>8}")
    for name, size in SIZES.items():
        search = search_for(folder / f"{name}.csv.gz", ONE_ISLAND, {"select.size": size})
        problem = search.problem
        x = gather(problem.columns, np.arange(len(problem.relevance)), 0, len(problem.target)).T
        ours, theirs = (
            rate(partial(whole_search, search)),
            rate(partial(sklearn_loop, x, problem.target.classes.labels, size)),
        )
        print(f"{f'{name}, {size}':<20}{ours:>10,.0f}{theirs:>14,.0f}{ours / theirs:>8.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds NAME.csv.gz files and cleveland.costs.csv")
    parser.add_argument("parts", nargs="*", default=["front", "speed"])
    arguments = parser.parse_args()
    for part in arguments.parts:
        {"front": front, "speed": speed}[part](arguments.data)


if __name__ == "__main__":
    main()
