"""CPU seconds and peak memory of `islands predict` on ever more labelled rows of 120 classes."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from launching import ISLANDS

CLASSES, FEATURES = 120, 5
KEYS = ["budget.epochs=1", "budget.effort=0.05", "evaluate.folds=0", "islands.count=2", f"select.size={FEATURES}"]


def write_table(path: Path, rows: int) -> None:
    centres, random = np.random.default_rng(0).normal(0, 3, (CLASSES, FEATURES)), np.random.default_rng(rows)
    with path.open("w") as file:
        for block in range(0, rows, 5000):  # a child's peak counts from this process's size, which must stay small
            labels = random.integers(CLASSES, size=5000)
            table = pd.DataFrame(random.normal(centres[labels]).round(3)).add_prefix("x")
            table.assign(label=[f"class{label}" for label in labels]).to_csv(file, index=False, header=not block)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        table, result = Path(folder, "table.csv"), Path(folder, "result.h5")
        write_table(table, 5000)
        keys = [f"--set={key}" for key in KEYS]
        subprocess.run([*ISLANDS, "run", table, "--out", result, *keys], check=True, capture_output=True)
        for rows in (100_000, 1_000_000):
            write_table(table, rows)
            quiet = subprocess.DEVNULL
            with subprocess.Popen([*ISLANDS, "predict", result, table], stdout=quiet, stderr=quiet) as command:
                _, status, used = os.wait4(command.pid, 0)
            if status:
                raise SystemExit("predict failed.")
            print(f"{rows:>9,} rows: {used.ru_utime + used.ru_stime:.0f} s, {used.ru_maxrss * 1024 / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
