"""CPU seconds of whole runs, imports included, with scikit-learn in place of our relevance trees or our linear SVM.

python benchmarks/libraries.py --data FOLDER [--names NAME ...] [--parts trees svm] [--repeats 3] [--set KEY=VALUE]...
"""

import argparse
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from islands import cli

NAMES = ["wdbc", "prostate", "spambase", "soybean-large"]


def fitted(estimator: Any, *data: np.ndarray) -> Any:
    from sklearn import config_context

    with config_context(assume_finite=True, skip_parameter_validation=True):
        return estimator.fit(*data)


def importances(
    x: np.ndarray, columns: np.ndarray, labels: np.ndarray, weights: np.ndarray, *others: Any
) -> np.ndarray:
    """As many trees as ours, of the same size."""
    from sklearn.ensemble import ExtraTreesClassifier

    _, samples, tries, _ = others
    (trees, size), labels = samples.shape, labels[: x.shape[1]]
    shape = {"max_features": min(tries, len(columns)), "min_samples_split": 4 + size // 100, "max_samples": size}
    forest = ExtraTreesClassifier(trees, bootstrap=True, random_state=0, **shape)
    return fitted(forest, x[columns].T, labels, weights[labels]).feature_importances_


def separate(signed: np.ndarray, limits: np.ndarray, _: Any) -> np.ndarray:
    """The same problem and tolerance as ours. Every other row is turned over, since it wants two classes."""
    from sklearn.svm import LinearSVC

    signs, svm = (
        1 - np.arange(len(signed)) % 2 * 2,
        LinearSVC(loss="hinge", tol=0.01, fit_intercept=False, random_state=0),
    )
    return fitted(svm, signed * signs[:, None], signs, limits).coef_[0]


# For each part: ours, scikit-learn's, and the job if it is not the default one.
PARTS = {
    "trees": ("islands.prepare.relevance.importances", importances, None),
    "svm": ("islands.models.svm.dual.separate", separate, Path(__file__).parents[1] / "jobs/kp-mobpso.yaml"),
}


def main() -> None:
    from commands import ISLANDS, command_seconds  # not at the top: a swapped run must import no more than a plain one

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds NAME.csv.gz files")
    parser.add_argument("--names", nargs="+", default=NAMES)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--repeats", type=int, default=3, help="the least time counts")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    print(f"{'table':<15}{'part':<7}{'ours':>7}{'scikit-learn':>14}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.names:
            table = arguments.data / f"{name}.csv.gz"
            for part in arguments.parts:
                words = ["run", PARTS[part][2] or table, "--out", Path(folder, "result.h5"), "--overwrite"]
                words += [f"--set={key}" for key in ("threads=1", f"data.path={table}", *arguments.set)]
                commands = [*ISLANDS, *words], [sys.executable, __file__, part, *words]
                ours, theirs = np.min(
                    [[command_seconds(*one) for one in commands] for _ in range(arguments.repeats)], 0
                )
                print(f"{name:<15}{part:<7}{ours:>7.1f}{theirs:>14.1f}{theirs / ours:>7.2f}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:] and sys.argv[1] in PARTS:
        warnings.simplefilter("ignore")
        with patch(*PARTS[sys.argv[1]][:2]):
            sys.exit(cli.main(sys.argv[2:]))
    main()
