"""The genetic operators, each on a whole generation."""

import math
from typing import NamedTuple

import numpy as np

from islands.compiled.jit import inline, kernel
from islands.compiled.randomness import below, uniform
from islands.search.settings import MOST_CUTS
from islands.search.space import Prices, Space
from islands.search.subsets import add_one, afford, cost_of, drop_one, holds, key_of, resize, size_of

UNFITNESS, LOSS, COST = range(3)  # the columns of a population's scores


class Breeding(NamedTuple):
    parents: int  # truncation: only so many of the best breed
    crossover: float  # the chance that a child has two parents
    mutation: float  # the chance of a mutation, and after each one of another
    roulette: bool  # whether their chances are in proportion to their fitness, or even
    cuts: np.ndarray  # each crossover draws its number of points from these; with none it is uniform


class Survival(NamedTuple):
    room: int
    pressure: float  # what a unit of cost weighs
    by_accuracy: bool  # the loss is an error rate, and fitness is accuracy over cost
    by_front: bool  # keep the best at every cost, instead of the fittest


@kernel
def unfitness(loss: float, cost: float, pressure: float, by_accuracy: bool) -> float:
    """The reciprocal of a subset's fitness."""
    if by_accuracy:
        return (1 + pressure * cost) / max(1 - loss, 1e-9)
    return (loss + 1e-9) * math.exp(pressure * cost)


@inline
def _is_new(seen: np.ndarray, subset: np.ndarray) -> bool:
    """Note a subset in the cache. A subset met before has had its chance to survive, so its score is not needed."""
    key = key_of(subset)
    slot = key & np.uint64(len(seen) - 1)
    new, seen[slot] = seen[slot] != key, key
    return new


@kernel
def unseen(seen: np.ndarray, subsets: np.ndarray) -> np.ndarray:
    new = np.empty(len(subsets), np.bool_)
    for index in range(len(subsets)):
        new[index] = _is_new(seen, subsets[index])
    return new


@inline
def _parent(wheel: np.ndarray, roulette: bool, random: np.ndarray) -> int:
    """`wheel` is the running sum of the parents' fitness."""
    if not roulette:
        return below(random, len(wheel))
    ball, slot = uniform(random) * wheel[-1], 0
    for edge in range(len(wheel) - 1):
        slot += wheel[edge] <= ball
    return slot


@inline
def _draw_cuts(cuts: np.ndarray, features: int, random: np.ndarray) -> None:
    """Fill `cuts` with different places between features. Each is named by the feature after it."""
    drawn = 0
    while drawn < len(cuts):
        cuts[drawn] = 1 + below(random, features - 1)
        drawn += not holds(cuts, drawn, cuts[drawn])


@inline
def _cross(mother: np.ndarray, father: np.ndarray, cuts: np.ndarray, child: np.ndarray, random: np.ndarray) -> int:
    """The child follows its mother, and changes parent at each cut. Without cuts, a coin decides for each feature."""
    i = j = size = 0
    mothers, fathers, end = size_of(mother), size_of(father), 2**31
    while i < mothers or j < fathers:
        ours, theirs = mother[i] if i < mothers else end, father[j] if j < fathers else end
        child[size] = min(ours, theirs)
        inherited = ours < theirs if len(cuts) else uniform(random) < 0.5
        for cut in range(len(cuts)):
            inherited ^= cuts[cut] <= child[size]
        size += (ours == theirs) | inherited
        i, j = i + (ours <= theirs), j + (theirs <= ours)
    child[size] = -1
    return size


@inline
def _mutate(space: Space, child: np.ndarray, size: int, random: np.ndarray) -> int:
    """Add, drop or swap one feature."""
    wanted = size + below(random, 3) - 1
    if wanted != size and space.least <= wanted <= space.most:
        return resize(space, child, size, wanted, random)
    if size > len(space.include):
        drop_one(space, child, size, random)
        add_one(space, child, size - 1, random)
    return size


