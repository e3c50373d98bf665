"""Comparing candidates by their outputs on the inner held-out rows."""

from dataclasses import dataclass
from hashlib import sha256
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from islands.parallel import halting
from islands.targets.scores import Figure, mean
from islands.targets.target import Target

# The likelihood ratios that it takes to add features, and to trust a model on features that were asked for. The folds
# share rows, so noise reaches these more often than their inverses suggest: 20 in about one table of ten.
_TO_ADD, _TO_TRUST = 50, 20
# In standard errors of the difference: how far behind the best the simpler or the preferred choice may be.
_SIZE_MARGIN, _MODEL_MARGIN, _SERIES_MARGIN = 0.5, 1.0, 2.0


class Verdict(NamedTuple):
    series: int
    candidate: int
    model: int
    sizes: dict[str, np.ndarray]  # for each candidate of the series, its `size_loss` and that loss's standard error


@dataclass(frozen=True)
class HeldOut:
    target: Target  # of these rows, which may hold more than a rare class's share
    units: np.ndarray  # rows with one number depend on each other
    training: Target  # of the run's training rows

    def calibrated(self, outputs: np.ndarray) -> np.ndarray:
        halting.check()
        return self.target.calibrated(outputs)

    def log_loss(self, scaled: np.ndarray) -> Figure:
        return mean(self.target.log_losses(scaled), self.target.row_weights)

    def error(self, one: Figure, other: Figure) -> float:
        """The standard error of their difference."""
        return float(np.linalg.norm(np.bincount(self.units, one.influence - other.influence)))

    def is_behind(self, one: Figure, other: Figure, margin: float) -> bool:
        return one.value - other.value > margin * self.error(one, other)

    def beats(self, scaled: list[np.ndarray], baseline: np.ndarray, ratio: float) -> bool:
        """Whether these candidates make the outcomes `ratio` times as likely as the baseline does, on average.

        A longer list has a luckier best, and the average allows for that. Dependent rows count for less.
        """
        losses, base = [self.log_loss(own) for own in scaled], self.log_loss(baseline)
        independent = np.linalg.norm((best := _lowest(losses)).influence - base.influence)
        rows = self.target.effective_rows / max(1, self.error(best, base) / max(float(independent), 1e-12)) ** 2
        return bool(logsumexp([rows * (base.value - loss.value) for loss in losses]) > np.log(ratio * len(losses)))

    def beats_chance(self, outputs: np.ndarray) -> bool:
        return self.beats([self.calibrated(outputs)], self.calibrated(np.zeros_like(outputs)), _TO_TRUST)


def _lowest(losses: list[Figure]) -> Figure:
    return min(losses, key=lambda loss: loss.value)


def _smallest_good(rows: HeldOut, losses: list[list[Figure]], series: int) -> tuple[int, int]:
    """The series and place of the smallest candidate that is as good as the best of `series`.

    The last series may stand in at a size where it clearly leads, as where features matter only together.
    """
    best, last = _lowest(losses[series][1:]), len(losses) - 1
    offers = (
        (last if rows.is_behind(own, losses[last][at], _SERIES_MARGIN) else series, at)
        for at, own in enumerate(losses[series])
        if at
    )
    return next((own, at) for own, at in offers if not rows.is_behind(losses[own][at], best, _SIZE_MARGIN))


def compare(rows: HeldOut, outputs: np.ndarray, by_ranking: bool) -> Verdict:
    """`outputs` is (series, candidates, models, rows, outputs). Each series begins with the same baseline candidate."""
    flat = outputs.reshape(-1, *outputs.shape[3:])
    keys = [sha256(np.ascontiguousarray(own).data).digest() for own in flat]
    distinct = {key: rows.calibrated(own) for key, own in dict(zip(keys, flat, strict=True)).items()}
    scaled = np.array([distinct[key] for key in keys]).reshape(outputs.shape)
    loss_of = rows.target.ranking_loss if by_ranking else rows.log_loss
    losses = [[[loss_of(own) for own in models] for models in series] for series in scaled]
    lowest = [[_lowest(models) for models in series] for series in losses]
    series = int(rows.is_behind(_lowest(lowest[0]), _lowest(lowest[-1]), _SERIES_MARGIN))
    baseline, others = (
        min(scaled[0, 0], key=lambda own: rows.log_loss(own).value),
        scaled[:, 1:].reshape(-1, *flat.shape[1:]),
    )
    candidate = 0
    if len(others) and rows.beats(list(others), baseline, _TO_ADD):
        series, candidate = _smallest_good(rows, lowest, series)
    models = losses[series][candidate]
    model = int(rows.is_behind(models[0], models[-1], _MODEL_MARGIN))
    shown = [_lowest([rows.target.size_loss(own, rows.training) for own in models]) for models in scaled[series]]
    errors = [rows.error(loss, _lowest(shown)) for loss in shown]
    sizes = {rows.target.size_metric: np.array([loss.value for loss in shown]), "error": np.array(errors)}
    return Verdict(series, candidate, model, sizes)
