"""The interface of a target."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from islands.targets.scores import Figure

# For some rows: classes and their probabilities; numbers and their 90% intervals; or risks and chances of survival.
Guess = tuple[np.ndarray, np.ndarray]
TASKS = ("classification", "regression", "survival")


class Classes(NamedTuple):
    labels: np.ndarray  # (rows,), int32 indices into weights
    weights: np.ndarray  # how much a row of each class counts; the mean over the training rows is 1


def _left_over(x: np.ndarray, outcome: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The centred outcome, (outputs, rows), less its weighted ridge fit on x, (terms, rows)."""
    x = x - np.average(x, axis=1, weights=weights, keepdims=True)
    x /= x.std(axis=1, keepdims=True) + 1e-6
    weighted = x * weights
    return outcome - np.linalg.solve(weighted @ x.T + np.eye(len(x), dtype=x.dtype), weighted @ outcome.T).T @ x


class Target(ABC):
    """The outcome of some rows. A model's `outputs` for them are (rows, classes), or else (rows, 1)."""

    task: ClassVar[str]  # one of TASKS
    headline: ClassVar[str]  # the metric that says whether a model beats chance
    size_metric: ClassVar[str]  # the name of `size_loss`
    classes: Classes  # or, for numbers and times, bands of the outcome; samples keep their shares
    positive: int = 0  # of two classes, the one that is looked for
    row_weights: np.ndarray  # (rows,), from the table; the mean over the training rows is 1

    def __len__(self) -> int:
        return len(self.classes.labels)

    @property
    def labels(self) -> np.ndarray:
        return self.classes.labels

    @property
    def count(self) -> int:
        return len(self.classes.weights)

    @cached_property
    def counts(self) -> np.ndarray:
        """The rows of each class."""
        return np.bincount(self.labels, minlength=self.count)

    @property
    def effective_rows(self) -> float:
        """How many rows of equal weight would tell as much as these (Kish)."""
        return float(self.row_weights.sum() ** 2 / (self.row_weights @ self.row_weights))

    @property
    def notes(self) -> list[str]:
        """What a user should know about how it is treated."""
        return []

    # Rows and their weights

    @abstractmethod
    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        """Some of the rows, weighted and scaled as they are here."""

    def sampling_weights(self, rows: np.ndarray | slice) -> np.ndarray:
        """For each class, its share of all rows over its share of these; 1 if it is not among them."""
        counts = np.bincount(self.labels[rows], minlength=self.count)
        return np.where(counts > 0, self.counts * counts.sum() / (np.maximum(counts, 1) * len(self)), 1)

    @abstractmethod
    def sample(self, rows: np.ndarray | slice) -> Self:
        """Some of the rows, weighted to stand for all, though they may hold more than a rare class's share."""

    @abstractmethod
    def for_training(self, rows: np.ndarray) -> Self:
        """Some of the rows, with weights and a scale that are learnt from them alone."""

    @abstractmethod
    def weighted_like(self, training: Self) -> Self:
        """These rows, with the weights and the scale that were learnt from others."""

    def for_models(self) -> Self:
        """As the final models fit it, if that differs from what the search fits."""
        return self

    # Least squares, which the search, the ELM and the tests use

    @property
    def weights(self) -> np.ndarray:
        """(rows,): how much each row counts."""
        return self.classes.weights[self.labels] * self.row_weights

    @property
    @abstractmethod
    def values(self) -> np.ndarray:
        """(rows, columns): the outcome as numbers for least squares to fit."""

    @property
    @abstractmethod
    def outputs(self) -> int:
        """How many of the first columns of `values` a search must fit, since the others follow from them."""

    @cached_property
    def _centred(self) -> np.ndarray:
        outcome = np.ascontiguousarray(self.values.T[: self.outputs], np.float32)
        return outcome - np.average(outcome, axis=1, weights=self.row_weights.astype(np.float32), keepdims=True)

    def residuals(self, x: np.ndarray) -> np.ndarray:
        """(outputs, rows): what x, (terms, rows), leaves unexplained, times the rows' weights. They sum to 0.

        The fit also goes through a smooth link, or a probability's bend towards 0 and 1 would pass for interactions.
        """
        outcome, weights = self._centred, self.row_weights.astype(np.float32)
        left = _left_over(x, outcome, weights) if len(x) else outcome
        for output, fit in enumerate(outcome - left if len(x) > 1 else ()):
            bent = np.tanh(fit / (1.5 * fit.std() + 1e-6))
            left[output] = _left_over(np.array([fit, bent, bent**2, bent**3]), outcome[output, None], weights)
        return (left - np.average(left, axis=1, weights=weights, keepdims=True)) * weights

    # The likelihood, by which the lasso is fitted and models are compared

    @abstractmethod
    def intercepts(self, weights: np.ndarray) -> np.ndarray:
        """The outputs that fit rows of these weights best, without any feature."""

    @abstractmethod
    def gradients(self, outputs: np.ndarray, weights: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """For each free row of `outputs`, (outputs, rows): its place, the log-likelihood's slopes and its curvatures.

        The caller may move that row before it asks for the next.
        """

    @abstractmethod
    def log_losses(self, outputs: np.ndarray) -> np.ndarray:
        """Each row's negative log-likelihood, up to a constant."""

    @abstractmethod
    def calibrated(self, outputs: np.ndarray) -> np.ndarray:
        """At the slope and the offsets that suit these rows best."""

    @abstractmethod
    def tuning_loss(self, outputs: np.ndarray) -> float:
        """What tuning lowers, for a model's uncalibrated outputs on these rows."""

    @abstractmethod
    def size_loss(self, outputs: np.ndarray, training: Self) -> Figure:
        """The loss that is shown for each size, from calibrated outputs."""

    def ranking_loss(self, outputs: np.ndarray) -> Figure:
        """What `select.metric: auc` lowers."""
        return self.size_loss(outputs, self)

    def unscaled(self, outputs: np.ndarray) -> np.ndarray:
        """Outputs on this target's scale, in a form that the target of other rows can take back with `scaled`."""
        return outputs

    def scaled(self, outputs: np.ndarray) -> np.ndarray:
        return outputs

    # Guesses

    @abstractmethod
    def as_outputs(self, guess: Guess) -> np.ndarray:
        """Any model's guess as outputs on this target's scale, from which a calibration can be learnt."""

    @abstractmethod
    def loss(self, guess: Guess) -> float:
        """The weighted loss of a calibrated model on these rows."""

    @abstractmethod
    def metrics(self, guesses: list[Guess], baselines: list[Guess]) -> dict[str, Figure]:
        """The figures that are reported. These rows are those of some folds in turn, each with a featureless guess."""

    @abstractmethod
    def z_score(self, guesses: list[Guess], baselines: list[Guess]) -> float:
        """How well the guesses that `metrics` takes rank the rows, in standard deviations of a shuffle."""