@kernel
def breed(
    space: Space,
    population: np.ndarray,
    scores: np.ndarray,
    rates: Breeding,
    count: int,
    seen: np.ndarray,
    random: np.ndarray,
) -> tuple[np.ndarray, int]:
    """Up to `count` new children of a population sorted best first, and the number of cache hits."""
    children, child = np.empty((count, space.most), np.int32), np.empty(2 * space.most + 1, np.int32)
    wheel, total = np.empty(min(rates.parents, len(population))), 0.0
    for parent in range(len(wheel)):
        wheel[parent] = total = total + 1 / scores[parent, UNFITNESS]
    features, cuts, born, hits = len(space.allowed), np.empty(MOST_CUTS, np.int32), 0, 0
    for _ in range(count):
        mother = population[_parent(wheel, rates.roulette, random)]
        father = population[_parent(wheel, rates.roulette, random)] if uniform(random) < rates.crossover else mother
        points = min(rates.cuts[below(random, len(rates.cuts))], features - 1) if len(rates.cuts) else 0
        _draw_cuts(cuts[:points], features, random)
        child[:] = -1
        size = _cross(mother, father, cuts[:points], child, random)
        size = resize(space, child, size, size, random)
        while uniform(random) < rates.mutation:
            size = _mutate(space, child, size, random)
        for _ in range(4):
            size = afford(space, child, size, random)
            if _is_new(seen, child[: space.most]):
                for place in range(space.most):
                    children[born, place] = child[place]
                born += 1
                break
            size, hits = _mutate(space, child, size, random), hits + 1
    return children[:born], hits


@inline
def _least(values: np.ndarray, among: np.ndarray, room: int) -> np.ndarray:
    """Up to `room` of these indices, by rising value. Equals keep their order."""
    kept, count = np.empty(room + 1, np.int64), 0
    for index in among:
        place, count = count, min(count + 1, room)
        while place > 0 and values[kept[place - 1]] > values[index]:
            kept[place], place = kept[place - 1], place - 1
        kept[place] = index
    return kept[:count]


@inline
def _depths(scores: np.ndarray, every: np.ndarray) -> np.ndarray:
    """How many fronts must be peeled off to reach each point, plus up to a half for adding little area to its own."""
    count = len(every)
    depths, last, drops, fronts = np.empty(count), np.empty(count, np.int64), np.empty(count), 0
    for point in _least(scores[:, COST], _least(scores[:, LOSS], every, count), count):
        loss, front = scores[point, LOSS], 0
        while front < fronts and scores[last[front], LOSS] <= loss:
            front += 1
        if front == fronts:
            fronts, drops[front] = fronts + 1, np.inf
        else:
            before = last[front]
            depths[before] += 0.5 / (1 + drops[front] * (scores[point, COST] - scores[before, COST]))
            drops[front] = scores[before, LOSS] - loss
        depths[point], last[front] = front, point
    return depths


@kernel
def survive(
    prices: Prices, population: np.ndarray, scores: np.ndarray, children: np.ndarray, losses: np.ndarray, rule: Survival
) -> tuple[np.ndarray, np.ndarray]:
    """The survivors among parents and children, fittest first, and their scores."""
    parents = len(population)
    pool, chosen = np.empty((parents + len(children), 3)), np.empty(parents + len(children), np.int64)
    for index in range(len(pool)):
        if index < parents:
            value, loss, cost = scores[index, UNFITNESS], scores[index, LOSS], scores[index, COST]
        else:
            loss, cost = losses[index - parents], cost_of(prices, children[index - parents])
            value = unfitness(loss, cost, rule.pressure, rule.by_accuracy)
        pool[index, UNFITNESS], pool[index, LOSS], pool[index, COST], chosen[index] = value, loss, cost, index
    if rule.by_front:
        chosen = _least(_depths(pool, chosen), chosen, rule.room)
    chosen = _least(pool[:, UNFITNESS], chosen, rule.room)
    kept, kept_scores = np.empty((len(chosen), children.shape[1]), np.int32), np.empty((len(chosen), 3))
    for place, source in enumerate(chosen):
        subset = population[source] if source < parents else children[source - parents]
        for column in range(len(subset)):
            kept[place, column] = subset[column]
        for column in range(3):
            kept_scores[place, column] = pool[source, column]
    return kept, kept_scores
