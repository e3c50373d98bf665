"""From a model's outputs to probabilities, and from those to decisions."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from islands.settings import SelectSettings
from islands.targets.classification import Classification
from islands.targets.target import Guess

_ABSENT = -1e3  # the log-odds of a class with no training row


class Calibration(NamedTuple):
    slope: float  # probabilities are softmax(slope * outputs + offsets); 0 gives the base rates
    offsets: np.ndarray
    thresholds: np.ndarray  # the prediction is the class with the largest slope * outputs + offsets - thresholds


def _log_shares(target: Classification) -> np.ndarray:
    return np.where(target.counts > 0, np.log(np.maximum(target.counts, 1) / len(target)), _ABSENT)


def platt(outputs: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """Platt's scaling for any number of classes: the slope, the offsets, and the classes' shares that they imply."""
    counts = np.bincount(labels, minlength=outputs.shape[1])
    doubt = 1 / (counts[labels] + 2)  # Platt's softened labels keep a perfect split from giving certainty
    wanted = np.where(labels == np.arange(len(counts))[:, None], 1 - doubt, doubt / (len(counts) - 1))
    centre, shares = outputs.mean(axis=0, dtype=float), wanted.mean(axis=1)
    scaled = np.ascontiguousarray((outputs - centre).T)
    scaled /= (unit := max(float(scaled.std()), 1e-9))

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logits = parameters[0] * scaled + parameters[1:, None]
        logits -= logits.max(axis=0)
        totals = (odds := np.exp(logits)).sum(axis=0)
        excess = odds / totals - wanted
        return np.log(totals).sum() - np.vdot(wanted, logits), np.append(np.vdot(excess, scaled), excess.sum(axis=1))

    bounds = [(0.01, None)] + [(None, None)] * len(counts)
    best = minimize(loss, np.append(0.5, np.log(shares)), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7).x
    return best[0] / unit, best[1:] - best[0] / unit * centre, shares


def _cut(leads: np.ndarray, share: float) -> float:
    """The value that a new row's lead exceeds with a chance of `share`, if it is drawn like these."""
    return float(np.quantile(leads, 1 - share, method="weibull")) - 1e-6


def thresholds(logits: np.ndarray, labels: np.ndarray, target: Classification, select: SelectSettings) -> np.ndarray:
    """For the job's aim, from the calibrated logits of some rows. `target` is that of all training rows."""
    if share := select.sensitivity or select.specificity:
        kept = target.positive if select.sensitivity else 1 - target.positive
        if len(leads := (logits[:, kept] - logits[:, 1 - kept])[labels == kept]):
            return np.where(np.arange(2) == kept, _cut(leads, share), 0.0)
    if target.is_balanced:  # Bayes' rule when every class counts alike
        return np.where(target.counts > 0, _log_shares(target), 0.0)
    return np.zeros(target.count)


def calibrate(outputs: np.ndarray, labels: np.ndarray, target: Classification, select: SelectSettings) -> Calibration:
    """From held-out rows, which need not have the classes' shares of the training rows' `target`."""
    present, offsets = np.flatnonzero(target.counts), _log_shares(target)
    slope, own, shares = platt(outputs[:, present], np.searchsorted(present, labels))
    offsets[present] += own - np.log(shares)
    return Calibration(slope, offsets, thresholds(slope * outputs + offsets, labels, target, select))


def base_rates(target: Classification, select: SelectSettings) -> Calibration:
    """Every row gets the commonest class, or the one that a wanted sensitivity or specificity asks for."""
    offsets, cuts = _log_shares(target), np.zeros(target.count)
    if select.sensitivity or select.specificity:
        cuts = thresholds(np.tile(offsets, (2, 1)), np.arange(2), target, select)
    return Calibration(0.0, offsets, cuts)


def base_guess(target: Classification, select: SelectSettings, rows: int) -> Guess:
    """What the model of the base rates says of so many rows."""
    _, offsets, cuts = base_rates(target, select)
    return np.full(rows, np.argmax(offsets - cuts)), target.baseline(rows)[1]
