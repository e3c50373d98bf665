"""A classifier with the preparation of its features: all that is needed to predict new rows."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from islands.io.reading import Reading
from islands.models.calibration import Calibration
from islands.models.classifier import Classifier
from islands.models.model import model_named
from islands.models.profile import Profile
from islands.prepare.encoding import Encoding

if TYPE_CHECKING:
    from islands.io.table import Table


@dataclass(frozen=True)
class Predictor:
    names: list[str]
    levels: dict[int, list[str]]  # of the text features, by their place in names
    encoding: Encoding
    classifier: Classifier
    reading: Reading = field(default_factory=Reading)
    profile: Profile | None = None  # only the model on all rows has one

    @classmethod
    def on(cls, table: "Table", subset: tuple[int, ...], encoding: Encoding, classifier: Classifier) -> Self:
        levels = {place: table.levels[feature] for place, feature in enumerate(subset) if feature in table.levels}
        names = [table.names[feature] for feature in subset]
        return cls(names, levels, encoding, classifier, table.reading.of(np.array(subset, int)))

    def recalibrated(self, calibration: Calibration) -> Self:
        return replace(self, classifier=self.classifier.recalibrated(calibration))

    def inputs(self, values: np.ndarray) -> np.ndarray:
        return (self.encoding.pooled if model_named(self.classifier.model).takes_raw else self.encoding)(values)

    def deferred(self, values: np.ndarray) -> np.ndarray | None:
        """Which rows the model would rather leave undecided, if it is one that defers."""
        model = model_named(self.classifier.model)
        return model.deferred(self.classifier.arrays, self.inputs(values)) if model.deferred else None

    def __call__(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Predicted classes and probabilities for raw (rows, features)."""
        return self.classifier(self.inputs(values))
