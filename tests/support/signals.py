"""Small studies on tables where one column holds the signal."""

import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score

from islands import IslandClassifier
from islands.io.build import table_from_memory
from islands.settings import DataSettings

QUICK = {"islands.count": 1, "islands.kinds": ["elm"], "budget.epochs": 1, "budget.effort": 0.2}


def noise(random, rows, columns=3):
    return pd.DataFrame(random.normal(size=(rows, columns)).round(4)).add_prefix("x")


def table_of(frame, labels=None, **settings):
    labels = np.arange(frame.shape[0]) % 2 if labels is None else labels
    return table_from_memory(frame, labels, None, DataSettings(**settings))


def held_out(frame, labels, training, **settings):
    """The balanced accuracy on the later rows of a model of the first ones, and its features."""
    with warnings.catch_warnings(action="ignore"):
        model = IslandClassifier(settings=QUICK | settings).fit(frame[:training], labels[:training])
        score = balanced_accuracy_score(labels[training:], model.predict(frame[training:]))
    return 100 * score, set(frame.columns[model.support_])
