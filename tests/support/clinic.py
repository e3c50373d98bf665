"""A generated table with awkward names, and a quick run on it, for the tests of what is made from a result."""

import numpy as np
import pandas as pd

import islands

SCRIPT, FORMULA = "<script>alert(1)</script>", "=1+1"
SIGNAL = [SCRIPT, FORMULA, "$ward$ 病"]
QUICK = {"islands.count": 2, "islands.kinds": "elm", "budget.epochs": 2, "budget.effort": 0.05, "threads": 1}


def patients(rows=90, seed=0, classes=("-ve", "+ve")):
    random = np.random.default_rng(seed)
    label = random.permutation(np.arange(rows) % len(classes))
    return pd.DataFrame(
        {
            "patient id": [f"case-{seed}-{row:03}" for row in range(rows)],
            SCRIPT: (700 + 2 * label + random.normal(size=rows)).round(4),
            FORMULA: (300 - 1.5 * label + random.normal(size=rows)).round(4),
            SIGNAL[2]: np.array(["east", "north", "west", "south"])[label + random.integers(2, size=rows)],
            **{f"noise{column}": random.normal(size=rows).round(4) for column in range(12)},
            "outcome": np.array(classes)[label],
        }
    )


def study(folder, table=None, **settings):
    """Keywords are job keys, with _ for the first dot."""
    path = folder / "patients.csv"
    (patients() if table is None else table).to_csv(path, index=False)
    job = QUICK | {"evaluate.folds": 2, "select.include": SIGNAL, "select.max_size": 6, "select.enumerate": False}
    job |= {key.replace("_", ".", 1): value for key, value in settings.items()}
    return islands.run(path, settings=job, out=folder / "result.h5", quiet=True)
