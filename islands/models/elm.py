"""The final ELM: cosine units, which approximate an RBF kernel, and direct links, with a tuned gain and ridge."""

from functools import reduce

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from islands.models.training import Arrays, Fit, Training
from islands.settings import Settings

_GAINS = (0.0, 0.5, 1.0, 1.5, 2.2)  # 0 is a linear model
_RIDGES = (0.05, 0.3, 2.0, 12.0)
_TUNING_ROWS, _TUNING_UNITS = 3000, 256
_LEAST_UNITS, _MOST_UNITS = 512, 1024
_BLOCK_ROWS = 4096


def _layer(training: Training, gain: float, units: int) -> Arrays:
    random, x = np.random.default_rng(training.seed), training.x[:_TUNING_ROWS]
    spread = np.sqrt(max(float(x.var(axis=0).sum()), 1e-6))
    units = units if gain else 0
    # Each direction gets a cosine and a sine, which halves the noise of the approximation.
    directions = random.standard_normal((x.shape[1], units // 2)) * gain / spread
    return {
        "input_weights": np.repeat(directions, 2, axis=1).astype(np.float32),
        "biases": np.tile(np.array([0, -np.pi / 2], np.float32), units // 2),
        "direct_scale": np.array(0.5 / spread),
    }


def _hidden(layer: Arrays, x: np.ndarray) -> np.ndarray:
    units = np.cos(x @ layer["input_weights"] + layer["biases"]) * np.sqrt(2 / max(len(layer["biases"]), 1))
    return np.hstack([np.full((len(x), 1), 3.0), x * layer["direct_scale"], units])


def _blocks(rows: slice) -> list[slice]:
    return [slice(start, min(start + _BLOCK_ROWS, rows.stop)) for start in range(rows.start, rows.stop, _BLOCK_ROWS)]


def _solve(gram: np.ndarray, moments: np.ndarray, ridge: float) -> np.ndarray:
    """Overwrites `gram`."""
    gram.flat[:: len(gram) + 1] += ridge
    return cho_solve(cho_factor(gram.T, overwrite_a=True, check_finite=False), moments, check_finite=False)


def _tuned(training: Training, layer: Arrays, ridges: tuple[float, ...]) -> tuple[float, float, Fit]:
    """The best ridge's loss, that ridge, and its fit. Each inner fold's sums are taken off those of all rows."""
    folds, targets, roots = training.inner_folds(), training.targets, np.sqrt(training.weights)[:, None]
    # With fewer rows than units, the weights lie in the span of the rows, where the same solves are smaller.
    is_short = len(targets) < 0.7 * (len(layer["biases"]) + training.x.shape[1])
    span = np.linalg.qr(_hidden(layer, training.x).T)[0] if is_short else None

    def hidden(block: slice) -> np.ndarray:
        h = _hidden(layer, training.x[block])
        return h if span is None else h @ span

    grams, moments = [], []
    for fold in folds:
        gram = moment = np.zeros(())
        for block in _blocks(fold):
            h = hidden(block) * roots[block]
            gram, moment = gram + h.T @ h, moment + h.T @ (targets[block] * roots[block])
        grams.append(gram)
        moments.append(moment)
    all_gram, all_moments = reduce(np.add, grams), reduce(np.add, moments)
    held_out = np.empty((len(ridges), *targets.shape))
    for fold, gram, moment in zip(folds, grams, moments, strict=True):
        weights = np.array([_solve(all_gram - gram, all_moments - moment, ridge) for ridge in ridges])
        for block in _blocks(fold):
            held_out[:, block] = hidden(block) @ weights
    losses = [training.loss(outputs) for outputs in held_out]
    best = int(np.argmin(losses))
    weights = _solve(all_gram, all_moments, ridges[best])
    arrays = layer | {"output_weights": weights if span is None else span @ weights}
    return losses[best], ridges[best], Fit(arrays, held_out[best])


def fit(training: Training, settings: Settings) -> Fit:
    sample = training.first(_TUNING_ROWS)
    trials = [_tuned(sample, _layer(sample, gain, _TUNING_UNITS), _RIDGES) for gain in _GAINS]
    best = min(range(len(trials)), key=lambda index: trials[index][0])
    units, ridge = int(np.clip(2 * len(training.labels), _LEAST_UNITS, _MOST_UNITS)), trials[best][1]
    return _tuned(training, _layer(training, _GAINS[best], units), (ridge / 3, ridge))[2]


def outputs(arrays: Arrays, x: np.ndarray) -> np.ndarray:
    return np.vstack([_hidden(arrays, x[block]) @ arrays["output_weights"] for block in _blocks(slice(0, len(x)))])
