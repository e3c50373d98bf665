"""The cross-validated loss of a population of subsets.

With A = H'H + ridge I = R'R and Q = H R^-1, row i's leave-one-out residual is its fitted residual over 1 - |Q_i|^2.
The targets ride along as further units with an enormous ridge: the same substitution then leaves their fitted
residuals in Q, scaled down so far that they add nothing to the leverage. The rows' weights scale the rows of H.
"""

import math
from typing import NamedTuple

import numpy as np

from islands.compiled.jit import inline, kernel
from islands.compiled.simd import (
    REGISTER_BYTES,
    add_product,
    address,
    lanes,
    larger,
    less_product,
    load,
    smaller,
    spread,
    store,
    width,
)
from islands.methods.elm.algebra import add_gram, factorise, substitute
from islands.methods.elm.groups import SPARE_ROWS, Group, leave_out, scratch_size
from islands.methods.elm.layer import BIAS, COSINE, Network, activate, project, weights_start
from islands.prepare.problem import Columns, copy_column

_TARGET_PIVOT = 2.0**30


class Sample(NamedTuple):
    """A run of a problem's rows, padded to whole blocks. Its floats set the kernel's precision."""

    first: int
    rows: int
    stride: int  # rows in a block
    scale: np.ndarray  # (padded rows,), the square root of each row's weight; 0 in the padding
    targets: np.ndarray  # (outputs, padded rows), 1 or -1, and two classes have one output; or any numbers
    group_rows: np.ndarray  # counted from `first`: the rows of each group of two or more, one group after another
    group_starts: np.ndarray  # (such groups + 1,), where each begins in group_rows
    tolerance: float  # a pivot that keeps less of its size has too few good digits
    is_numeric: bool = False  # the targets are numbers, whose loss is the squared error


class _Layout(NamedTuple):
    """A block holds the inputs, a unit of ones, the hidden units, the targets, and zeros up to a multiple of four."""

    inputs: int
    skipped: int  # the inputs, where they are not wired to the output
    fitted: int  # units with an output weight
    units: int  # those with the targets and the zeros
    size: int  # numbers in a block
    step: int  # between the Gram matrix's rows


@inline
def _lay_out(sample: Sample, network: Network, inputs: int) -> _Layout:
    skipped = 0 if network.direct else inputs
    fitted = inputs - skipped + 1 + network.hidden
    units = (fitted + len(sample.targets) + 3) // 4 * 4
    step = (units + width(address(sample.scale, 0))) // 16 * 16 + 16
    return _Layout(inputs, skipped, fitted, units, (skipped + units + 3) * sample.stride, step)


@inline
def _aligned(like: np.ndarray, count: int) -> np.ndarray:
    spare = np.empty(count + REGISTER_BYTES, like.dtype)
    start = -np.int64(spare.ctypes.data) % REGISTER_BYTES // like.itemsize
    return spare[start : start + count]


