"""From a machine's output registers to class scores, and their loss."""

from typing import NamedTuple

import numpy as np

from islands.compiled.jit import inline, kernel
from islands.compiled.simd import (
    Pointer,
    Vector,
    add_product,
    add_sums,
    address,
    larger,
    less_product,
    smaller,
    spread,
)
from islands.models.program.code import OPERATION
from islands.models.program.machine import VECTOR_WIDTH, Machine, vector
from islands.targets.target import Classes

_RIDGE = 1e-4  # of a register's mean square: it also hides the rounding in the variance of a constant one
_STEEPNESS = 2.0  # least squares gives timid margins
_WORST_SHORTFALL = 2.0  # so that one wild row does not decide


class Marks(NamedTuple):
    """What a program's outputs are marked against."""

    truth: np.ndarray  # (classes, rows), 1 for the row's class
    weights: np.ndarray  # (2, rows), of the fitting rows and of the validation rows; each sums to 1, or to 0
    shares: np.ndarray  # (classes,), of the fitting rows
    sums: np.ndarray  # (classes, 4), scratch space
    lines: np.ndarray  # (2, classes): class k's score is lines[0, k] * register k + lines[1, k]


def marks_for(machine: Machine, classes: Classes, aside: np.ndarray | bool) -> Marks:
    """The rows that are set `aside` validate, and the others fit."""
    labels, count = classes.labels, len(classes.weights)
    truth, weights = np.zeros((count, machine.rows), np.float32), np.zeros((2, machine.rows), np.float32)
    truth[labels, np.arange(len(labels))] = 1
    weights[np.asarray(aside, int), np.arange(len(labels))] = classes.weights[labels]
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
    shares = np.bincount(labels, weights[0, : len(labels)], count)
    return Marks(truth, weights, shares, np.zeros((count, 4), np.float32), np.zeros((2, count)))


@inline
def _moments(marks: Marks, label: int) -> tuple[float, float]:
    """The variance of a class's register, and its covariance with the class."""
    mean, square = np.float64(marks.sums[label, 0]), np.float64(marks.sums[label, 1])
    return square * (1 + _RIDGE) - mean * mean + 1e-12, marks.sums[label, 2] - mean * marks.shares[label]


@inline
def _fit_lines(machine: Machine, marks: Marks) -> None:
    """Least squares from each register to its class. Two classes are one contrast, which both registers fit."""
    rows, classes, sums, lines = machine.rows, machine.outputs, marks.sums, marks.lines
    outputs, truth, weights = address(machine.memory, 0), address(marks.truth, 0), address(marks.weights, 0)
    for label in range(classes):
        total = squares = own = mixed = spread(outputs, 0.0)
        for at in range(0, rows, VECTOR_WIDTH):
            value = vector(outputs, label * rows + at)
            weighted = value * vector(weights, at)
            total, squares = total + weighted, add_product(squares, weighted, value)
            own = add_product(own, weighted, vector(truth, label * rows + at))
            mixed = add_product(mixed, weighted, vector(outputs, at))
        for place in range(4):
            sums[label, place] = 0
        add_sums(address(sums, 0), 4 * label, 0, (total, squares, own, mixed))
        variance, covariance = _moments(marks, label)
        lines[0, label] = covariance / variance
    if classes == 2:
        (first, first_own), (second, second_own) = _moments(marks, 0), _moments(marks, 1)
        shared = sums[1, 3] - np.float64(sums[0, 0]) * sums[1, 0]
        factor = 2 / (first * second - shared * shared)
        lines[0, 0] = factor * (second * first_own + shared * second_own)
        lines[0, 1] = factor * (first * second_own + shared * first_own)
    for label in range(classes):
        lines[1, label] = marks.shares[label] - lines[0, label] * sums[label, 0]


@inline
def _contrast_loss(outputs: Pointer, truth: Pointer, lines: np.ndarray, rows: int, at: int) -> Vector:
    """For two classes: a capped squared hinge on the difference of their scores."""
    lead = add_product(lines[1, 0] - lines[1, 1], lines[0, 0], vector(outputs, at))
    lead = less_product(lead, lines[0, 1], vector(outputs, rows + at))
    shortfall = add_product(1.0, lead, less_product(_STEEPNESS, vector(truth, at), 2 * _STEEPNESS))
    shortfall = larger(smaller(shortfall, _WORST_SHORTFALL), 0.0)
    return shortfall * shortfall


@inline
def _brier_loss(outputs: Pointer, truth: Pointer, lines: np.ndarray, rows: int, at: int) -> Vector:
    """For more classes, where a margin would hide the progress of one: the squared errors of scores cut to 0..1."""
    total = spread(outputs, 0.0)
    for label in range(lines.shape[1]):
        score = add_product(lines[1, label], lines[0, label], vector(outputs, label * rows + at))
        error = larger(smaller(score, 1.0), 0.0) - vector(truth, label * rows + at)
        total = add_product(total, error, error)
    return total + total


@kernel
def mark(machine: Machine, marks: Marks) -> tuple[float, float]:
    """Fit the lines to the last run, and return its loss on the fitting and the validation rows."""
    _fit_lines(machine, marks)
    rows, lines, sums = machine.rows, marks.lines, marks.sums
    outputs, truth, weights = address(machine.memory, 0), address(marks.truth, 0), address(marks.weights, 0)
    nothing = fitting = validation = spread(outputs, 0.0)
    for at in range(0, rows, VECTOR_WIDTH):
        if machine.outputs == 2:
            loss = _contrast_loss(outputs, truth, lines, rows, at)
        else:
            loss = _brier_loss(outputs, truth, lines, rows, at)
        fitting = add_product(fitting, loss, vector(weights, at))
        validation = add_product(validation, loss, vector(weights, rows + at))
    sums[0, 0] = sums[0, 1] = 0
    add_sums(address(sums, 0), 0, 0, (fitting, validation, nothing, nothing))
    return np.float64(sums[0, 0]), np.float64(sums[0, 1])


@kernel
def charge(machine: Machine, count: int, charges: np.ndarray) -> float:
    """The sum of the charges for the operations of the last run, which had `count`."""
    total = 0.0
    for index in range(count):
        total += charges[machine.live[index, OPERATION]]
    return total
