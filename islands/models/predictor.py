"""A fitted model with the preparation of its features: all that is needed to predict new rows."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from islands.io.reading import Reading
from islands.models.calibration import Calibration
from islands.models.fitted import Fitted
from islands.models.model import model_named
from islands.models.profile import Profile
from islands.prepare.encoding import Encoding
from islands.targets.target import Guess

if TYPE_CHECKING:
    from islands.io.table import Table


@dataclass(frozen=True)
class Predictor:
    names: list[str]
    levels: dict[int, list[str]]  # of the text features, by their place in names
    encoding: Encoding
    fitted: Fitted
    reading: Reading = field(default_factory=Reading)
    profile: Profile | None = None  # only the model on all rows has one

    @classmethod
    def on(cls, table: Table, columns: np.ndarray, encoding: Encoding, fitted: Fitted) -> Self:
        levels = {place: table.levels[column] for place, column in enumerate(columns) if column in table.levels}
        names = [table.names[column] for column in columns]
        return cls(names, levels, encoding, fitted, table.reading.of(columns))

    def recalibrated(self, calibration: Calibration) -> Self:
        return replace(self, fitted=self.fitted.recalibrated(calibration))

    def inputs(self, values: np.ndarray) -> np.ndarray:
        if not (model := model_named(self.fitted.model)).takes_raw:
            return self.encoding(values)
        return self.encoding.pooled(values) if model.pools_categories else values

    def deferred(self, values: np.ndarray) -> np.ndarray | None:
        """Which rows the model would rather leave undecided, if it is one that defers."""
        model = model_named(self.fitted.model)
        return model.deferred(self.fitted.arrays, self.inputs(values)) if model.deferred else None

    def __call__(self, values: np.ndarray) -> Guess:
        """For raw (rows, features)."""
        return self.fitted(self.inputs(values))
