"""What the defaults are worth: the archipelago beside one population at equal work, and each choice undone."""

import argparse
import warnings
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from searching import last_state, search_for
from selection import EIGHT, MICROARRAYS, board, ours
from threadpoolctl import threadpool_limits

from islands.methods.kinds import KINDS
from islands.prepare import relevance
from islands.prepare.problem import Problem

EQUAL_WORK = {"budget.epochs": 10, "budget.patience": None}
ARCHIPELAGOS: dict[str, dict[str, Any]] = {
    "one population": {"islands.kinds": "elm", "islands.count": 1, "budget.effort": 16, "elm.population": 16 * 32},
    "no migration": {"migration.topology": "none"},
    "ELM islands": {"islands.kinds": "elm"},
    "default mix": {},
}
UNDONE: dict[str, dict[str, Any]] = {
    "defaults": {},
    "no shrinkage": {"elm.shrinkage": 0},
    "error count": {"elm.loss": "error"},
    "ridge 0.01": {"elm.ridge": 0.01},
    "no direct links": {"elm.direct": False},
    "fixed weights": {"elm.fresh_weights": False},
}


def archipelago(folder: Path) -> None:
    entrants = [
        (name, partial(ours, settings | EQUAL_WORK | {"seed": seed}))
        for name, settings in ARCHIPELAGOS.items()
        for seed in (0, 1)
    ]
    print(board(folder, EIGHT, entrants).to_string())


def fronts(folder: Path) -> None:
    """Whose nominees are on the final front, when every kind has three islands."""
    points: Counter[str] = Counter()
    for name in EIGHT:
        for seed in (0, 1):
            search = search_for(
                folder / f"{name}.csv.gz", {"islands.kinds": list(KINDS), "islands.count": 15, "seed": seed}
            )
            points.update(list(KINDS)[point.island % len(KINDS)] for point in last_state(search).front)
    print(", ".join(f"{kind} {points[kind] / points.total():.0%}" for kind in KINDS), f"of {points.total()} points")


def _without_trees(*arguments: Any) -> list[str]:
    def by_f_test(problem: Problem, features: np.ndarray, _: int) -> np.ndarray:
        return problem.relevance[features] ** 2

    with patch.object(relevance, "_tree_importance", by_f_test):
        return ours({}, *arguments)


def ablation(folder: Path) -> None:
    entrants = [(name, partial(ours, settings)) for name, settings in UNDONE.items()]
    sets = [*MICROARRAYS, "sonar", "musk", "madelon", "spambase"]
    print(board(folder, sets, [*entrants, ("no trees", _without_trees)]).to_string())


def main() -> None:
    parts = {part.__name__: part for part in (archipelago, fronts, ablation)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    for part in args.parts:
        parts[part](args.data)


if __name__ == "__main__":
    main()
