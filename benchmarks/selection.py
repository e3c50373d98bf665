"""Held-out error at equal subset size, beside other selectors, judged by models that none of our searches uses."""

import argparse
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from peers import PEERS
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedShuffleSplit
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from islands import IslandSelector
from islands.job.schema import parse_assignment

MICROARRAYS = ["colon", "leukemia", "prostate", "srbct"]
LARGER = ["arcene", "sonar", "ionosphere", "wdbc", "vehicle", "musk", "z-alizadeh-sani"]
LARGER += ["madelon", "spambase", "waveform", "chess", "splice"]
EIGHT = ["colon", "sonar", "ionosphere", "vehicle", "musk", "z-alizadeh-sani", "spambase", "chess"]
Selector = Callable[[pd.DataFrame, np.ndarray, int], list[str]]


def read(folder: Path, name: str) -> tuple[pd.DataFrame, np.ndarray]:
    frame = pd.read_csv(folder / f"{name}.csv.gz", low_memory=False)
    return frame.drop(columns="class"), frame["class"].factorize()[0]


def size_for(frame: pd.DataFrame) -> int:
    return min(10, -(-frame.shape[1] // 4))


def scaled(frame: pd.DataFrame, train: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Every row as z-scores within 5 and indicators of 2, by the training rows; and each column's feature."""
    numbers, texts = frame.select_dtypes("number"), frame.select_dtypes(exclude="number")
    x = numbers.to_numpy(float)
    z = np.nan_to_num((x - np.nanmean(x[train], axis=0)) / (np.nanstd(x[train], axis=0) + 1e-9)).clip(-5, 5)
    levels = [(name, level) for name in sorted(texts) for level in texts[name].iloc[train].dropna().unique()]
    indicators = [np.where(texts[name] == level, 2.0, 0.0) for name, level in levels]
    return np.column_stack([z, *indicators]), [*numbers, *(name for name, _ in levels)]


def ours(settings: dict[str, Any], frame: pd.DataFrame, y: np.ndarray, size: int) -> list[str]:
    return list(IslandSelector(size, settings=settings).fit(frame, y).get_feature_names_out())


def peer(name: str, frame: pd.DataFrame, y: np.ndarray, size: int) -> list[str]:
    (x, features), count = scaled(frame, np.arange(len(y))), size
    while True:  # several columns may belong to one text feature
        names = list(dict.fromkeys(features[column] for column in PEERS[name](x, y, count)))
        if len(names) >= size:
            return names[:size]
        count += size - len(names)


def error(frame: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> float:
    x, judges = scaled(frame, train)[0], (SVC(C=3), RandomForestClassifier(random_state=0))
    return 100 * np.mean([judge.fit(x[train], y[train]).predict(x[test]) != y[test] for judge in judges])


def board(folder: Path, sets: list[str], entrants: list[tuple[str, Selector]], rows: int | None = None) -> pd.DataFrame:
    """Errors in percent, by set and entrant. Entrants of one name, such as several seeds, are averaged."""
    trials = []
    for name in sets:
        frame, y = read(folder, name)
        splitter = RepeatedStratifiedKFold(n_repeats=1 if len(y) >= 400 else 3, random_state=0)
        if rows:
            splitter = StratifiedShuffleSplit(10, train_size=rows, random_state=0)
        for train, test in splitter.split(frame, y):
            for method, select in entrants:
                started = time.process_time()
                names = select(frame.iloc[train], y[train], size_for(frame))
                trials.append((name, method, time.process_time() - started, error(frame[names], y, train, test)))
        print(name, "done", file=sys.stderr)
    results = pd.DataFrame(trials, columns=["set", "method", "seconds", "error"])
    errors, seconds = (results.pivot_table(key, "set", "method", sort=False) for key in ("error", "seconds"))
    errors.loc["mean"], errors.loc["CPU seconds a fit"] = errors.mean(), seconds.mean()
    return errors.round(2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--peers", nargs="*", default=list(PEERS), choices=PEERS)
    parser.add_argument("--seeds", nargs="*", type=int, default=[0, 1, 2])
    parser.add_argument("--rows", type=int, help="train on ten samples of so many rows, and test on the others")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    settings = dict(map(parse_assignment, args.set))
    entrants = [("islands", partial(ours, settings | {"seed": seed})) for seed in args.seeds]
    entrants += [(name, partial(peer, name)) for name in args.peers]
    sets = args.sets or (LARGER if args.rows else MICROARRAYS + LARGER)
    print(board(args.data, sets, entrants, args.rows).to_string())


if __name__ == "__main__":
    main()
