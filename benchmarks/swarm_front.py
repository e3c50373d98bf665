"""The front of 10-gene subsets: one swarm island beside pymoo's NSGA-II, at the same number of evaluations.

python benchmarks/swarm_front.py --data FOLDER [--set swarm.cut=100] [--set KEY=VALUE]...
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.crossover import Crossover
from pymoo.core.mutation import Mutation
from pymoo.core.problem import Problem
from pymoo.indicators.hv import HV
from pymoo.optimize import minimize
from searching import reseeded, scored, search_for, states
from swarm_common import ONE_SWARM, parse
from threadpoolctl import threadpool_limits

from islands.methods.method import Search
from islands.methods.swarm.search import archive_of
from islands.prepare.problem import gather

SIZE, POPULATION, EVALUATIONS = 10, 100, 10_000
JOB = ONE_SWARM | {"budget.epochs": 10_000, "budget.patience": None, "swarm.archive": POPULATION}
Objectives = Callable[[np.ndarray], np.ndarray]


def vectorised(search: Search) -> Objectives:
    """Relevance and dissimilarity in NumPy. They judge both fronts."""
    prepared, signed = search.prepared["swarm"], search.settings.section("swarm").dissimilarity == "signed"
    x = gather(search.problem.columns, prepared["columns"], 0, len(search.problem.target))
    x -= x.mean(axis=1, keepdims=True)
    x /= np.maximum(np.linalg.norm(x, axis=1, keepdims=True), 1e-12)
    upper = np.triu_indices(SIZE, 1)

    def objectives(subsets: np.ndarray) -> np.ndarray:
        r = (x[subsets] @ x[subsets].swapaxes(1, 2))[:, *upper]
        return np.column_stack([prepared["nodes"][subsets].mean(axis=1), 1 - (r if signed else abs(r)).mean(axis=1)])

    return objectives


def hypervolume(points: np.ndarray) -> float:
    return float(HV(ref_point=np.zeros(2))(-points))


def nsga2(search: Search, objectives: Objectives, seed: int) -> tuple[float, float]:
    """Hypervolume and CPU seconds. It gets vectorised operators that keep the size, and the swarm's start and odds."""
    space, random = search.space, np.random.default_rng(seed)

    def draw(*shape: int) -> np.ndarray:
        return space.drawn(random.random(shape))

    def distinct(genes: np.ndarray) -> np.ndarray:
        """Of each row, ten different genes: those that occur twice, and then a random few."""
        genes = np.sort(genes)
        keys, twice = random.random(genes.shape), genes[:, 1:] == genes[:, :-1]
        keys[:, :-1][twice], keys[:, 1:][twice] = -1, 2
        return np.sort(np.take_along_axis(genes, np.argsort(keys)[:, :SIZE], axis=1))

    class Genes(Problem):
        def _evaluate(self, x: np.ndarray, out: dict[str, Any], *_: Any, **__: Any) -> None:
            out["F"] = -objectives(x.astype(int))

    class Mix(Crossover):
        def _do(self, problem: Problem, x: np.ndarray, **_: Any) -> np.ndarray:
            return np.stack([distinct(np.hstack(x)) for _ in range(2)])

    class Swap(Mutation):
        def _do(self, problem: Problem, x: np.ndarray, **_: Any) -> np.ndarray:
            x, new = x.copy(), draw(len(x))
            rows = np.flatnonzero((x != new[:, None]).all(axis=1))
            x[rows, random.integers(SIZE, size=len(rows))] = new[rows]
            return np.sort(x)

    start = distinct(draw(POPULATION, 10 * SIZE))
    start[0] = np.sort(search.prepared["swarm"]["ranked"][:SIZE])
    algorithm = NSGA2(POPULATION, sampling=start, crossover=Mix(2, 2), mutation=Swap(prob=0.5))
    started = time.process_time()
    result = minimize(Genes(n_var=SIZE, n_obj=2, vtype=int), algorithm, ("n_eval", EVALUATIONS), seed=seed)
    seconds = time.process_time() - started
    return hypervolume(objectives(result.X.astype(int))), seconds


def swarm(search: Search, objectives: Objectives, seed: int) -> np.ndarray:
    """Hypervolume and CPU seconds after each epoch that ends within the evaluations."""
    search, trail = reseeded(search, seed), []
    started = time.process_time()
    for state in states(search):
        if scored(state) > EVALUATIONS:
            break
        trail.append((state.states[0], time.process_time() - started))
    return np.array([(hypervolume(objectives(archive_of(state).members()[0])), at) for state, at in trail])


def main() -> None:
    tables, seeds, settings = parse(__doc__)
    print("Medians over the seeds. `reach` is our CPU time until we have pymoo's final hypervolume.")
    print(f"{'table':<16}{'pymoo':>9}{'ours':>9}{'pymoo ms':>10}{'reach ms':>10}{'share':>7}")
    for path in tables:
        search = search_for(path, JOB | settings)
        objectives = vectorised(search)
        swarm(search, objectives, 0)  # loads the kernels
        theirs, spent = np.median([nsga2(search, objectives, seed) for seed in seeds], axis=0)
        trails = [swarm(search, objectives, seed) for seed in seeds]
        ours = np.median([trail[-1, 0] for trail in trails])
        reach = np.median([trail[trail[:, 0] >= theirs, 1].min(initial=np.inf) for trail in trails])
        print(f"{path.name:<16}{theirs:>9.4f}{ours:>9.4f}{spent * 1e3:>10.0f}{reach * 1e3:>10.1f}{reach / spent:>7.3f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
