"""The final ELM: cosine units, which approximate an RBF kernel, direct links and products. Its shape is tuned."""

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from islands.models.model import Model
from islands.models.products import product_units, telling_pairs
from islands.models.training import Arrays, Fit, Training, in_row_order
from islands.parallel import halting
from islands.parallel.plans import Plan, Shared, Task, allocate, call, run_here, split_if
from islands.settings import Settings
from islands.targets.target import TASKS


class _Shape(NamedTuple):
    gain: float  # how fast the units bend; 0 is a linear model
    single: float  # the share of the units that see one column alone, and so learn its curve from fewer rows


_SHAPES = (_Shape(0.0, 0.0), _Shape(0.6, 0.5), _Shape(1.2, 0.5), _Shape(1.4, 0.0), _Shape(2.2, 0.0))
_USUAL_SHAPE, _USUAL_RIDGE = _SHAPES[2], 0.7
_SINGLE_GAIN = 1.3  # for each standard deviation of the column
_RIDGES = (0.05, 0.3, 2.0, 12.0)
# Numbers may have little noise, and survival times have much.
_TASK_RIDGES = {"regression": (1e-4, 1e-3, 0.007), "survival": (70.0,)}
_TUNING_ROWS, _TUNING_UNITS = 3000, 256
_LEAST_UNITS, _MOST_UNITS = 512, 1024
_BLOCK_ROWS = 4096


def _pairs(training: Training) -> np.ndarray:
    sample = training.first(_TUNING_ROWS)
    return telling_pairs(sample.x, sample.target)