@inline
def _fill_block(
    columns: Columns, sample: Sample, network: Network, layout: _Layout, scratch: tuple, seed: int, index: int
) -> None:
    blocks, _, _, weights, chosen, starts, features = scratch
    stride, row = sample.stride, index * sample.stride
    block, scale = address(blocks, index * layout.size), address(sample.scale, row)
    count = max(0, min(stride, sample.rows - row))
    for unit in range(layout.inputs):
        store(block, (unit + 1) * stride - width(block), 0)
        for at in range(count // width(block) * width(block), stride - width(block), width(block)):
            store(block, unit * stride + at, 0)
        copy_column(columns, chosen[unit], sample.first + row, count, block, unit * stride)
    slope, biases = network.gain / math.sqrt(features[0]), weights_start(seed, BIAS)
    for j in range(network.hidden):
        unit_at = address(blocks, index * layout.size + (layout.inputs + 1 + j) * stride)
        if j % 4 == 0:
            project(address(weights, 0), address(starts, 0), layout.inputs, block, stride, j, unit_at)
        activate(network.activation, unit_at, stride, slope, weights[biases + j], scale)
    targets = layout.skipped + layout.fitted
    for at in range(0, stride, width(block)):
        weight = load(scale, at)
        for unit in range(layout.skipped, layout.inputs):
            store(block, unit * stride + at, load(block, unit * stride + at) * weight)
        store(block, layout.inputs * stride + at, weight)
        for output in range(len(sample.targets)):
            target = load(address(sample.targets, output * len(sample.scale) + row), at)
            store(block, (targets + output) * stride + at, target * weight)
        for unit in range(targets + len(sample.targets), layout.skipped + layout.units + 2):
            store(block, unit * stride + at, 0)


@inline
def _group_scratch(sample: Sample, layout: _Layout) -> tuple:
    """Room for the grouped rows of Q and for their residuals, and spare room."""
    rows, like = len(sample.group_rows), sample.scale
    q, residuals = _aligned(like, (rows + SPARE_ROWS) * layout.step), _aligned(like, rows * len(sample.targets))
    return q, residuals, _aligned(like, scratch_size(rows, layout.step))


@inline
def _leave_groups_out(sample: Sample, layout: _Layout, blocks: np.ndarray, places: np.ndarray, scratch: tuple) -> bool:
    """Turn the leave-one-out residuals of rows in groups into those of leaving their group out."""
    q, residuals, spare = address(scratch[0], 0), address(scratch[1], 0), scratch[2]
    outputs, stride, fitted, starts = len(sample.targets), sample.stride, layout.fitted, sample.group_starts
    step = (fitted + lanes(q) - 1) // lanes(q) * lanes(q)
    for at in range(0, starts[-1] * step, width(q)):
        store(q, at, 0)
    for index in range(len(places) // stride):
        block = address(blocks, index * layout.size + layout.skipped * stride)
        for row in range(stride):
            place = places[index * stride + row]
            if place >= 0:
                for unit in range(fitted):
                    q[place * step + unit] = block[unit * stride + row]
                left = block[layout.units * stride + row]
                for output in range(outputs):
                    residuals[place * outputs + output] = block[(fitted + output) * stride + row] * left
    for index in range(len(starts) - 1):
        first, rows = starts[index], starts[index + 1] - starts[index]
        group = Group(address(scratch[0], first * step), step, rows, address(scratch[1], first * outputs), outputs)
        if not leave_out(group, spare, 100 * sample.tolerance):
            return False
    for index in range(len(places) // stride):
        block = address(blocks, index * layout.size + layout.skipped * stride)
        for row in range(stride):
            place = places[index * stride + row]
            for output in range(outputs if place >= 0 else 0):
                block[(fitted + output) * stride + row] = residuals[place * outputs + output]
    return True


@inline
def _cross_validate(
    columns: Columns, sample: Sample, network: Network, layout: _Layout, scratch: tuple, seed: int
) -> bool:
    """Leave the leave-one-out residuals in the targets' units. False if this precision is too low for them."""
    blocks, gram, spare, _, chosen, starts, _ = scratch
    stride, step, units = sample.stride, layout.step, layout.units
    factor, corners, lowest = address(gram, 0), address(spare, 0), address(spare, 4 * units)
    for unit in range(layout.inputs):
        starts[unit] = weights_start(seed, chosen[unit])
    for at in range(0, (units + 2) * step, width(factor)):
        store(factor, at, 0)
    for index in range(len(sample.scale) // stride):
        _fill_block(columns, sample, network, layout, scratch, seed, index)
        rows = min(stride, sample.rows - index * stride)
        add_gram(factor, step, address(blocks, index * layout.size + layout.skipped * stride), stride, units, rows)
    for unit in range(units):
        factor[unit * (step + 1)] += network.ridge if unit < layout.fitted else _TARGET_PIVOT**2
    if not factorise(factor, step, corners, units, sample.tolerance):
        return False
    least = spread(factor, 1)
    for index in range(len(sample.scale) // stride):
        block = address(blocks, index * layout.size + layout.skipped * stride)
        for at in range(0, stride, width(block)):
            left = 1 - substitute(factor, step, corners, units, block, stride, at)
            least = smaller(least, left)
            store(block, units * stride + at, left)  # for the groups
            for unit in range(layout.fitted, layout.fitted + len(sample.targets)):
                store(block, unit * stride + at, load(block, unit * stride + at) / left)
    store(lowest, 0, least)
    is_sound = True
    for lane in range(width(factor)):
        is_sound &= lowest[lane] > 100 * sample.tolerance
    return is_sound


@inline
def _take_residuals(sample: Sample, layout: _Layout, blocks: np.ndarray, share: float, outputs: np.ndarray) -> None:
    """Take one network's share of the residuals off the outputs, which began as the targets."""
    stride = sample.stride
    for index in range(len(sample.scale) // stride):
        scale = address(sample.scale, index * stride)
        for output in range(len(sample.targets)):
            residuals = address(blocks, index * layout.size + (layout.skipped + layout.fitted + output) * stride)
            out = address(outputs, output * len(sample.scale) + index * stride)
            for at in range(0, stride, width(out)):
                unscaled = load(residuals, at) / larger(load(scale, at), 1e-9)
                store(out, at, less_product(load(out, at), share * _TARGET_PIVOT, unscaled))


@inline
def _loss(sample: Sample, outputs: np.ndarray, smooth: bool) -> float:
    """The weighted mean of a row's squared error, its margin's squared hinge or, if not `smooth`, its error."""
    out, targets, scale = address(outputs, 0), address(sample.targets, 0), address(sample.scale, 0)
    padded = len(sample.scale)
    total = weights = spread(out, 0)
    for at in range(0, padded, width(out)):
        if len(sample.targets) == 1:
            margin = load(out, at) * load(targets, at)
        else:
            own = rival = spread(out, -1e30)
            for start in range(at, len(sample.targets) * padded, padded):
                own = larger(own, smaller(load(out, start), load(targets, start) * 1e30))
                rival = larger(rival, smaller(load(out, start), load(targets, start) * -1e30))
            margin = (own - rival) * 0.5
        short = larger(1 - margin, 0)
        loss = short * short if smooth else smaller(larger(1 - margin * 1e30, 0), 1)
        if sample.is_numeric:
            loss = (load(out, at) - load(targets, at)) * (load(out, at) - load(targets, at))
        weight = load(scale, at) * load(scale, at)
        total, weights = add_product(total, weight, loss), weights + weight
    store(out, 0, total)
    loss_sum = weight_sum = 0.0
    for lane in range(width(out)):
        loss_sum += out[lane]
    store(out, 0, weights)
    for lane in range(width(out)):
        weight_sum += out[lane]
    return loss_sum / weight_sum


@kernel
def work(rows: int, inputs: int, outputs: int, network: Network) -> float:
    """The modelled cost of breeding and scoring one subset, in multiply-adds."""
    units = ((inputs if network.direct else 0) + network.hidden + outputs) // 4 * 4 + 6
    activating = 17 if network.activation <= COSINE else 25
    each_row = units**2 + network.hidden * (inputs + activating) + 20 * (inputs + outputs)
    return network.copies * ((rows + 36.0) * each_row + units**3 / 3) + 150_000


def score(
    columns: Columns, sample: Sample, network: Network, weights: np.ndarray, smooth: bool, subsets: np.ndarray
) -> tuple[np.ndarray, float]:
    """Each subset's loss, or NaN where the precision is too low, and the work done."""
    places = None  # numba then leaves out the code for groups, which would take as long again to compile
    if len(sample.group_rows):
        places = np.full(len(sample.scale), -1)
        places[sample.group_rows] = np.arange(len(sample.group_rows))
    return _score(columns, sample, network, weights, smooth, subsets, places)


@kernel
def _score(
    columns: Columns,
    sample: Sample,
    network: Network,
    weights: np.ndarray,
    smooth: bool,
    subsets: np.ndarray,
    places: np.ndarray | None,
) -> tuple[np.ndarray, float]:
    """`places` has each row's place in `sample.group_rows`, or -1."""
    widest = 0
    for subset in subsets:
        inputs = 0
        for feature in subset:
            inputs += columns.of_feature[feature + 1] - columns.of_feature[feature] if feature >= 0 else 0
        widest = max(widest, inputs)
    most, like = _lay_out(sample, network, widest), sample.scale
    blocks = _aligned(like, len(like) // sample.stride * most.size)
    gram, spare = _aligned(like, (most.units + 4) * most.step), _aligned(like, 4 * most.units + most.step)
    outputs, chosen, features = _aligned(like, sample.targets.size), np.empty(widest, np.int64), np.empty(1, np.int64)
    scratch = (blocks, gram, spare, weights, chosen, np.empty(widest, np.int64), features)
    if places is not None:
        for_groups = _group_scratch(sample, most)
    losses, done = np.empty(len(subsets)), 0.0
    for index in range(len(subsets)):
        inputs = features[0] = 0
        for feature in subsets[index]:
            if feature >= 0:
                features[0] += 1
                for column in range(columns.of_feature[feature], columns.of_feature[feature + 1]):
                    chosen[inputs] = column
                    inputs += 1
        layout = _lay_out(sample, network, inputs)
        done += work(sample.rows, inputs, len(sample.targets), network)
        for at in range(0, len(outputs), width(address(outputs, 0))):
            store(address(outputs, 0), at, load(address(sample.targets, 0), at))
        for copy in range(network.copies):
            is_sound = _cross_validate(columns, sample, network, layout, scratch, network.seed + copy)
            if places is not None:
                is_sound = is_sound and _leave_groups_out(sample, layout, blocks, places, for_groups)
            if not is_sound:
                losses[index] = np.nan
                break
            _take_residuals(sample, layout, blocks, 1 / network.copies, outputs)
        else:
            losses[index] = _loss(sample, outputs, smooth)
    return losses, done
