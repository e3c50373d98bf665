"""The steps of a binary particle swarm, each on an array of particles. A particle has a bit for each pooled feature."""

import math
from typing import NamedTuple

import numpy as np

from islands.compiled.jit import inline, kernel
from islands.compiled.randomness import below, uniform
from islands.methods.swarm.archive import FIRST, LOSS, SECOND, Archive, copy_row
from islands.search.operators import unseen
from islands.search.space import Space
from islands.search.subsets import afford, drop_one, holds, insert

_RETRIES = 4  # swaps that are tried to make a subset new
_BLIND_SWAPS = 0.75


class Pool(NamedTuple):
    features: np.ndarray  # ascending
    slots: np.ndarray  # for every feature of the table, its place in the pool, or -1
    ranked: np.ndarray  # the features again, most relevant first


class Motion(NamedTuple):
    v_shaped: bool
    inertia: float
    cognitive: float
    social: float
    max_velocity: float
    near_leaders: bool


class Flock(NamedTuple):
    shelves: np.ndarray  # (particles,), each one's shelf of the archive
    sizes: np.ndarray  # (particles,), the size that it keeps to
    homes: np.ndarray  # (particles,), from 0 to 1: the part of the front that it works on
    bits: np.ndarray  # (particles, pool)
    velocities: np.ndarray  # (particles, pool)
    subsets: np.ndarray  # (particles, most)
    scores: np.ndarray  # (particles, 3)
    bests: np.ndarray  # (particles, most), each one's own best subset
    best_scores: np.ndarray
    leaders: np.ndarray  # (particles, most)


@kernel
def position(bits: np.ndarray, velocities: np.ndarray, motion: Motion, random: np.ndarray) -> None:
    """S-shaped: a bit is set with chance sigmoid(v). V-shaped: it flips with chance |v| / sqrt(1 + v^2)."""
    resting = 1 / (1 + math.exp(motion.max_velocity))  # most bits are at the lower limit
    for particle in range(len(bits)):
        for slot in range(bits.shape[1]):
            velocity = velocities[particle, slot]
            if not motion.v_shaped:
                chance = resting if velocity <= -motion.max_velocity else 1 / (1 + math.exp(-velocity))
                bits[particle, slot] = uniform(random) < chance
            elif velocity and uniform(random) * math.sqrt(1 + velocity * velocity) < abs(velocity):
                bits[particle, slot] ^= 1
                velocities[particle, slot] = 0  # or it would flip straight back


@inline
def _add(pool: Pool, subset: np.ndarray, size: int, leader: np.ndarray, is_swap: bool, random: np.ndarray) -> None:
    """Add a pooled feature that the subset lacks. A gap takes the leader's or a relevant one; most swaps take any."""
    tries = 0 if is_swap else 2 * len(leader)
    while True:
        chance, tries = uniform(random), tries - 1
        if tries >= 0:
            feature = leader[int(chance * len(leader))]
        elif is_swap and uniform(random) < _BLIND_SWAPS:
            feature = pool.features[int(chance * len(pool.features))]
        else:
            feature = pool.ranked[int(chance**3 * len(pool.ranked))]
        if feature >= 0 and pool.slots[feature] >= 0 and not holds(subset, size, feature):
            insert(subset, size, feature)
            return


@kernel
def subgraph(flock: Flock, pool: Pool, space: Space, seen: np.ndarray, random: np.ndarray) -> None:
    """Make each particle's bits an allowed subset of its size. One that was met before swaps a feature."""
    chosen = np.empty((1, len(pool.features) + 1), np.int32)
    subset = chosen[0]
    for particle in range(len(flock.bits)):
        bits, wanted, size = flock.bits[particle], flock.sizes[particle], 0
        for feature in space.include:
            bits[pool.slots[feature]] = 1
        subset[:] = -1
        for slot in range(len(bits)):
            subset[size] = pool.features[slot]
            size += bits[slot]
        subset[size] = -1
        for retry in range(_RETRIES + 1):
            while size > max(wanted - (retry > 0), len(space.include)):
                drop_one(space, subset, size, random)
                size -= 1
            while size < wanted:
                _add(pool, subset, size, flock.leaders[particle, : wanted + 1], retry > 0, random)
                size += 1
            size = afford(space, subset[: space.most], size, random)
            for place in range(space.most):
                flock.subsets[particle, place] = subset[place]
            if unseen(seen, flock.subsets[particle : particle + 1])[0]:
                break
        bits[:] = 0
        for place in range(size):
            bits[pool.slots[subset[place]]] = 1