def _layer(training: Training, shape: _Shape, units: int, pairs: np.ndarray) -> Arrays:
    random, x = np.random.default_rng(training.seed), training.x[:_TUNING_ROWS]
    spread = np.sqrt(max(float(x.var(axis=0).sum()), 1e-6))
    units = units if shape.gain else 0
    # Each direction gets a cosine and a sine, which halves the noise of the approximation.
    directions = random.standard_normal((x.shape[1], units // 2)) * shape.gain / spread
    single = np.arange(int(shape.single * units // 2))
    directions[:, single] = 0
    frequencies = random.standard_normal(len(single)) * _SINGLE_GAIN * np.sqrt(x.shape[1]) / spread
    directions[single % x.shape[1], single] = frequencies
    return {
        "input_weights": np.repeat(directions, 2, axis=1).astype(np.float32),
        "biases": np.tile(np.array([0, -np.pi / 2], np.float32), units // 2),
        "direct_scale": np.array(0.5 / spread),
        "pairs": pairs,
    }


def _hidden(layer: Arrays, x: np.ndarray) -> np.ndarray:
    units = np.cos(x @ layer["input_weights"] + layer["biases"]) * np.sqrt(2 / max(len(layer["biases"]), 1))
    return np.hstack([np.full((len(x), 1), 3.0), x * layer["direct_scale"], units, product_units(x, layer["pairs"])])


def _blocks(rows: np.ndarray) -> list[np.ndarray]:
    return [rows[start : start + _BLOCK_ROWS] for start in range(0, len(rows), _BLOCK_ROWS)]


def _solve(gram: np.ndarray, moments: np.ndarray, ridge: float) -> np.ndarray:
    """Overwrites `gram`."""
    gram.flat[:: len(gram) + 1] += ridge
    return cho_solve(cho_factor(gram.T, overwrite_a=True, check_finite=False), moments, check_finite=False)


@dataclass(frozen=True)
class _Sums(Shared):
    """For each inner fold, H'H and H'T over its rows."""

    grams: np.ndarray
    moments: np.ndarray


def _design(training: Training, layer: Arrays, span: np.ndarray | None, block: np.ndarray) -> np.ndarray:
    halting.check()
    h = _hidden(layer, training.x[block])
    return h if span is None else h @ span


def _fold_sums(
    training: Training, layer: Arrays, span: np.ndarray | None, fold: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    gram = moment = np.zeros(())
    for block in _blocks(fold):
        target = training.target[block]
        roots = np.sqrt(target.weights)[:, None]
        h = _design(training, layer, span, block) * roots
        gram, moment = gram + h.T @ h, moment + h.T @ (target.values * roots)
    return gram, moment


def _held_out(
    training: Training,
    layer: Arrays,
    span: np.ndarray | None,
    sums: _Sums,
    index: int,
    fold: np.ndarray,
    ridges: tuple[float, ...],
) -> np.ndarray:
    """(ridges, rows, outputs) for one inner fold, whose sums are taken off those of all rows."""
    gram, moment = (reduce(np.add, parts) - parts[index] for parts in (sums.grams, sums.moments))
    weights = np.array([_solve(gram.copy(), moment, ridge) for ridge in ridges])
    return np.concatenate([_design(training, layer, span, block) @ weights for block in _blocks(fold)], axis=1)


def _best_ridge(
    training: Training, sums: _Sums, ridges: tuple[float, ...], folds: list[np.ndarray], parts: list[np.ndarray]
) -> tuple[float, float, np.ndarray, np.ndarray]:
    """Its loss, the ridge, its weights from all rows, and its held-out outputs."""
    held_out = in_row_order(folds, parts)
    losses = [training.target.tuning_loss(outputs) for outputs in held_out]
    best = int(np.argmin(losses))
    weights = _solve(reduce(np.add, sums.grams), reduce(np.add, sums.moments), ridges[best])
    return losses[best], ridges[best], weights, held_out[best]


def _tuned(training: Training, layer: Arrays, ridges: tuple[float, ...]) -> Plan[tuple[float, float, Fit]]:
    """The best ridge's loss, that ridge, and its fit."""
    folds, (rows, columns) = (yield from call(Training.inner_folds, training)), training.x.shape
    # With fewer rows than units, the weights lie in the span of the rows, where the same solves are smaller.
    is_short = rows < 0.7 * (len(layer["biases"]) + columns)
    span = np.linalg.qr(_hidden(layer, training.x).T)[0] if is_short else None
    units = rows if is_short else 1 + columns + len(layer["biases"]) + layer["pairs"].size
    grams = yield from allocate((len(folds), units, units), float)
    moments = yield [Task(_fold_sums, (training, layer, span, fold), into=grams[at]) for at, fold in enumerate(folds)]
    sums = _Sums(grams, np.array(moments))
    parts = yield [Task(_held_out, (training, layer, span, sums, *fold, ridges)) for fold in enumerate(folds)]
    loss, ridge, weights, held_out = yield from call(_best_ridge, training, sums, ridges, folds, parts)
    return loss, ridge, Fit(layer | {"output_weights": weights if span is None else span @ weights}, held_out)


def _trial(training: Training, shape: _Shape, pairs: np.ndarray) -> tuple[float, float]:
    """The loss and the best ridge of a small network on a sample."""
    sample = training.first(_TUNING_ROWS)
    ridges = _RIDGES + _TASK_RIDGES.get(sample.target.task, ())
    return run_here(_tuned(sample, _layer(sample, shape, _TUNING_UNITS, pairs), ridges))[:2]


def fit(training: Training, settings: Settings) -> Plan[Fit]:
    pairs = yield from call(_pairs, training)
    trials = yield [Task(_trial, (training, shape, pairs)) for shape in _SHAPES]
    best = min(range(len(trials)), key=lambda index: trials[index][0])
    units, ridge = int(np.clip(2 * len(training.x), _LEAST_UNITS, _MOST_UNITS)), trials[best][1]
    layer = _layer(training, _SHAPES[best], units, pairs)
    is_large = len(training.x) > _MOST_UNITS + training.x.shape[1]
    return (yield from split_if(is_large, _tuned, training, layer, (ridge / 3, ridge)))[2]


def untuned(training: Training) -> Arrays:
    """A small network with settings that suit most tables, in a hundredth of the time."""
    units = int(np.clip(len(training.x) // 8 * 2, _TUNING_UNITS // 2, _TUNING_UNITS))
    layer = _layer(training, _USUAL_SHAPE, units, _pairs(training))
    gram, moments = _fold_sums(training, layer, None, np.arange(len(training.x)))
    return layer | {"output_weights": _solve(gram, moments, _USUAL_RIDGE)}


def outputs(arrays: Arrays, x: np.ndarray) -> np.ndarray:
    return np.vstack([_hidden(arrays, x[block]) @ arrays["output_weights"] for block in _blocks(np.arange(len(x)))])


MODEL = Model(fit, outputs, TASKS, takes_weights=True)
