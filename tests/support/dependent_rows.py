"""Generated tables whose rows are not independent, and tables that only look so. The label is the last column."""

import numpy as np
import pandas as pd

from islands.io.frames import source_of
from islands.io.read import table_in_source
from islands.settings import DataSettings


def table_of(frame, **settings):
    return table_in_source(source_of(frame), DataSettings(**settings))


def noise(random, rows, columns=8):
    return pd.DataFrame(random.normal(size=(rows, columns)).round(3)).add_prefix("x")


def labelled(frame, is_ill):
    return frame.assign(outcome=np.where(is_ill, "ill", "well"))


def days(rows):
    return pd.date_range("2019-03-01", periods=rows).strftime("%Y-%m-%d")


def runs(random, rows, length=20):
    return np.cumsum(random.random(rows) < 1 / length) % 2 == 0


def oversampled(random, jitter=0.0, common=135, rare=15, columns=8):
    """Noise, whose rare class was copied until it is as large as the other. Also each row's original."""
    who = random.permutation(np.append(np.arange(common), np.repeat(np.arange(rare) + common, common // rare)))
    frame = noise(random, common + rare, columns).iloc[who].reset_index(drop=True)
    return labelled(frame + jitter * noise(random, len(who), columns), who >= common), who


def replicates(random, spread=0.1, patients=60, each=3, columns=20):
    """Noise, with several rows for each patient. Also each row's patient."""
    who = np.repeat(np.arange(patients), each)
    frame = noise(random, patients, columns).iloc[who].reset_index(drop=True)
    return labelled(frame + spread * noise(random, len(who), columns), who % 2 == 0), who


def drifting(random, rows=600, walks=8, columns=8):
    """Random walks and noise, which have nothing to do with the label's runs."""
    frame = noise(random, rows, columns)
    frame.iloc[:, :walks] = frame.iloc[:, :walks].cumsum()
    return labelled(frame, runs(random, rows))


def panel(random, series=8, rows=150, shared=False):
    """Series on the same days, day by day. If `shared`, they follow one drift and one run of labels."""
    common = drifting(random, rows)
    parts = [common.copy() if shared else drifting(random, rows) for _ in range(series)]
    for number, part in enumerate(parts):
        part.iloc[:, :-1] += noise(random, rows) / 2
        part.insert(0, "shop", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"[number])
        part.insert(0, "date", days(rows))
    return pd.concat(parts).sort_values("date", kind="stable").reset_index(drop=True)


def with_first(frame, name, cells):
    return pd.concat([pd.DataFrame({name: np.asarray(cells)}, frame.index), frame], axis=1)
