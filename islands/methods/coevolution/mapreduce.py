"""The positive region on all rows: each rank maps its share of them, blocks are shuffled by key, and reduced."""

from typing import NamedTuple

import numpy as np

from islands.compiled.jit import kernel
from islands.compiled.randomness import scramble
from islands.methods.berth import Task
from islands.methods.coevolution.counting import Decisions, blocks_of, boundary, measure, row_keys, tally
from islands.methods.coevolution.decisions import decisions_of
from islands.methods.ranks import Ranks

_REFUTING_BLOCKS = 32


class Verdict(NamedTuple):
    dependency: float
    lost: int  # rows of the whole table's positive region that are not in the subset's
    refuters: np.ndarray  # if asked for: from some blocks with lost rows, a row of each class


@kernel
def combine(keys: np.ndarray, blocks: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each block's key, and a hash of it that is the same on every rank."""
    distinct, marks, block = np.empty((len(keys), count), np.uint32), np.zeros(count, np.uint64), 0
    for row in range(len(blocks)):
        if blocks[row] == block:
            for word in range(len(keys)):
                distinct[word, block] = keys[word, row]
                marks[block] = scramble(marks[block] + keys[word, row])
            block += 1
    return distinct, marks


@kernel
def add_up(counts: np.ndarray, blocks: np.ndarray, count: int) -> np.ndarray:
    totals = np.zeros((len(counts), count), np.int32)
    for label in range(len(counts)):
        for part in range(len(blocks)):
            totals[label, blocks[part]] += counts[label, part]
    return totals


def _shuffle(crew: Ranks, keys: np.ndarray, counts: np.ndarray, marks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The keys and counts, from every rank, of the blocks that this one is to reduce."""
    owners = (marks % np.uint64(crew.ranks)).astype(np.min_scalar_type(crew.ranks))
    parts = np.split(np.argsort(owners, kind="stable"), np.cumsum(np.bincount(owners, minlength=crew.ranks))[:-1])
    parcels = crew.exchange([(keys.take(part, axis=1), counts.take(part, axis=1)) for part in parts])
    return np.hstack([keys for keys, _ in parcels]), np.hstack([counts for _, counts in parcels])


def _firsts(table: Decisions, rows: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """The places, among ascending rows, of each block's first row of each class, spare or not."""
    tags = marks + (2 * table.labels[rows] + table.spare[rows]).astype(np.uint64)
    return np.sort(np.unique(tags, return_index=True)[1])


def _map_and_reduce(task: Task, question: tuple[np.ndarray, bool], crew: Ranks) -> tuple:
    table, (subset, wants_refuters) = decisions_of(task), question
    first, stop = (len(table.labels) * rank // crew.ranks for rank in (crew.rank, crew.rank + 1))
    keys = row_keys(table, subset, first, stop)
    blocks, count = blocks_of(keys)
    keys, marks = combine(keys, blocks, count)
    counts = tally(blocks, count, table.labels[first:stop], table.spare[first:stop], table.classes)

    keys, counts = _shuffle(crew, keys, counts, marks)
    merged, count = blocks_of(keys)
    counts = add_up(counts, merged, count)
    outside, lost, _ = measure(counts, table.beta)
    if not wants_refuters:
        return outside, lost, np.empty(0, int), marks[:0]

    # The lowest marks are a choice of blocks that does not depend on the ranks.
    losing = combine(keys, merged, count)[1][boundary(counts, table.beta) > counts[-1]]
    offers = crew.exchange([np.sort(losing)[:_REFUTING_BLOCKS]] * crew.ranks)
    places = np.flatnonzero(np.isin(marks, np.sort(np.concatenate(offers))[:_REFUTING_BLOCKS])[blocks])
    places = places[_firsts(table, first + places, marks[blocks[places]])]
    return outside, lost, first + places, marks[blocks[places]]


def check(task: Task, crew: Ranks, subset: np.ndarray, wants_refuters: bool = False) -> Verdict:
    """A subset's verdict on all rows. The crew must have been given the task."""
    outside, lost, rows, marks = zip(*crew.everywhere(_map_and_reduce, (subset, wants_refuters)), strict=True)
    table, refuters = decisions_of(task), np.concatenate(rows)
    refuters = refuters[_firsts(table, refuters, np.concatenate(marks))]
    return Verdict(1 - sum(outside) / len(table.labels), sum(lost), refuters)
