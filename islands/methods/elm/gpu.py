"""Scoring on a GPU: which one, what stays on it, and how the islands' requests are cut into batches."""

import math
import threading
import weakref
from dataclasses import dataclass
from typing import NamedTuple

import cupy
import numpy as np

from islands.compiled.jit import kernel
from islands.errors import InputError
from islands.methods.elm import batch
from islands.methods.elm.kernel import Sample, work
from islands.methods.elm.layer import BIAS, Network, weights_start
from islands.parallel import batching
from islands.prepare.problem import Problem

# A batch's size can change the last bits of its scores. With this limit, it is the same on any GPU that is not short.
_MOST_BYTES = 1 << 31
_MOST_MATRICES = 65_535  # in one batched call: the shortest side of a CUDA grid


class Request(NamedTuple):
    problem: Problem
    sample: Sample
    network: Network
    smooth: bool
    subsets: np.ndarray
    inputs: np.ndarray  # each subset's count of columns


@dataclass
class _Share:
    """This process's part of a GPU."""

    number: int = 0
    room: int = _MOST_BYTES  # for one batch


share = _Share()
_in_use = threading.Lock()  # `share.room` is for one batch at a time
_residents: dict[int, batch.Resident] = {}


def attach(place: int, neighbours: int) -> None:
    """Take a GPU, as this one of so many ranks on the node. If it is unusable, this raises what CuPy does."""
    if int(cupy.__version__.partition(".")[0]) < 14:  # the first to solve triangular systems in batches
        raise ImportError(f"CuPy {cupy.__version__} is too old: install 14 or later")
    count = cupy.cuda.runtime.getDeviceCount()
    share.number = place % count
    with cupy.cuda.Device(share.number) as device:
        one = cupy.ones((1, 2, 2), np.float32)
        batch.inverse_factor(one @ one, 0.0)[0].get()  # CuPy loads its libraries and compiler only when they are used
        free = device.mem_info[0] + cupy.get_default_memory_pool().free_bytes()
    half = free // math.ceil(neighbours / count) // 2
    share.room = min(_MOST_BYTES, 1 << max(half.bit_length() - 1, 0))


def _resident(problem: Problem) -> batch.Resident:
    """It is sent once, and stays for as long as the host keeps the problem."""
    key = id(problem.columns.values)
    if key not in _residents:
        _residents[key] = batch.Resident(problem)
        weakref.finalize(problem.columns.values, _residents.pop, key, None)
    return _residents[key]


@kernel
def _measure(of_feature: np.ndarray, subsets: np.ndarray, rows: int, outputs: int, network: Network) -> tuple:
    """Each subset's count of columns, and the modelled work of them all."""
    inputs, done = np.zeros(len(subsets), np.int64), 0.0
    for index in range(len(subsets)):
        for feature in subsets[index]:
            inputs[index] += of_feature[feature + 1] - of_feature[feature] if feature >= 0 else 0
        done += work(rows, inputs[index], outputs, network)
    return inputs, done


@kernel
def _wire(of_feature: np.ndarray, subsets: np.ndarray, seeds: np.ndarray, widest: int) -> tuple:
    """The columns and starts of Fits, and each subset's count of features."""
    columns, starts = np.full((len(subsets), widest + 1), -1), np.zeros((len(subsets), widest + 1), np.int64)
    sizes = np.zeros(len(subsets), np.int64)
    for index in range(len(subsets)):
        starts[index, 0], at = weights_start(seeds[index], BIAS), 1
        for feature in subsets[index]:
            if feature >= 0:
                sizes[index] += 1
                for column in range(of_feature[feature], of_feature[feature + 1]):
                    columns[index, at], starts[index, at] = column, weights_start(seeds[index], column)
                    at += 1
    return columns, starts, sizes


def _likeness(request: Request) -> tuple:
    """What the requests in one batch have in common."""
    sample, network = request.sample, request.network
    rows = sample.rows, sample.first if len(request.problem.groups) else 0, sample.scale.dtype
    return id(request.problem), rows, network.ridge, network.direct, network.copies, request.smooth


def _batch_size(sample: Sample, copies: int, inputs: int, hidden: int) -> int:
    fits = share.room // batch.bytes_a_fit(sample.rows, inputs + 1, hidden, sample)
    return max(1, min(fits, _MOST_MATRICES // len(sample.group_starts)) // copies)


def _score_alike(requests: list[Request]) -> list[np.ndarray]:
    """For requests in the order of their activations. The host lays out each batch while the device does the last."""
    problem, sample, network, smooth, *_ = requests[0]
    counts, copies = [len(request.subsets) for request in requests], network.copies
    owners, ends = np.repeat(np.arange(len(requests)), counts), np.cumsum(counts)
    subsets = np.full((len(owners), max(request.subsets.shape[1] for request in requests)), -1, np.int32)
    for request, end in zip(requests, ends, strict=True):
        subsets[end - len(request.subsets) : end, : request.subsets.shape[1]] = request.subsets
    inputs = np.concatenate([request.inputs for request in requests])
    seed, activation, hidden, gain, first = (
        np.array(values) for values in zip(*((*one.network[:4], one.sample.first) for one in requests), strict=True)
    )
    roots = np.sqrt([problem.target.sample(slice(at, at + sample.rows)).classes.weights for at in first])
    size = _batch_size(sample, copies, int(inputs.max()), int(hidden.max()))
    losses = []
    for part in np.array_split(np.arange(len(owners)), math.ceil(len(owners) / size)):
        each, own = part.repeat(copies), owners[part].repeat(copies)
        seeds = seed[own] + np.arange(len(own)) % copies
        columns, starts, sizes = _wire(problem.columns.of_feature, subsets[each], seeds, int(inputs[part].max()))
        fits = batch.Fits(
            columns, starts, gain[own] / np.sqrt(sizes), first[own], roots[own], activation[own], hidden[own]
        )
        losses.append(batch.score(_resident(problem), fits, sample, network, smooth))
    return np.split(cupy.concatenate(losses).get(), ends[:-1])


def _within_memory(requests: list[Request]) -> list[np.ndarray]:
    """Another program may have taken memory since `attach`."""
    while True:
        try:
            return _score_alike(requests)
        except cupy.cuda.memory.OutOfMemoryError as error:
            if (room := share.room // 2) < 1 << 16:
                raise InputError(
                    f"The GPU has too little free memory for the table and one subset ({error}). "
                    "Free some, put fewer ranks on it, or set device to cpu."
                ) from None
            share.room = room


def serve(requests: list[Request]) -> list[np.ndarray]:
    """Each request's losses."""
    alike: dict[tuple, list[int]] = {}
    networks = [request.network for request in requests]
    for place in sorted(range(len(requests)), key=lambda place: (networks[place].activation, networks[place].hidden)):
        alike.setdefault(_likeness(requests[place]), []).append(place)
    losses: dict[int, np.ndarray] = {}
    with _in_use, cupy.cuda.Device(share.number):  # each thread has a current device of its own
        for places in alike.values():
            losses.update(zip(places, _within_memory([requests[place] for place in places]), strict=True))
    return [losses[place] for place in range(len(requests))]


def score(
    problem: Problem, sample: Sample, network: Network, smooth: bool, subsets: np.ndarray
) -> tuple[np.ndarray, float]:
    """As `kernel.score`, in the company of the rank's other islands."""
    if len(subsets) == 0:
        return np.empty(0), 0.0
    inputs, done = _measure(problem.columns.of_feature, subsets, sample.rows, len(sample.targets), network)
    return batching.ask(serve, Request(problem, sample, network, smooth, subsets, inputs)), done
