"""The swarm search: each leg of an epoch renews the pool, launches particles from the archive, and flies them."""

import numpy as np

from islands.compiled.jit import kernel
from islands.methods.swarm.archive import LOSS, Archive, admit, empty_archive
from islands.methods.swarm.flight import Flight, fly_kernel_p, fly_plain
from islands.methods.swarm.graph import Graph
from islands.methods.swarm.particles import Flock, Motion, Pool, starts
from islands.methods.swarm.settings import SwarmSettings
from islands.search.epoch import SHORTLIST, Epoch, EpochResult, State
from islands.search.operators import unseen
from islands.search.space import Space
from islands.search.subsets import costs, legalise, undominated

_CACHE_SLOTS = 1 << 15
_LEG = 16  # iterations over one pool, unless renewing it costs more than they do
# Modelled work.
_EPOCH_WORK = 7_000_000
_LEG_WORK = 10_000_000
_ITERATION_WORK = 700_000
_COMPARTMENT_WORK = 3_500_000
_BIT_WORK = 60
_PARTICLE_WORK = 40_000
_PLACE_WORK = 400


def archive_of(state: State) -> Archive:
    return Archive(*(state[f"archive_{name}"].copy() for name in Archive._fields))


def _most_relevant(space: Space, ranked: np.ndarray, sizes: np.ndarray, random: np.ndarray) -> np.ndarray:
    first = ranked[: space.most]
    tops = np.where(np.arange(len(first)) < sizes[:, None] - len(space.include), first, -1)
    return legalise(space, tops, sizes, random)


@kernel
def _enrol(is_pooled: np.ndarray, features: np.ndarray, room: int) -> int:
    """Mark new features for as long as there is room, and return how many."""
    added = 0
    for feature in features:
        if added < room and feature >= 0 and not is_pooled[feature]:
            is_pooled[feature], added = True, added + 1
    return added


def _renew(space: Space, favoured: np.ndarray, room: int, generator: np.random.Generator) -> np.ndarray:
    """The features that must be there, then favoured ones up to three quarters of the room, then fresh draws."""
    if len(space.free) + len(space.include) <= room:
        return np.flatnonzero(space.allowed).astype(np.int32)
    is_pooled, count = np.zeros_like(space.allowed), 0
    needed, fresh = (
        np.append(space.include, space.cheapest),
        np.append(space.drawn(generator.random(room)), space.free[:room]),
    )
    for features, limit in ((needed, room), (favoured, room * 3 // 4), (fresh, room)):
        count += _enrol(is_pooled, features.astype(np.int32), limit - count)
    return np.flatnonzero(is_pooled).astype(np.int32)


def _launch(archive: Archive, pool: Pool, count: int, motion: Motion, generator: np.random.Generator) -> Flock:
    """Particles spread evenly over the sizes, each at rest on a member of its shelf."""
    shelves = ((np.arange(count) + generator.random()) * len(archive.sizes) / count).astype(np.int64)
    homes = generator.random(count)
    places = shelves, starts(archive, shelves, homes)
    subsets, scores = archive.subsets[places], archive.scores[places]
    marks = np.zeros((count, len(pool.features) + 1), np.uint8)
    marks[np.arange(count)[:, None], np.where(subsets < 0, -1, pool.slots[subsets])] = 1
    bits = marks[:, :-1].copy()
    velocities = (bits * np.float32(2) - 1) * np.float32(0 if motion.v_shaped else motion.max_velocity)
    bests, best_scores, leaders = subsets.copy(), scores.copy(), subsets.copy()
    return Flock(shelves, archive.sizes[shelves], homes, bits, velocities, subsets, scores, bests, best_scores, leaders)


def _shortlist(losses: np.ndarray, sizes: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """A few members, by chance: likelier the smaller they are, and the nearer to the least loss of their size."""
    order = np.lexsort((losses, sizes))
    ranks = np.arange(len(order)) - np.searchsorted(sizes[order], sizes[order])
    return order[np.argsort((ranks + 1) ** 2 * sizes[order] * chances, kind="stable")[:SHORTLIST]]


def _iteration_work(settings: SwarmSettings, pooled: int, most: int) -> int:
    rules = (settings.variant == "kernel-p") * settings.compartments * _COMPARTMENT_WORK
    return _ITERATION_WORK + rules + settings.particles * (_PARTICLE_WORK + _BIT_WORK * pooled + _PLACE_WORK * most)


def swarm(
    objective: Graph, space: Space, epoch: Epoch, settings: SwarmSettings, ranked: np.ndarray, v_shaped: bool, few: bool
) -> EpochResult:
    """`ranked` has the free features, most relevant first. With `few`, the candidates are a shortlist."""
    generator = np.random.default_rng(epoch.random[0])
    room = max(settings.pool, 2 * space.most)
    if epoch.state:
        archive, offers = archive_of(epoch.state), epoch.arrivals
    else:
        archive = empty_archive(space, settings.archive)
        offers = np.concatenate([epoch.arrivals, _most_relevant(space, ranked, archive.sizes, epoch.random)])
    admitted = admit(archive, offers, objective.scores_anywhere(offers))
    favoured = np.append(offers[admitted], ranked[: room // 8 if epoch.state else room])
    seen, is_kernel_p = np.zeros(_CACHE_SLOTS, np.uint64), settings.variant == "kernel-p"
    pulls = settings.inertia, settings.cognitive, settings.social
    motion = Motion(v_shaped, *pulls, settings.max_velocity, settings.leaders == "near")
    left, flips, is_last = epoch.work - _EPOCH_WORK - objective.work, 0, False
    while not is_last:
        members, before = archive.members()[0], objective.work
        pool = objective.focus(_renew(space, np.append(favoured, generator.permutation(members)), room, generator))
        unseen(seen, members)
        set_up, each = _LEG_WORK + objective.work - before, _iteration_work(settings, len(pool.features), space.most)
        leg, left = max(_LEG * each, set_up), left - set_up
        is_last = bool(settings.iterations) or len(ranked) + len(space.include) <= room or left < 1.5 * leg + set_up
        iterations = settings.iterations or max(1, round((left if is_last else leg) / each))
        flight = Flight(space, pool, archive, motion, objective.scores, is_kernel_p, seen, epoch.random, iterations)
        flock = _launch(archive, pool, settings.particles, motion, generator)
        if is_kernel_p:
            fly_kernel_p(flight, flock, settings.compartments)
        else:
            fly_plain(flight, flock)
        left, flips, favoured = left - iterations * each, flips + flight.flips, ranked[: room // 8]

    subsets, scores = archive.members()
    prices, losses = costs(space.prices, subsets), scores[:, LOSS]
    elites = np.argsort(np.log(losses) + epoch.pressure * prices, kind="stable")
    offered, sizes = undominated(prices, losses), (subsets >= 0).sum(axis=1)
    if few:
        among = np.arange(len(sizes)) if (prices == sizes).all() else offered
        offered = among[_shortlist(losses[among], sizes[among], generator.random(len(among)))]
    state = {f"archive_{name}": array for name, array in archive._asdict().items()}
    arrived = admitted[: len(epoch.arrivals)]
    best, scored = losses[elites[0]], objective.evaluations
    return EpochResult(state, subsets[elites], best, subsets[offered], losses[offered], arrived, scored, flips)
