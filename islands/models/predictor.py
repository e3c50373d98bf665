"""A classifier with the preparation of its features: all that is needed to predict new rows."""

from dataclasses import dataclass

import numpy as np

from islands.methods import kinds
from islands.models.classifier import Classifier
from islands.prepare.encoding import Encoding


def takes_raw(model: str) -> bool:
    return getattr(kinds.model(model), "RAW", False)


@dataclass(frozen=True)
class Predictor:
    names: list[str]
    levels: dict[int, list[str]]  # of the text features, by their place in names
    encoding: Encoding
    classifier: Classifier

    def inputs(self, values: np.ndarray) -> np.ndarray:
        return values if takes_raw(self.classifier.model) else self.encoding(values)

    def deferred(self, values: np.ndarray) -> np.ndarray | None:
        """Which rows the model would rather leave undecided, if it is one that defers."""
        model = kinds.model(self.classifier.model)
        return model.deferred(self.classifier.arrays, self.inputs(values)) if hasattr(model, "deferred") else None

    def __call__(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Predicted classes and probabilities for raw (rows, features)."""
        return self.classifier(self.inputs(values))
