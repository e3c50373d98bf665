"""The positive region on all rows: shards of them are mapped to blocks, which are shuffled by key and reduced."""

from typing import NamedTuple

import numpy as np

from islands.compiled.jit import kernel
from islands.compiled.randomness import scramble
from islands.methods.coevolution.counting import Decisions, blocks_of, boundary, measure, row_keys, tally
from islands.methods.coevolution.decisions import decisions_of
from islands.methods.method import Search
from islands.parallel.plans import Plan, Task, split_if

_REFUTING_BLOCKS = 32
_SHARD_ROWS = 250_000  # a smaller shard takes longer to send than to count
_MOST_SHARDS = 16


class Verdict(NamedTuple):
    dependency: float
    lost: int  # rows of the whole table's positive region that are not in the subset's
    refuters: np.ndarray  # if asked for: from some blocks with lost rows, a row of each class


@kernel
def combine(keys: np.ndarray, blocks: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each block's key, and a hash of it that is the same in every shard."""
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


def _firsts(table: Decisions, rows: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """The places, among ascending rows, of each block's first row of each class, spare or not."""
    tags = marks + (2 * table.labels[rows] + table.spare[rows]).astype(np.uint64)
    return np.sort(np.unique(tags, return_index=True)[1])


def _blocks(table: Decisions, subset: np.ndarray, rows: range) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's block, and each block's key and hash."""
    keys = row_keys(table, subset, rows.start, rows.stop)
    blocks, count = blocks_of(keys)
    return blocks, *combine(keys, blocks, count)


def _map(search: Search, subset: np.ndarray, rows: range, reducers: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each reducer, the keys and class counts of its blocks among these rows."""
    table, own = decisions_of(search), slice(rows.start, rows.stop)
    blocks, keys, marks = _blocks(table, subset, rows)
    counts = tally(blocks, len(marks), table.labels[own], table.spare[own], table.classes)
    owners = (marks % np.uint64(reducers)).astype(np.uint8)
    parts = np.split(np.argsort(owners, kind="stable"), np.cumsum(np.bincount(owners, minlength=reducers))[:-1])
    return [(keys.take(part, axis=1), counts.take(part, axis=1)) for part in parts]


def _reduce(parts: tuple[tuple[np.ndarray, np.ndarray], ...], beta: float) -> tuple[int, int, np.ndarray]:
    """The rows outside the positive region, those of them that are lost, and the lowest hashes of blocks that lose."""
    keys, counts = (np.hstack(column) for column in zip(*parts, strict=True))
    merged, count = blocks_of(keys)
    counts = add_up(counts, merged, count)
    outside, lost, _ = measure(counts, beta)
    losing = combine(keys, merged, count)[1][boundary(counts, beta) > counts[-1]] if lost else np.empty(0, np.uint64)
    return outside, lost, np.sort(losing)[:_REFUTING_BLOCKS]


def _refuters(search: Search, subset: np.ndarray, rows: range, losing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    table = decisions_of(search)
    blocks, _, marks = _blocks(table, subset, rows)
    places = np.flatnonzero(np.isin(marks, losing, kind="sort")[blocks])  # NumPy 2.0's other kind overflows
    places = places[_firsts(table, rows.start + places, marks[blocks[places]])]
    return rows.start + places, marks[blocks[places]]


def map_reduce(search: Search, subset: np.ndarray, wants_refuters: bool, count: int) -> Plan[Verdict]:
    """With so many shards. The verdict does not depend on their number."""
    table = decisions_of(search)
    shards = [range(len(table.labels) * at // count, len(table.labels) * (at + 1) // count) for at in range(count)]
    mapped = yield [Task(_map, (search, subset, rows, count)) for rows in shards]
    reduced = yield [Task(_reduce, (parts, table.beta)) for parts in zip(*mapped, strict=True)]
    outside, lost, losing = zip(*reduced, strict=True)
    refuters = np.empty(0, int)
    if wants_refuters and sum(lost):
        lowest = np.sort(np.concatenate(losing))[:_REFUTING_BLOCKS]
        found = yield [Task(_refuters, (search, subset, rows, lowest)) for rows in shards]
        refuters, marks = map(np.concatenate, zip(*found, strict=True))
        refuters = refuters[_firsts(table, refuters, marks)]
    return Verdict(1 - sum(outside) / len(table.labels), sum(lost), refuters)


def check(search: Search, subset: np.ndarray, wants_refuters: bool = False) -> Plan[Verdict]:
    """A subset's verdict on all rows."""
    shards = min(-(-len(decisions_of(search).labels) // _SHARD_ROWS), _MOST_SHARDS)
    return split_if(shards > 1, map_reduce, search, subset, wants_refuters, shards)
