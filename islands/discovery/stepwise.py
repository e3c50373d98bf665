"""The model against whose residuals terms are tested: the covariates, and the terms that clearly matter."""

import numpy as np

from islands.discovery.scores import log_p_values, z_scores
from islands.discovery.terms import DEGREE, Sample, values
from islands.parallel import halting

_ENTRY = 0.3  # a term enters the model at about this false discovery rate
_MOST_TERMS = 40


def residuals_of(sample: Sample, x: np.ndarray) -> np.ndarray:
    """(outputs, rows), of a fit to the covariates and to x, (terms, rows)."""
    return sample.target.residuals(np.vstack([sample.covariates, x]))


def tested(sample: Sample, terms: np.ndarray, x: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """The log p-values of terms whose values are x."""
    spread = np.append(sample.spread, 1)[terms[:, :DEGREE]].max(axis=1) ** terms[:, DEGREE]
    return log_p_values(z_scores(x, residuals, sample.groups) / spread[:, None])


def grown(sample: Sample, model: np.ndarray, terms: np.ndarray, tries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The model with the best of these terms added one by one, and its residuals.

    `tries` has, for each term, the log of the number of tests that it is the luckiest of.
    """
    x, offered = values(sample, model), values(sample, terms)
    residuals, is_open = residuals_of(sample, x), ~(terms[:, None] == model).all(axis=2).any(axis=1)
    while len(model) < min(_MOST_TERMS, sample.rows // 10) and is_open.any():
        halting.check()
        adjusted = np.where(is_open, tested(sample, terms, offered, residuals) + tries, np.inf)
        if adjusted[best := adjusted.argmin()] > np.log(_ENTRY * (len(model) + 1)):
            break
        model, x, is_open[best] = np.vstack([model, terms[best]]), np.vstack([x, offered[best]]), False
        residuals = residuals_of(sample, x)
    return model, residuals


def retested(sample: Sample, model: np.ndarray) -> np.ndarray:
    """Each of the model's terms' log p-value, against the residuals of the others."""
    x, found = values(sample, model), np.empty(len(model))
    for place in range(len(model)):
        halting.check()
        residuals = residuals_of(sample, np.delete(x, place, axis=0))
        found[place] = tested(sample, model[place, None], x[place, None], residuals)[0]
    return found
