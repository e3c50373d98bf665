"""Averaged perceptrons, many at once.

A perceptron learns one row after another, so one cannot be vectorised. But those of all folds and classes see the same
rows, and differ only in their targets and in the rows that they skip. Each gets a SIMD lane.
"""

from typing import NamedTuple

import numpy as np

from islands.compiled.jit import inline, kernel
from islands.compiled.simd import (
    PARTS,
    REGISTER_BYTES,
    add_product,
    address,
    larger,
    load,
    smaller,
    spread,
    store,
)
from islands.prepare.problem import Columns, copy_column
from islands.search.subsets import size_of

_VECTOR_WIDTH = PARTS * REGISTER_BYTES // 4
_STEEP = 1e30


class Lessons(NamedTuple):
    """A *fit* is one perceptron for each output, in adjacent lanes. Rows of one *pattern* train the same fits."""

    labels: np.ndarray  # (rows,)
    patterns: np.ndarray  # (rows,)
    rates: np.ndarray  # (patterns, lanes); 0 where the row is held out
    targets: np.ndarray  # (classes, lanes), 1 or -1
    class_weights: np.ndarray
    passes: int


def lanes_for(rates: np.ndarray, classes: int, outputs: int) -> tuple[np.ndarray, np.ndarray]:
    """The lanes' rates and targets, in whole vectors, from rates for (patterns, fits)."""
    rates = np.repeat(rates, outputs, axis=1)
    rates = np.pad(rates, ((0, 0), (0, -rates.shape[1] % _VECTOR_WIDTH)))
    targets = np.where(np.arange(classes)[:, None] == np.arange(rates.shape[1]) % outputs, 1, -1)
    return np.ascontiguousarray(rates, np.float32), targets.astype(np.float32)


@kernel
def train(x: np.ndarray, lessons: Lessons, margin: float) -> np.ndarray:
    """Each lane's weights, averaged over all steps, as (inputs, lanes). `x` is (inputs, rows), with its own bias."""
    (inputs, rows), width = x.shape, lessons.rates.shape[1]
    both = np.zeros((2, inputs, width), np.float32)  # the averages, and the weights as they stand
    cells, steps = address(x, 0), lessons.passes * rows
    for lane in range(0, width, _VECTOR_WIDTH):
        sums, weights = address(both, lane), address(both, inputs * width + lane)
        rates, targets = address(lessons.rates, lane), address(lessons.targets, lane)
        output, row = spread(weights, 0.0), 0
        for step in range(steps):
            label, following = lessons.labels[row], row + 1 if row + 1 < rows else 0
            target = load(targets, label * width)
            shortfall = add_product(spread(weights, margin), output, target * -1.0)
            is_wrong = smaller(larger(add_product(spread(weights, 1.0), shortfall, _STEEP), 0.0), 1.0)  # 0 or 1
            change = is_wrong * (target * load(rates, lessons.patterns[row] * width) * lessons.class_weights[label])
            lasting = change * ((steps - step) / steps)  # a change counts in the average for the steps that are left
            output = spread(weights, 0.0)
            for column in range(inputs):
                cell = cells[column * rows + row]
                weight = add_product(load(weights, column * width), change, cell)
                output = add_product(output, weight, cells[column * rows + following])
                store(weights, column * width, weight)
                store(sums, column * width, add_product(load(sums, column * width), lasting, cell))
            row = following
    return both[0]


@inline
def _error(x: np.ndarray, weights: np.ndarray, lessons: Lessons, testers: np.ndarray, outputs: int) -> float:
    (inputs, rows), width = x.shape, weights.shape[1]
    wrong, seen = np.zeros(len(lessons.targets), np.int64), 0.0
    sums, cells = np.empty(width, np.float32), address(x, 0)
    for row in range(rows):
        for lane in range(0, width, _VECTOR_WIDTH):
            output = spread(cells, 0.0)
            for column in range(inputs):
                output = add_product(output, load(address(weights, lane), column * width), cells[column * rows + row])
            store(address(sums, 0), lane, output)
        label = lessons.labels[row]
        for repeat in range(testers.shape[1]):
            lane, rival = testers[lessons.patterns[row], repeat] * outputs, -np.inf
            if outputs == 1:
                wrong[label] += sums[lane] * (1 - 2 * label) <= 0
                continue
            for other in range(outputs):
                rival = max(rival, sums[lane + other] if other != label else -np.inf)
            wrong[label] += sums[lane + label] <= rival
        seen += lessons.class_weights[label]
    error = 0.0
    for label in range(len(wrong)):
        error += wrong[label] * lessons.class_weights[label]
    return np.rint(error / (seen * testers.shape[1]) * 1e12) / 1e12  # so that equal errors tie


@kernel
def score(
    columns: Columns,
    first: int,
    lessons: Lessons,
    testers: np.ndarray,
    outputs: int,
    margin: float,
    subsets: np.ndarray,
) -> tuple[np.ndarray, int]:
    """Each subset's weighted held-out error on the rows from `first` on, and the inputs of all of them together.

    `testers` is (patterns, repeats): the fits that a row does not train. A tie counts as an error.
    """
    errors, rows, all_inputs = np.empty(len(subsets)), len(lessons.labels), 0
    for index in range(len(subsets)):
        size, inputs = size_of(subsets[index]), 1
        for feature in subsets[index, :size]:
            inputs += columns.of_feature[feature + 1] - columns.of_feature[feature]
        x, at = np.empty((inputs, rows), np.float32), 0
        for feature in subsets[index, :size]:
            for column in range(columns.of_feature[feature], columns.of_feature[feature + 1]):
                copy_column(columns, column, first, rows, address(x, 0), at * rows)
                at += 1
        x[at] = 1
        errors[index] = _error(x, train(x, lessons, margin * (size + 1)), lessons, testers, outputs)
        all_inputs += inputs
    return errors, all_inputs
