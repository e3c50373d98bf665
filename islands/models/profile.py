"""Each class's encoded training columns in brief, by which a shifted cohort is noticed."""

from typing import NamedTuple

import numpy as np

_LEAST_SHIFT = 0.2  # standard deviations
_ERRORS = 3.5  # standard errors of a mean; with ten features, about one cohort in 200 exceeds them by chance
_VARIANCE_ERRORS = 2.5  # fewer, as a variance counts only where the mean has moved as well


def _with_contrast(x: np.ndarray, means: np.ndarray) -> np.ndarray:
    """One more column: the direction in which the classes' means differ most."""
    _, axes = np.linalg.eigh((centred := means - means.mean(axis=1, keepdims=True)).T @ centred)
    contrast = centred @ axes[:, -1]
    return np.column_stack([x, x @ contrast / max(np.linalg.norm(contrast), 1e-12)])


class Profile(NamedTuple):
    means: np.ndarray  # (columns, classes)
    rows: int
    variances: np.ndarray | None  # (columns + 1, classes), the last of the contrast; format 1 has none

    @classmethod
    def of(cls, x: np.ndarray, labels: np.ndarray, classes: int) -> Profile:
        members = [np.flatnonzero(labels == label) for label in range(classes)]
        parts = [x[rows if len(rows) else slice(None)].astype(float) for rows in members]
        means = np.column_stack([part.mean(axis=0) for part in parts])
        return cls(means, len(x), np.column_stack([_with_contrast(part, means).var(axis=0) for part in parts]))

    def shifted(self, x: np.ndarray) -> np.ndarray:
        """The columns that differ from training by more than chance or another mix of the classes would explain."""
        from scipy.optimize import nnls

        ones = np.full(self.means.shape[1], 1e3)  # a heavy last equation makes the shares sum to 1
        mix = nnls(np.vstack([self.means, ones]), np.append(x.mean(axis=0), ones[0]))[0]
        x, known = _with_contrast(x, self.means), _with_contrast(self.means.T, self.means).T
        means, variances, mixed = x.mean(axis=0), x.var(axis=0), known @ mix
        expected = variances if self.variances is None else (self.variances + known**2) @ mix - mixed**2
        error = np.sqrt(1 / len(x) + 1 / self.rows)
        least = np.maximum(_LEAST_SHIFT, _ERRORS * error * np.sqrt(np.maximum(expected, variances)))
        # Chosen features flatter the gap between the classes, so any mean from 0 to the mix's is in order.
        is_beyond = np.abs(means - np.clip(means, np.minimum(mixed, 0), np.maximum(mixed, 0))) > least
        # A cohort that has moved because it holds more of one class also varies less between the classes.
        is_wider = variances - expected > _VARIANCE_ERRORS * error * ((x - means) ** 2).std(axis=0)
        has_moved = np.abs(means) > least
        return (is_beyond | (has_moved & (is_beyond[-1] | (has_moved[-1] & is_wider[-1]))))[:-1]
