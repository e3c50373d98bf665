"""A classifier with the preparation of its features: all that is needed to predict new rows."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from islands.models.classifier import Classifier
from islands.models.model import model_named
from islands.prepare.encoding import Encoding

if TYPE_CHECKING:
    from islands.io.table import Table


@dataclass(frozen=True)
class Predictor:
    names: list[str]
    levels: dict[int, list[str]]  # of the text features, by their place in names
    encoding: Encoding
    classifier: Classifier

    @classmethod
    def on(cls, table: "Table", subset: tuple[int, ...], encoding: Encoding, classifier: Classifier) -> Self:
        levels = {place: table.levels[feature] for place, feature in enumerate(subset) if feature in table.levels}
        return cls([table.names[feature] for feature in subset], levels, encoding, classifier)

    def inputs(self, values: np.ndarray) -> np.ndarray:
        return values if model_named(self.classifier.model).takes_raw else self.encoding(values)

    def deferred(self, values: np.ndarray) -> np.ndarray | None:
        """Which rows the model would rather leave undecided, if it is one that defers."""
        model = model_named(self.classifier.model)
        return model.deferred(self.classifier.arrays, self.inputs(values)) if model.deferred else None

    def __call__(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Predicted classes and probabilities for raw (rows, features)."""
        return self.classifier(self.inputs(values))