@kernel
def compare(subsets: np.ndarray, scores: np.ndarray, bests: np.ndarray, best_scores: np.ndarray, by_loss: bool) -> None:
    """A subset becomes its particle's best if it has a lower loss or, without `by_loss`, if it is not dominated."""
    for at in range(len(subsets)):
        gains = scores[at, FIRST] > best_scores[at, FIRST] or scores[at, SECOND] > best_scores[at, SECOND]
        if scores[at, LOSS] < best_scores[at, LOSS] if by_loss else gains:
            copy_row(subsets, at, bests, at)
            copy_row(scores, at, best_scores, at)


@inline
def _nearest(archive: Archive, shelf: int, score: int, aim: float) -> int:
    nearest, least = 0, np.inf
    for member in range(archive.counts[shelf]):
        distance = abs(archive.scores[shelf, member, score] - aim)
        if distance < least:
            nearest, least = member, distance
    return nearest


@inline
def _along(archive: Archive, shelf: int, share: float) -> int:
    """The member at this share of the way along the front, however the members crowd together."""
    low, high = archive.scores[shelf, 0, FIRST], archive.scores[shelf, archive.counts[shelf] - 1, FIRST]
    return _nearest(archive, shelf, FIRST, low + (high - low) * share)


@kernel
def starts(archive: Archive, shelves: np.ndarray, homes: np.ndarray) -> np.ndarray:
    members = np.empty(len(shelves), np.int64)
    for particle, shelf in enumerate(shelves):
        members[particle] = _along(archive, shelf, homes[particle])
    return members


@inline
def _leader(archive: Archive, own: int, home: float, random: np.ndarray) -> tuple[int, int]:
    """A shelf, the particle's or one beside it, and a member of it that is most often near the particle's home."""
    shelf = min(max(own + below(random, 3) - 1, 0), len(archive.counts) - 1)
    if shelf != own and uniform(random) < 0.5:  # so that a subset of low loss spreads to the next sizes
        return shelf, _nearest(archive, shelf, LOSS, 0.0)
    return shelf, _along(archive, shelf, home + 4 * (uniform(random) - 0.5) ** 3)


@kernel
def velocity(flock: Flock, pool: Pool, archive: Archive, motion: Motion, random: np.ndarray) -> None:
    """v = w v + c1 r1 (pbest - x) + c2 r2 (gbest - x), within the limit."""
    marks = np.empty(len(pool.features) + 1, np.uint8)  # the last is for features outside the pool
    for particle in range(len(flock.bits)):
        shelf = flock.shelves[particle]
        if motion.near_leaders:
            shelf, member = _leader(archive, shelf, flock.homes[particle], random)
        else:
            member = below(random, archive.counts[shelf])
        copy_row(archive.subsets[shelf], member, flock.leaders, particle)
        bits, velocities = flock.bits[particle], flock.velocities[particle]
        for slot in range(len(bits)):
            velocities[slot] *= motion.inertia
        for guides, pull in ((flock.bests, motion.cognitive), (flock.leaders, motion.social)):
            marks[:] = 0
            for feature in guides[particle]:
                if feature >= 0:
                    marks[pool.slots[feature]] = 1
            for slot in range(len(bits)):
                if marks[slot] != bits[slot]:
                    velocities[slot] += (pull if marks[slot] else -pull) * uniform(random)
        for slot in range(len(bits)):
            velocities[slot] = min(max(velocities[slot], -motion.max_velocity), motion.max_velocity)
