"""Platt's scaling, for any number of classes."""

import numpy as np
from scipy.optimize import minimize


def platt(outputs: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The slope, the offsets, and the classes' shares that they imply."""
    counts = np.bincount(labels, minlength=outputs.shape[1])
    doubt = 1 / (counts[labels] + 2)  # Platt's softened labels keep a perfect split from giving certainty
    wanted = np.where(labels == np.arange(len(counts))[:, None], 1 - doubt, doubt / (len(counts) - 1))
    centre, shares = outputs.mean(axis=0, dtype=float), np.average(wanted, axis=1, weights=weights)
    scaled, weighted = np.ascontiguousarray((outputs - centre).T), wanted * weights
    scaled /= (unit := max(float(scaled.std()), 1e-9))

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logits = parameters[0] * scaled + parameters[1:, None]
        logits -= logits.max(axis=0)
        totals = (odds := np.exp(logits)).sum(axis=0)
        excess = odds / totals * weights - weighted
        return np.log(totals) @ weights - np.vdot(weighted, logits), np.append(
            np.vdot(excess, scaled), excess.sum(axis=1)
        )

    bounds = [(0.01, None)] + [(None, None)] * len(counts)
    best = minimize(loss, np.append(0.5, np.log(shares)), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7).x
    return best[0] / unit, best[1:] - best[0] / unit * centre, shares
