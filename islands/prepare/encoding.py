"""How raw features become scaled columns. It is learnt from training rows alone, and kept with the model."""

from typing import NamedTuple

import numpy as np

NUMERIC, MISSING = -2, -3  # in place of a level; -1 is a category that training never saw, and matches nothing
LIMIT = 5.0  # standard deviations


class Encoding(NamedTuple):
    """One entry for each column. A numeric feature has one column, and a text feature one for each common level."""

    feature: np.ndarray  # ascending
    level: np.ndarray
    low: np.ndarray  # values are cut to low..high, so that one wild cell does not flatten the others
    high: np.ndarray
    centre: np.ndarray
    scale: np.ndarray

    def of(self, features: np.ndarray) -> "Encoding":
        """The encoding of a table that has only these features, which are ascending."""
        kept = np.isin(self.feature, features)
        return Encoding(np.searchsorted(features, self.feature[kept]), *(field[kept] for field in self[1:]))

    def cells(self, raw: np.ndarray, column: np.ndarray) -> np.ndarray:
        """Encode raw cells, each for its column. A missing number becomes the training mean."""
        level = self.level[column]
        if (level != NUMERIC).any():
            raw = np.where(level == NUMERIC, raw, np.where(np.isnan(raw), MISSING, raw) == level)
        scaled = (np.clip(raw, self.low[column], self.high[column]) - self.centre[column]) / self.scale[column]
        scaled[np.isnan(scaled)] = 0
        return np.clip(scaled, -LIMIT, LIMIT, out=scaled).astype(np.float32)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Dense (rows, features) to (rows, columns)."""
        return self.cells(values[:, self.feature], np.arange(len(self.feature)))
