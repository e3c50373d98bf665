"""Numbers, survival times and covariates, on generated tables whose truth is known.

python benchmarks/tasks.py [--parts known confounded rate agreement] [--seeds 10] [--first-seed 0]
"""

import argparse
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from islands import IslandClassifier, IslandRegressor, IslandSurvival
from islands.driver import search
from islands.io.build import table_from_memory
from islands.job.schema import make_job
from islands.targets.survival import JUDGED, Survival

BLOCK, FRESH_ROWS = 10, 2000
# Rows, columns, how many blocks begin with a real column, and the signal from those.
TRUTHS: dict[str, tuple[int, int, int, Callable[[np.ndarray], np.ndarray]]] = {
    "noise": (150, 500, 0, lambda z: z.sum(axis=0)),
    "tall noise": (600, 40, 0, lambda z: z.sum(axis=0)),
    "weak": (150, 300, 4, lambda z: 0.45 * z.sum(axis=0)),
    "clear": (400, 200, 5, lambda z: 0.6 * z.sum(axis=0)),
    "curved": (400, 100, 4, lambda z: 0.5 * z[0] ** 2 + 0.8 * z[1] * z[2] + 0.6 * z[3]),
}


def outcome(task: str, signal: np.ndarray, censor: np.ndarray, random: np.random.Generator) -> Any:
    """`censor` shortens the follow-up of a survival study, and has no part in any outcome."""
    if task == "classification":
        return (2 * signal + random.logistic(size=len(signal)) > 0).astype(int)
    if task == "survival":
        times, ends = random.exponential(np.exp(-signal)), random.exponential(2 * np.exp(-censor))
        return np.rec.fromarrays([times <= ends, np.minimum(times, ends)], names="event,time")
    numbers = signal + random.standard_normal(len(signal))
    return np.exp(numbers) if task == "skewed" else numbers


def known(seeds: range) -> None:
    """Columns come in correlated blocks, and a feature is false if its block has no real one. The last one censors."""
    rows = []
    for task in ("regression", "skewed", "survival"):
        for name, (count, columns, real, signal) in TRUTHS.items():
            for seed in seeds[:: 1 + (task == "skewed")]:
                random = np.random.default_rng([seed, count, columns, len(task)])
                x = 0.3**0.5 * np.repeat(random.standard_normal((count + FRESH_ROWS, columns // BLOCK)), BLOCK, axis=1)
                x += 0.7**0.5 * random.standard_normal(x.shape)
                y = outcome(task, signal(x.T[: real * BLOCK : BLOCK]), x[:, -1], random)
                model = (IslandSurvival if task == "survival" else IslandRegressor)().fit(x[:count], y[:count])
                found, fresh = np.flatnonzero(model.q_values_ <= 0.1), y[count:]
                row = {"task": task, "table": name, "names any": model.support_.any()}
                row |= {"false": model.support_[real * BLOCK :].sum(), "censor": model.support_[-1]}
                row["fdr"] = np.mean(found >= real * BLOCK) if len(found) else 0.0
                row["power"] = np.isin(np.arange(real) * BLOCK, found).mean() if real else np.nan
                if task != "survival":
                    low, high = model.predict_interval(x[count:]).T
                    row["covered"] = np.mean((low <= fresh) & (fresh <= high))
                rows.append(row | {"score": model.score(x[count:], fresh)})
    print(pd.DataFrame(rows).groupby(["task", "table"], sort=False).mean().round(3).to_string(), flush=True)


def confounded(seeds: range) -> None:
    """Age and sex move the outcome and ten proxies. One other column is a real marker."""
    rows = []
    for task, estimator in (
        ("classification", IslandClassifier),
        ("regression", IslandRegressor),
        ("survival", IslandSurvival),
    ):
        for seed in seeds:
            random = np.random.default_rng([seed, len(task)])
            x, age, sex = random.standard_normal((300, 200)), random.standard_normal(300), random.integers(2, size=300)
            x[:, 1:6] += 2 * age[:, None]
            x[:, 6:9] += 4 * sex[:, None]
            x[:, 9:11] += age[:, None] ** 2
            y = outcome(task, 0.8 * age + 0.2 * age**2 + sex - 0.7 + 0.5 * x[:, 0], 0 * age, random)
            frame = pd.DataFrame(x).add_prefix("x").assign(age=60 + 10 * age, sex=np.array(["f", "m"])[sex])
            chosen = estimator(settings={"data.covariates": ["age", "sex"]}).fit(frame, y).support_
            rows.append({"task": task, "runs": 1, "marker": chosen[0], "any proxy": chosen[1:11].any()})
    print(pd.DataFrame(rows).groupby("task", sort=False).sum().to_string(), flush=True)


def rate(seeds: range) -> None:
    """Subsets scored in a CPU second by ELM islands, on the same columns."""
    job, rows = make_job({"islands.kinds": "elm", "select.size": 10, "budget.epochs": 3, "threads": 1}), []
    for seed in seeds:
        x = (random := np.random.default_rng(seed)).standard_normal((500, 300))
        for task in ("classification", "regression", "survival"):
            table = table_from_memory(x, outcome(task, x[:, :5].sum(axis=1), 0 * x[:, 0], random), None, job.data)
            history = search(job, table, "features").runs[0].search.history
            rows.append({"task": task, "rate": sum(s.evaluations for s in history) / sum(s.seconds for s in history)})
    print(pd.DataFrame(rows).groupby("task").median().round().to_string(), flush=True)


def agreement(seeds: range) -> None:
    """The largest differences from scikit-survival, on times with many ties. It must be installed for this."""
    from sksurv import metrics
    from sksurv.linear_model import CoxPHSurvivalAnalysis

    rows = []
    for seed in seeds:
        x = (random := np.random.default_rng(seed)).standard_normal((400, 4))
        y = outcome("survival", x @ [0.8, -0.5, 0.4, 0.3], 0 * x[:, 0], random)
        y["time"] = np.ceil(8 * y["time"])
        target, twin = Survival.of(y["time"], y["event"]), CoxPHSurvivalAnalysis().fit(x, y)
        model = IslandSurvival(4, settings={"model": "linear"}).fit(x, y)
        risks, survival = model.predict(x).round(1), model.predict_survival(x, target.horizons)
        ours, horizon = target.metrics([(risks, survival)], []), target.horizons[JUDGED]
        rows.append(
            {
                "Cox solver": max(abs(target.risk_sets.fit(x.T, target.row_weights, 0)[0] - twin.coef_)),
                "model, as a share": max(
                    abs(np.linalg.lstsq(x - x.mean(axis=0), model.predict(x))[0] / twin.coef_ - 1)
                ),
                "concordance": ours["concordance"].value
                - metrics.concordance_index_censored(y["event"], y["time"], risks)[0],
                "Brier score": ours["brier"].value - metrics.brier_score(y, y, survival[:, JUDGED], horizon)[1][0],
            }
        )
    print(pd.DataFrame(rows).abs().max().to_string(), flush=True)


def main() -> None:
    parts = {"known": known, "confounded": confounded, "rate": rate, "agreement": agreement}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts)[:3])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    warnings.simplefilter("ignore")  # of tables without signal
    with threadpool_limits(1):
        for part in args.parts:
            parts[part](range(args.first_seed, args.first_seed + args.seeds))


if __name__ == "__main__":
    main()
