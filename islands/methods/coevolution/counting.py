"""Blocks of rows that some attributes cannot tell apart, and the positive region that they make."""

from typing import NamedTuple

import numpy as np

from islands.compiled.jit import inline, kernel

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Decisions(NamedTuple):
    """A decision table."""

    codes: np.ndarray  # (attributes + 1, rows), bytes; the last is constant
    arity: np.ndarray  # (attributes + 1,), above every code
    place: np.ndarray  # (features,), each one's row of codes; the last for a feature that was screened out
    labels: np.ndarray
    spare: np.ndarray  # (rows,), whether even all attributes leave the row outside the positive region
    classes: int
    beta: float  # a block is in the positive region if at most this share is not of its commonest class

    def on(self, rows: np.ndarray | slice) -> Decisions:
        codes = np.ascontiguousarray(self.codes[:, rows])
        return self._replace(codes=codes, labels=self.labels[rows], spare=self.spare[rows])


@kernel
def row_keys(table: Decisions, subset: np.ndarray, first: int, stop: int) -> np.ndarray:
    """(words, rows): each row's codes as digits of mixed radix. A word that is full is followed by another."""
    word_of, word, span = np.empty(len(subset), np.int64), 0, 1
    for index in range(len(subset)):
        arity = table.arity[table.place[subset[index]]] if subset[index] >= 0 else 1
        word, span = (word, span * arity) if span * arity <= 2**32 else (word + 1, arity)
        word_of[index] = word
    keys = np.zeros((word + 1, stop - first), np.uint32)
    for index in range(len(subset)):
        if subset[index] >= 0:
            place = table.place[subset[index]]
            key, codes, radix = keys[word_of[index]], table.codes[place][first:stop], np.uint32(table.arity[place])
            for row in range(len(key)):
                key[row] = key[row] * radix + codes[row]
    return keys


@kernel
def blocks_of(keys: np.ndarray) -> tuple[np.ndarray, int]:
    """Each row's block, numbered in order of appearance, and their count. Each word splits the blocks so far."""
    rows = keys.shape[1]
    blocks, count = np.zeros(rows, np.uint32), min(rows, 1)
    for word in range(len(keys)):
        if count == rows:
            break
        key, largest, bits = keys[word], np.uint32(0), 4
        for row in range(rows):
            largest = max(largest, key[row])
        most = min(rows, count * (np.int64(largest) + 1))
        while 1 << bits < 2 * most + min(4 * most, 1 << 14):  # a small table can afford to be emptier
            bits += 1
        slots, pairs, count = np.zeros(1 << bits, np.uint32), np.empty(most + 1, np.uint64), 0
        shift, mask = np.uint64(64 - bits), np.uint64(len(slots) - 1)
        for row in range(rows):
            pair = np.uint64(blocks[row]) << np.uint64(32) | np.uint64(key[row])
            slot = pair * _GOLDEN >> shift
            while slots[slot] and pairs[slots[slot]] != pair:
                slot = (slot + np.uint64(1)) & mask
            if not slots[slot]:
                count += 1
                slots[slot], pairs[np.uint64(count)] = count, pair
            blocks[row] = slots[slot] - 1
    return blocks, count


@kernel
def tally(blocks: np.ndarray, count: int, labels: np.ndarray, spare: np.ndarray, classes: int) -> np.ndarray:
    """(classes + 1, blocks): the rows of each class, and then how many of them are spare."""
    counts = np.zeros((classes + 1, count), np.int32)
    for row in range(len(blocks)):
        counts[np.uint32(labels[row]), blocks[row]] += 1
        if spare[row]:
            counts[classes, blocks[row]] += 1
    return counts


@kernel
def boundary(counts: np.ndarray, beta: float) -> np.ndarray:
    """For each block, its rows if it is outside the positive region, or else 0."""
    sizes, tops = np.zeros(counts.shape[1], np.int32), np.zeros(counts.shape[1], np.int32)
    for label in range(len(counts) - 1):
        for block in range(len(sizes)):
            sizes[block] += counts[label, block]
            tops[block] = max(tops[block], counts[label, block])
    for block in range(len(sizes)):
        sizes[block] *= sizes[block] - tops[block] > beta * sizes[block] + 1e-6
    return sizes


@kernel
def measure(counts: np.ndarray, beta: float) -> tuple[int, int, float]:
    """The rows outside the positive region; the lost rows, which are those of them that are not spare; and the
    shortfall, in which each lost row counts by its block's Gini impurity."""
    sizes, outside, lost, shortfall = boundary(counts, beta), 0, 0, 0.0
    for block in range(len(sizes)):
        if sizes[block]:
            purity, missed = 0.0, sizes[block] - counts[-1, block]
            for label in range(len(counts) - 1):
                purity += float(counts[label, block]) ** 2
            outside, lost = outside + sizes[block], lost + missed
            shortfall += missed * (1 - purity / float(sizes[block]) ** 2)
    return outside, lost, shortfall


@inline
def partition(table: Decisions, subset: np.ndarray, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The blocks of the first rows, and their tally."""
    blocks, count = blocks_of(row_keys(table, subset, np.int64(0), rows))
    return blocks, tally(blocks, count, table.labels, table.spare, table.classes)


@kernel
def score(table: Decisions, subsets: np.ndarray, rows: int) -> np.ndarray:
    """(subsets, 3): each one's `measure` on the first rows."""
    scores = np.empty((len(subsets), 3))
    for index in range(len(subsets)):
        counts = partition(table, subsets[index], rows)[1]
        scores[index, 0], scores[index, 1], scores[index, 2] = measure(counts, table.beta)
    return scores
