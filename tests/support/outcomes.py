"""Generated tables whose outcome is a number or a survival time, and quick runs on them."""

import numpy as np
import pandas as pd
from clinic import QUICK

import islands

TARGETS = {
    "number": {"data.target": "y"},
    "skewed": {"data.target": "y"},
    "survival": {"data.target": "died", "data.time": "months"},
}


def cohort(kind, rows=150, seed=0, effect=1.0):
    """The outcome follows `age` and, by `effect`, also `marker` and `ward`."""
    random = np.random.default_rng(seed)
    age, marker, ward = random.normal(60, 10, rows), random.normal(5, 2, rows), random.integers(3, size=rows)
    line = 0.08 * (age - 60) + effect * (0.5 * (marker - 5) + (ward == 1))
    table = pd.DataFrame({"age": age, "marker": marker, "ward": np.array(["east", "north", "west"])[ward]})
    table = table.assign(**{f"noise{column}": random.normal(size=rows) for column in range(5)})
    if kind == "survival":
        event, end = random.exponential(24 * np.exp(-line)), random.uniform(10, 60, rows)
        return table.assign(months=np.minimum(event, end) + 0.01, died=(event <= end).astype(int)).round(4)
    line += random.normal(0, 0.5, rows)
    return table.assign(y=10 * np.exp(line) if kind == "skewed" else 100 + 10 * line).round(4)


def study(folder, kind, table=None, **settings):
    """Keywords are job keys, with _ for the first dot."""
    path = folder / "cohort.csv"
    (cohort(kind) if table is None else table).to_csv(path, index=False)
    job = QUICK | TARGETS[kind] | {"evaluate.folds": 2, "model": "linear", "select.max_size": 3}
    job |= {key.replace("_", ".", 1): value for key, value in settings.items()}
    return islands.run(path, settings=job, out=folder / "result.h5", quiet=True)
