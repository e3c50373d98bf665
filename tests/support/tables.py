"""Generated tables, and a cheap way to search them."""

import numpy as np
import pandas as pd

from islands import IslandSelector

QUICK = {"budget.epochs": 3, "islands.count": 4, "islands.kinds": ["elm"], "evaluate.folds": 3, "threads": 1}


def planted(rows=200, features=30, informative=3, shift=1.2, share=0.5, seed=0):
    """Noise, in which the first few columns are shifted for class `case`."""
    random = np.random.default_rng(seed)
    is_case = random.permutation(rows) < share * rows
    values = random.standard_normal((rows, features))
    values[is_case, :informative] += shift
    return pd.DataFrame(values).add_prefix("f").assign(label=np.where(is_case, "case", "control"))


def fitted(frame, size=None, groups=None, **settings):
    keys = {key.replace("__", "."): value for key, value in settings.items()}
    return IslandSelector(size, settings=keys).fit(frame.iloc[:, :-1], frame.iloc[:, -1], groups)


def chosen(*args, **settings):
    return list(fitted(*args, **settings).get_feature_names_out())
