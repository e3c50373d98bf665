"""An elite's search of a widening neighbourhood: drop some attributes, and add back the best that are in reach."""

from typing import NamedTuple

import numpy as np

from islands.compiled.jit import inline, kernel
from islands.compiled.randomness import below, uniform
from islands.methods.coevolution.counting import Decisions, boundary, measure, partition, tally
from islands.search.space import Space
from islands.search.subsets import cost_of, drop_one, holds, insert, remove, size_of

_WIDEST = 4  # attributes dropped at once; if that does not help either, the elite moves on regardless
# Modelled work: for a row's key and block, for each code in the key, for listing a row as open, for a row in a tally,
# for a count of a whole partition, for a count and a block of a split one, and for a call.
_ROW, _CODE, _LISTED, _TALLIED, _COUNT, _SPLIT_COUNT, _SPLIT_BLOCK, _CALL = 220, 7, 130, 47, 45, 5, 100, 10_000


class Trail(NamedTuple):
    """The best subset met at each size."""

    subsets: np.ndarray  # (most + 1, most)
    losses: np.ndarray
    spent: np.ndarray  # work, and subsets scored


@kernel
def scoring_work(rows: int, size: int) -> int:
    return rows * (_ROW + _CODE * size) + 2 * _CALL


@inline
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for place in range(len(source)):
        target[place] = source[place]


@inline
def _note(trail: Trail, space: Space, subset: np.ndarray, loss: float) -> None:
    size = size_of(subset)
    best = trail.subsets[size]
    if loss < trail.losses[size] or (
        loss == trail.losses[size] and cost_of(space.prices, subset) < cost_of(space.prices, best)
    ):
        _copy(subset, best)
        trail.losses[size] = loss


@inline
def _assess(table: Decisions, space: Space, subset: np.ndarray, trail: Trail) -> tuple[np.ndarray, np.ndarray, float]:
    blocks, counts = partition(table, subset, len(table.labels))
    loss = measure(counts, table.beta)[2]
    trail.spent[0] += scoring_work(len(blocks), size_of(subset)) + _COUNT * counts.size
    trail.spent[1] += 1
    _note(trail, space, subset, loss)
    return blocks, counts, loss


@kernel
def additions(
    table: Decisions, blocks: np.ndarray, counts: np.ndarray, features: np.ndarray, spent: np.ndarray
) -> np.ndarray:
    """The shortfall with each of the features added. Only the rows of mixed blocks need to be looked at."""
    numbers, mixed = boundary(counts, 0.0), 0
    for block in range(len(numbers)):
        is_open = numbers[block] > counts[-1, block]
        numbers[block], mixed = mixed if is_open else -1, mixed + is_open
    rows, among, split = np.empty(len(blocks), np.uint32), np.empty_like(blocks), np.empty_like(blocks)
    labels, spare, count = np.empty_like(table.labels), np.empty_like(table.spare), 0
    for row in range(len(blocks)):
        rows[count], among[count] = row, numbers[blocks[row]]
        labels[count], spare[count] = table.labels[row], table.spare[row]
        count += numbers[blocks[row]] >= 0
    losses = np.empty(len(features))
    for index, feature in enumerate(features):
        codes, arity = table.codes[table.place[feature]], table.arity[table.place[feature]]
        for at in range(count):
            split[at] = among[at] * arity + codes[rows[at]]
        finer = tally(split[:count], mixed * arity, labels, spare, table.classes)
        losses[index] = measure(finer, table.beta)[2]
        spent[0] += _TALLIED * count + _SPLIT_COUNT * finer.size + _SPLIT_BLOCK * mixed * arity + _CALL
    spent[0] += _LISTED * len(blocks)
    spent[1] += len(features) * count / len(blocks)
    return losses


@inline
def _grow(
    table: Decisions, space: Space, subset: np.ndarray, limit: int, reach: np.ndarray, barred: int, trail: Trail
) -> float:
    """Add what gains most for its price, until nothing is lost or the size is `limit`. `barred` does not come first."""
    features = np.empty_like(reach)
    while True:
        blocks, counts, loss = _assess(table, space, subset, trail)
        size, count, left = size_of(subset), 0, space.max_cost - cost_of(space.prices, subset)
        for feature in reach:
            features[count] = feature
            count += feature != barred and space.prices.own[feature] <= left and not holds(subset, size, feature)
        if (loss == 0 and size > 0) or size >= limit or count == 0:
            return loss
        losses, best, most = additions(table, blocks, counts, features[:count], trail.spent), 0, -np.inf
        for index in range(count):
            gain = (loss - losses[index]) / (space.prices.own[features[index]] + 1e-9)
            best, most = (index, gain) if gain > most else (best, most)
        insert(subset, size, features[best])
        barred = -1
        if size + 1 == limit or losses[best] == 0:
            _note(trail, space, subset, losses[best])
            return losses[best]


@inline
def _prune(table: Decisions, space: Space, subset: np.ndarray, trail: Trail, random: np.ndarray) -> None:
    """Take out the attributes that are not needed."""
    features = subset[: size_of(subset)].copy()
    first = below(random, len(features))
    for step in range(len(features)):
        feature, size, place = features[(first + step) % len(features)], size_of(subset), 0
        if size > 1 and not holds(space.include, len(space.include), feature):
            while subset[place] != feature:
                place += 1
            remove(subset, size, place)
            if _assess(table, space, subset, trail)[2] > 0:
                insert(subset, size - 1, feature)


@kernel
def walk(
    table: Decisions, space: Space, start: np.ndarray, limit: int, reach: np.ndarray, work: float, random: np.ndarray
) -> Trail:
    """Search among subsets of `limit` attributes and, each time that a reduct is found, among those one shorter."""
    trail = Trail(np.empty((space.most + 1, space.most), np.int32), np.full(space.most + 1, np.inf), np.zeros(2))
    elite, subset, held, failures, barred = start.copy(), start.copy(), np.inf, 0, np.int64(-1)
    while True:
        loss = _grow(table, space, subset, limit, reach, barred, trail)
        if loss == 0:
            _prune(table, space, subset, trail, random)
            limit = size_of(subset) - 1
        if trail.spent[0] >= work or limit <= len(space.include):
            return trail
        failures = 0 if loss < held else failures + 1
        if loss <= held or failures >= _WIDEST * limit:
            _copy(subset, elite)
            held, failures = loss or np.inf, failures % (_WIDEST * limit)
        _copy(elite, subset)
        size = size_of(elite)
        kept = min(size, limit) - 1 - int(uniform(random) * (1 + failures / limit))
        for longer in range(size, max(kept, len(space.include)), -1):
            drop_one(space, subset, longer, random)
        for feature in elite[:size]:
            barred = barred if holds(subset, size, feature) else feature
