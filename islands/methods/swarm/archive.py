"""A bounded archive of subsets that no other of their size beats on two objectives.

A subset's scores are its two objectives, both to be raised, and one loss that falls as either rises.
"""

from typing import NamedTuple

import numpy as np

from islands.compiled.jit import inline, kernel
from islands.search.space import Space
from islands.search.subsets import size_of

FIRST, SECOND, LOSS = range(3)
_MOST_SHELVES = 40
_LEAST_ROOM = 4  # the two ends of a front, its least loss, and one more


class Archive(NamedTuple):
    """A shelf for each size, since means favour tiny subsets. Along a shelf, the first objective rises."""

    sizes: np.ndarray  # (shelves,); in a wide range of sizes, a shelf also takes those down to the shelf before
    counts: np.ndarray  # (shelves,)
    subsets: np.ndarray  # (shelves, room + 1, most)
    scores: np.ndarray  # (shelves, room + 1, 3)

    def members(self) -> tuple[np.ndarray, np.ndarray]:
        """Every subset and its scores, shelf by shelf."""
        held = np.arange(self.subsets.shape[1]) < self.counts[:, None]
        return self.subsets[held], self.scores[held]


def empty_archive(space: Space, capacity: int) -> Archive:
    sizes = np.arange(space.least, space.most + 1)
    if len(sizes) > _MOST_SHELVES:
        sizes = np.unique(np.geomspace(space.least, space.most, _MOST_SHELVES).round().astype(np.int64))
    shape = len(sizes), max(capacity // len(sizes), _LEAST_ROOM) + 1
    subsets, scores = np.full((*shape, space.most), -1, np.int32), np.full((*shape, 3), [0, 0, np.inf])
    return Archive(sizes, np.zeros_like(sizes), subsets, scores)


@inline
def copy_row(source: np.ndarray, row: int, target: np.ndarray, place: int) -> None:
    for column in range(source.shape[1]):
        target[place, column] = source[row, column]


@inline
def _shift(subsets: np.ndarray, scores: np.ndarray, start: int, stop: int, by: int) -> None:
    """Move the members from start to stop along their shelf."""
    for step in range(stop - start if by else 0):
        row = stop - 1 - step if by > 0 else start + step
        copy_row(subsets, row, subsets, row + by)
        copy_row(scores, row, scores, row + by)


@inline
def _most_crowded(scores: np.ndarray, count: int) -> int:
    """The member of least crowding distance, other than the two ends and the one of least loss."""
    best = 0
    for member in range(count):
        best = member if scores[member, LOSS] < scores[best, LOSS] else best
    width, height = scores[count - 1, FIRST] - scores[0, FIRST], scores[0, SECOND] - scores[count - 1, SECOND]
    crowded, least = 0, np.inf
    for member in range(1, count - 1):
        distance = (scores[member + 1, FIRST] - scores[member - 1, FIRST]) * height
        distance += (scores[member - 1, SECOND] - scores[member + 1, SECOND]) * width
        if distance < least and member != best:
            crowded, least = member, distance
    return crowded


@kernel
def admit(archive: Archive, subsets: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Offer subsets in turn, and tell which were taken in. Of equals, the first is kept."""
    taken = np.zeros(len(subsets), np.bool_)
    for offer in range(len(subsets)):
        shelf, size = 0, size_of(subsets[offer])
        while archive.sizes[shelf] < size:
            shelf += 1
        count, first, second = archive.counts[shelf], scores[offer, FIRST], scores[offer, SECOND]
        after = 0
        while after < count and archive.scores[shelf, after, FIRST] < first:
            after += 1
        if after < count and archive.scores[shelf, after, SECOND] >= second:
            continue
        held, values, place = archive.subsets[shelf], archive.scores[shelf], after
        after += after < count and values[after, FIRST] == first
        while place > 0 and values[place - 1, SECOND] <= second:
            place -= 1
        _shift(held, values, after, count, place + 1 - after)
        copy_row(subsets, offer, held, place)
        copy_row(scores, offer, values, place)
        count, taken[offer] = count + place + 1 - after, True
        if count == len(held):
            crowded = _most_crowded(values, count)
            _shift(held, values, crowded + 1, count, -1)
            count, taken[offer] = count - 1, crowded != place
        archive.counts[shelf] = count
    return taken
