"""What the default settings give beside a cross-validated lasso: on public tables, on known truths, and on noise."""

import argparse
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from selection import read, scaled
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from islands import IslandClassifier, run
from islands.job.schema import parse_assignment

TUNED_ON = ["colon", "prostate", "sonar", "wdbc", "z-alizadeh-sani", "alzheimer", "mdrr", "musk", "spambase"]
UNSEEN = ["leukemia", "arcene", "ionosphere", "madelon", "chess", "attrition", "cells", "pcmac"]
# Rows, columns, how many of the first columns are real, and the log-odds from those.
TRUTHS = {
    "few rows": (80, 1500, 2, lambda x: 2.2 * x[0] - 1.6 * x[1]),
    "fading": (300, 400, 10, lambda x: 1.4 * 0.78 ** np.arange(10) @ x),
    "rare class": (800, 150, 3, lambda x: x.sum(axis=0) - 3.5),
    "bends": (500, 120, 3, lambda x: 2 * np.abs(x[0]) - 2.4 * (x[1] > 0.4) + 0.7 * x[2] - 0.8),
    "tall": (6000, 40, 5, lambda x: x[0] - 0.6 * x[1] + 0.25 * x[2] + 0.8 * x[3] * x[4]),
}
NOISE = [(50, 3000, 0.5), (120, 400, 0.4), (200, 12, 0.5), (400, 80, 0.1), (1000, 30, 0.3)]  # rows, columns, cases
FRESH_ROWS = 3000


def both(frame: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> dict[str, tuple[Any, Any]]:
    """Each method's chances of class 1 for the test rows, and the features that it uses."""
    ours, (x, owners) = IslandClassifier().fit(frame.iloc[train], y[train]), scaled(frame, train)
    options = {"l1_ratios": [1], "solver": "liblinear", "scoring": "neg_log_loss", "tol": 1e-2, "random_state": 0}
    lasso = LogisticRegressionCV(Cs=np.geomspace(0.02, 2, 8), **options).fit(x[train], y[train])
    return {
        "islands": (ours.predict_proba(frame.iloc[test])[:, 1], frame.columns[ours.support_]),
        "lasso": (lasso.predict_proba(x[test])[:, 1], pd.Index(owners)[lasso.coef_[0] != 0].unique()),
    }


def means(rows: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(rows).groupby(["table", "method"], sort=False).mean().unstack()


def public(args: argparse.Namespace) -> None:
    rows = []
    for name in args.sets:
        frame, y = read(args.data, name)
        for train, test in StratifiedKFold(shuffle=True, random_state=0).split(frame, y):
            for method, (chances, used) in both(frame, y, train, test).items():
                figures = {"brier": np.mean((chances - y[test]) ** 2), "right": np.mean((chances > 0.5) == y[test])}
                rows.append({"table": name, "method": method, "features": len(used)} | figures)
        print(means(rows).tail(1).round(4).to_string(header=name == args.sets[0], index_names=False), flush=True)
    table = means(rows)
    ratios = table.xs("islands", axis=1, level=1) / table.xs("lasso", axis=1, level=1)
    print(table.mean().round(4).to_string())
    print(f"median share of the lasso's features: {ratios.features.median():.2f}")
    print("over 10% above the lasso's Brier score:", ratios.brier[ratios.brier > 1.1].round(2).to_dict())


def known(args: argparse.Namespace) -> None:
    """Regret is 100 times the mean squared distance from the true chances."""
    rows = []
    for name, (count, columns, real, log_odds) in TRUTHS.items():
        for seed in range(args.seeds):
            random = np.random.default_rng([seed, count])
            frame = pd.DataFrame(random.standard_normal((count + FRESH_ROWS, columns))).add_prefix("x")
            truth, test = expit(log_odds(frame.to_numpy()[:, :real].T)), np.arange(count, len(frame))
            y = (random.random(len(frame)) < truth).astype(int)
            for method, (chances, used) in both(frame, y, np.arange(count), test).items():
                false, regret = len(used.difference(frame.columns[:real])), 100 * np.mean((chances - truth[test]) ** 2)
                rows.append(
                    {"table": name, "method": method, "regret": regret, "real": len(used) - false, "false": false}
                )
    print(means(rows).round(2).to_string())


def noise(args: argparse.Namespace) -> None:
    named = significant = 0
    with tempfile.TemporaryDirectory() as scratch:
        options: dict[str, Any] = {"out": Path(scratch, "noise.h5"), "overwrite": True, "quiet": True}
        for seed, (rows, columns, share) in enumerate(NOISE * 8):
            random = np.random.default_rng(seed)
            frame = pd.DataFrame(random.standard_normal((rows, columns))).add_prefix("x")
            frame["label"] = np.where(random.permutation(rows) < share * rows, "case", "control")
            result = run(frame, settings={"threads": 1} | dict(args.set), **options)
            named, significant = named + bool(result.selected), significant + (result.p_value < 0.05)
    print(f"of {8 * len(NOISE)} tables of noise, {named} name a feature, and {significant} have a p-value below 0.05")


def main() -> None:
    parts = {"public": public, "known": known, "noise": noise}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--sets", nargs="+", default=TUNED_ON + UNSEEN)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--set", type=parse_assignment, action="append", default=[], help="for the studies of noise")
    args = parser.parse_args()
    warnings.simplefilter("ignore")  # of the lasso's convergence, and of tables without signal
    with threadpool_limits(1):
        for part in args.parts:
            parts[part](args)


if __name__ == "__main__":
    main()
