"""The interface of a target."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from islands.targets.intervals import HeldOut
from islands.targets.scores import Figure

Guess = tuple[np.ndarray, np.ndarray]  # for some rows, a model's predictions and its probabilities


class Classes(NamedTuple):
    labels: np.ndarray  # (rows,), int32 indices into weights
    weights: np.ndarray  # how much a row of each class counts; the mean over the training rows is 1


class Target(ABC):
    """The outcome of some rows."""

    task: ClassVar[str]  # the name by which a method says that it supports this target
    classes: Classes  # folds are stratified by them, and relevance counts them

    def __len__(self) -> int:
        return len(self.classes.labels)

    @abstractmethod
    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        """Some of the rows, weighted as they are here."""

    @cached_property
    def counts(self) -> np.ndarray:
        """The rows of each class."""
        return np.bincount(self.classes.labels, minlength=len(self.classes.weights))

    def sampling_weights(self, rows: np.ndarray | slice) -> np.ndarray:
        """For each class, its share of all rows over its share of these; 1 if it is not among them."""
        counts = np.bincount(self.classes.labels[rows], minlength=len(self.counts))
        return np.where(counts > 0, self.counts * counts.sum() / (np.maximum(counts, 1) * len(self)), 1)

    @abstractmethod
    def sample(self, rows: np.ndarray | slice) -> Self:
        """Some of the rows, weighted to stand for all, though they may hold more than a rare class's share."""

    @abstractmethod
    def for_training(self, rows: np.ndarray) -> Self:
        """Some of the rows, with weights that are learnt from them alone."""

    @abstractmethod
    def weighted_like(self, training: "Target") -> Self:
        """These rows, with the weights that were learnt from others."""

    @property
    @abstractmethod
    def weights(self) -> np.ndarray:
        """(rows,): how much each row counts."""

    @property
    @abstractmethod
    def values(self) -> np.ndarray:
        """(rows, columns): the outcome as numbers for least squares to fit."""

    @property
    @abstractmethod
    def outputs(self) -> int:
        """How many of the first columns of `values` a search must fit, since the others follow from them."""

    @abstractmethod
    def tuning_loss(self, outputs: np.ndarray) -> float:
        """What tuning lowers, for a model's uncalibrated outputs on these rows."""

    @abstractmethod
    def loss(self, guess: Guess) -> float:
        """The weighted loss of a calibrated model on these rows."""

    @abstractmethod
    def metrics(self, guesses: list[Guess], baselines: list[Guess]) -> dict[str, Figure]:
        """The figures that are reported. These rows are those of some folds in turn, each with its `baseline`."""

    @abstractmethod
    def p_value(self, figures: dict[str, float], rows: HeldOut) -> float:
        """Of these held-out figures against chance."""

    @abstractmethod
    def baseline(self, rows: int) -> Guess:
        """The guess for so many new rows, without any feature."""
