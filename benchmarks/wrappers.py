"""Features for a given estimator: its held-out error, fits and CPU time beside other wrappers around it."""

import argparse
import random
import sys
import time
import warnings
from itertools import product
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from mlxtend.feature_selection import SequentialFeatureSelector
from selection import EIGHT, read, size_for
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn_genetic import GAFeatureSelectionCV
from threadpoolctl import threadpool_limits

from islands import IslandSelector

ROWS, COLUMNS, FOLDS = 200, 60, 3  # cut, like the trees and the generations, so that the peers end in minutes
ESTIMATORS = {
    "logistic": LogisticRegression(),
    "neighbours": KNeighborsClassifier(),
    "forest": RandomForestClassifier(10, random_state=0),
    "lightgbm": LGBMClassifier(n_estimators=20, learning_rate=0.2, min_child_samples=10, n_jobs=1, verbose=-1),
}


def sample(folder: Path, name: str, seed: int) -> list[np.ndarray]:
    """Training and test rows of the columns that vary most, in standard deviations. Categories are numbered."""
    frame, y = read(folder, name)
    texts = {column: frame[column].factorize()[0] for column in frame.select_dtypes(exclude="number")}
    x = frame.assign(**texts).to_numpy(float)
    x, new, y, new_y = train_test_split(x, y, train_size=min(ROWS, len(y) * 2 // 3), stratify=y, random_state=seed)
    kept = np.sort(np.argsort(-x.std(axis=0), kind="stable")[:COLUMNS])
    scaled = [((own - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-9)).clip(-5, 5)[:, kept] for own in (x, new)]
    return [*scaled, y, new_y]


def islands(estimator: Any, x: np.ndarray, y: np.ndarray, size: int) -> np.ndarray:
    return IslandSelector(size, estimator=estimator, cv=FOLDS).fit(x, y).get_support(indices=True)


def no_estimator(estimator: Any, x: np.ndarray, y: np.ndarray, size: int) -> np.ndarray:
    return IslandSelector(size).fit(x, y).get_support(indices=True)


def mlxtend(estimator: Any, x: np.ndarray, y: np.ndarray, size: int) -> np.ndarray:
    with patch("mlxtend.feature_selection.utilities.sklearn_version", "1.9"):  # it takes "1.10" for older than "1.4"
        return np.array(SequentialFeatureSelector(estimator, size, cv=FOLDS).fit(x, y).k_feature_idx_)


def genetic(estimator: Any, x: np.ndarray, y: np.ndarray, size: int) -> np.ndarray:
    """It takes a largest size, and may keep fewer."""
    random.seed(0)
    np.random.seed(0)
    search = GAFeatureSelectionCV(
        estimator, FOLDS, max_features=size, population_size=20, generations=14, verbose=False
    )
    return np.flatnonzero(search.fit(x, y).support_)


def rfe(estimator: Any, x: np.ndarray, y: np.ndarray, size: int) -> np.ndarray:
    return RFE(estimator, n_features_to_select=size).fit(x, y).get_support(indices=True)


METHODS = {method.__name__: method for method in (islands, no_estimator, mlxtend, genetic, rfe)}


def trial(folder: Path, seed: int, name: str, kind: str, method: str) -> dict[str, Any]:
    (x, new, y, new_y), estimator = sample(folder, name, seed), ESTIMATORS[kind]
    fit, fits = type(estimator).fit, []

    def counted(self: Any, X: Any, y: Any) -> Any:
        fits.append(1)
        return fit(self, X, y)

    with patch.object(type(estimator), "fit", counted):
        started = time.process_time()
        kept = METHODS[method](estimator, x, y, size_for(x))
        seconds = time.process_time() - started
    error = 100 * np.mean(clone(estimator).fit(x[:, kept], y).predict(new[:, kept]) != new_y)
    return {"error": error, "size": len(kept), "fits": len(fits), "seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--sets", nargs="+", default=EIGHT)
    parser.add_argument("--seeds", nargs="+", type=int, default=[10], help="one split of each set for each")
    parser.add_argument("--methods", nargs="+", default=list(METHODS), choices=METHODS)
    parser.add_argument("--keep", type=Path, help="a file of JSON lines: trials are added to it, and not run again")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    keys = ["seed", "set", "estimator", "method"]
    rows = pd.read_json(args.keep, lines=True).to_dict("records") if args.keep and args.keep.exists() else []
    done = {tuple(row[key] for key in keys) for row in rows}
    for method in {"islands", "no_estimator"} & set(args.methods):  # so that loading the kernels is not timed
        trial(args.data, 0, "wine", "logistic", method)
    for own in product(args.seeds, args.sets, ESTIMATORS, args.methods):
        if own not in done and own[2:] != ("neighbours", "rfe"):  # RFE needs coefficients or importances
            rows.append(dict(zip(keys, own, strict=True)) | trial(args.data, *own))
            print(rows[-1], file=sys.stderr)
            if args.keep:
                pd.DataFrame(rows).to_json(args.keep, orient="records", lines=True)
    table = pd.DataFrame(rows)
    print(table.pivot_table("error", ["estimator", "set"], "method", sort=False).round(1).to_string())
    ours = table["error"].where(table["method"] == "islands").groupby([table[key] for key in keys[:3]]).transform("max")
    groups = table.assign(gap=table["error"] - ours).groupby(["estimator", "method"])
    means = groups[["error", "size", "fits", "seconds", "gap"]].mean()
    print(means.assign(gap_standard_error=groups["gap"].sem()).round(2).to_string())


if __name__ == "__main__":
    main()
