"""Each island's kind, seed, activation and hidden size."""

import numpy as np

from islands.compiled.randomness import GOLDEN, derive
from islands.search.epoch import Island
from islands.settings import MOST_HIDDEN, Settings

_GENTLE, _HARSH = 0.002, 0.06  # the range of the islands' pressures


def roster(settings: Settings, fold: int, rows: int) -> list[Island]:
    section = settings.islands
    low, high = (units if units >= 1 else units * rows for units in (section.hidden[0], section.hidden[-1]))
    islands = []
    for index in range(section.total):
        kind = section.kinds[index % len(section.kinds)]
        nth = sum(name == kind for name in section.kinds) * (index // len(section.kinds))
        nth += section.kinds[: index % len(section.kinds)].count(kind)
        hidden = low + (high - low) * np.random.default_rng(derive(settings.seed, "hidden", index)).random()
        pressure = _GENTLE * (_HARSH / _GENTLE) ** (index * GOLDEN % 1)
        islands.append(
            Island(
                index=index,
                kind=kind,
                nth=nth,
                seed=derive(settings.seed, fold, index),
                activation=section.activations[nth % len(section.activations)],
                hidden=min(max(round(hidden), 1), MOST_HIDDEN),
                pressure=0.0 if settings.select.size == "best" else pressure,
            )
        )
    return islands
