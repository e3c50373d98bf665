"""Steady-state evolution of programs, with the three guards against overtraining."""

import math
from typing import NamedTuple

import numpy as np

from islands.compiled.jit import inline, kernel
from islands.compiled.randomness import below, scramble, uniform
from islands.methods.gpp.operators import Genes, cross, mutate
from islands.models.program.code import CYCLE, FIELDS, FIRST_INPUT, OPERANDS, prune
from islands.models.program.machine import Machine, execute
from islands.models.program.scoring import Marks, charge, mark
from islands.search.space import Prices, Space
from islands.search.subsets import cost_of

# Modelled work: for a child, a slot and a live sub-instruction; and for each row, to run one and to mark a class.
_CHILD_WORK, _SLOT_WORK, _LIVE_WORK = 15_000, 75, 1270
_OPERATION_WORK, _CLASS_WORK = 2.9, 6.8
_WIDEST = 48  # rows are counted in vectors of AVX-512, which every narrower vector divides
TALLY = np.dtype(
    [
        ("work", float),
        ("programs", np.int64),  # that were run
        ("operations", np.int64),  # their live sub-instructions
        ("scored", np.int64),  # members of the population, which are scored first
        ("leader", np.int64),
        ("record", float),  # the least validation loss of a leader
        ("stale", np.int64),  # children since then
        ("restarts", np.int64),
    ]
)


class Rules(NamedTuple):
    tournament: int
    crossover: float
    mutation: float
    charges: np.ndarray  # by operation, added to the loss for each live sub-instruction
    penalty: float  # on the excess of its validation loss over its fitting loss
    patience: float  # children without a new record, after which the population starts afresh
    pressure: float
    max_cost: float
    most: int
    rungs: np.ndarray  # rising costs, the last infinite; the best program up to each is kept


class Shelf(NamedTuple):
    """Programs with their fitness, which is lower for the better."""

    programs: np.ndarray
    fitness: np.ndarray


class Reading(NamedTuple):
    """What is needed to tell a program's subset, and its cost."""

    features: np.ndarray  # of each operand that is no register; -1 for a constant
    include: np.ndarray
    prices: Prices
    subset: np.ndarray  # begins with the included features
    is_known: np.ndarray  # true of the included features, and at -1


def reading_for(space: Space, features: np.ndarray) -> Reading:
    """`features` are those of the machine's inputs."""
    subset, is_known = (
        np.empty(len(space.include) + len(features) + 1, np.int32),
        np.zeros(len(space.allowed) + 1, bool),
    )
    subset[: len(space.include)], is_known[space.include], is_known[-1] = space.include, True, True
    return Reading(np.append(np.full(FIRST_INPUT, -1), features), space.include, space.prices, subset, is_known)


@inline
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for place in range(source.size):
        target.flat[place] = source.flat[place]


@inline
def _tournament(fitness: np.ndarray, entrants: int, sign: int, random: np.ndarray) -> int:
    winner = below(random, len(fitness))
    for _ in range(entrants - 1):
        rival = below(random, len(fitness))
        winner = rival if sign * fitness[rival] < sign * fitness[winner] else winner
    return winner


@inline
def _key(live: np.ndarray, count: int, salt: int) -> np.uint64:
    key = scramble(salt)
    for index in range(count):
        word = live[index, CYCLE]
        for field in range(FIELDS):
            word = word * 1_000_003 + live[index, field]
        key += scramble(word)
    return key


@inline
def _read(reading: Reading, live: np.ndarray, count: int) -> int:
    """Put the included features and those that the live code reads in reading.subset, and return their number."""
    subset, is_known, size = reading.subset, reading.is_known, len(reading.include)
    for index in range(count):
        for field in range(OPERANDS, FIELDS):
            subset[size] = feature = reading.features[max(live[index, field], 0)]
            size += not is_known[feature]
            is_known[feature] = True
    for place in range(len(reading.include), size):
        is_known[subset[place]] = False
    return size


@kernel
def evolve(
    machine: Machine,
    marks: Marks,
    genes: Genes,
    rules: Rules,
    reading: Reading,
    population: Shelf,
    best: Shelf,
    seen: np.ndarray,
    tallies: np.ndarray,
    until: float,
    random: np.ndarray,
) -> None:
    """Breed until the tally's work reaches `until`. `best` gets the best program for each rung of cost."""
    tally, (programs, fitness), live = tallies[0], population, machine.live
    child = programs[0].copy()
    rows = -(-machine.rows // _WIDEST) * _WIDEST
    while tally.work < until or tally.scored < len(fitness):
        if tally.stale >= rules.patience:
            programs[:], fitness[:], tally.stale, tally.record = 0, np.inf, 0, np.inf
            tally.restarts += 1
        is_member = tally.scored < len(fitness)
        _copy(programs[tally.scored if is_member else _tournament(fitness, rules.tournament, 1, random)], child)
        place = tally.scored if is_member else _tournament(fitness, max(rules.tournament, 2), -1, random)
        tally.scored += is_member
        tally.work += _CHILD_WORK + _SLOT_WORK * len(live)
        if not is_member:
            tally.stale += 1
            has_changed = uniform(random) < rules.crossover
            if has_changed:
                cross(child, programs[_tournament(fitness, rules.tournament, 1, random)], random)
            while not has_changed or uniform(random) < rules.mutation:
                mutate(child, genes, random)
                has_changed = True
        count = prune(child, machine.outputs, machine.reads, live)
        key = _key(live, count, tally.restarts)
        slot = key & np.uint64(len(seen) - 1)
        if seen[slot] == key:
            continue
        seen[slot] = key
        size = _read(reading, live, count)
        cost = cost_of(reading.prices, reading.subset[:size])
        if size > rules.most or cost > rules.max_cost:
            continue
        execute(machine, count)
        fitting, validation = mark(machine, marks)
        tally.programs += 1
        tally.operations += count
        tally.work += _LIVE_WORK * count + rows * (_OPERATION_WORK * count + _CLASS_WORK * machine.outputs)
        loss = fitting + rules.penalty * max(0.0, validation - fitting) + charge(machine, count, rules.charges)
        rung = 0
        while rules.rungs[rung] < cost:
            rung += 1
        if loss < best.fitness[rung]:
            _copy(child, best.programs[rung])
            best.fitness[rung] = loss
        loss *= math.exp(rules.pressure * cost)
        if loss < fitness[tally.leader]:
            tally.leader = place
            if is_member or validation < tally.record:
                tally.record, tally.stale = validation, tally.stale * is_member
        elif place == tally.leader:
            continue
        _copy(child, programs[place])
        fitness[place] = loss
