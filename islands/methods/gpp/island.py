"""The `gpp` kind, which evolves parallel programs, and the `program` referee."""

import math
from typing import Any

import numpy as np

from islands.compiled.randomness import GOLDEN
from islands.errors import InputError
from islands.io.table import Table
from islands.methods.berth import Berth, Task
from islands.methods.gpp.evolution import TALLY, Rules, Shelf, evolve, reading_for
from islands.methods.gpp.settings import GppSettings
from islands.methods.referee import Referee
from islands.models.program.code import FIRST_INPUT, MNEMONICS, OPERANDS, SUB, Genes, blank, inputs_of, measure, rewire
from islands.models.program.machine import Machine, build, run
from islands.models.program.payload import decode, encode
from islands.models.program.scoring import Marks, charge, mark, marks_for
from islands.parallel import halting
from islands.prepare.problem import columns_of, gather
from islands.search.front import Point
from islands.search.subsets import costs, nearest, undominated, unpack
from islands.search.turn import SHORTLIST, Harvest, State, Turn

PACE = 0.91
_DRAWS = 128  # inputs on offer to an epoch's mutations, with repeats
_LEADING = 24  # the most relevant features, which share half of those draws
_RUNGS = 64
_CACHE_SLOTS = 1 << 12
_SLICE = 2e9  # work between two looks for a signal
_REFEREE_ROWS = 20_000
_FEATURE_WORTH = 6  # summed over the rows; one that is clearly misclassified loses 4
_OWN_WORK = 2.3e7  # of the Python in an epoch


def prepare(task: Task, table: Table, rows: np.ndarray) -> State:
    """Each column's feature. A job that can give no program is refused here, before any search."""
    islands = task.settings.islands
    if task.settings.referee == "program" and "gpp" not in islands.sailing:
        raise InputError(
            f"Programs come from gpp islands, but islands.count is {islands.total}, and the first gpp in islands.kinds "
            f"is number {islands.kinds.index('gpp') + 1}. Set islands.kinds to gpp, or raise the count."
        )
    task.settings.section("gpp").processor(len(task.problem.class_weights))
    widths = np.diff(task.problem.columns.of_feature)
    return {"features": np.repeat(np.arange(len(widths), dtype=np.int32), widths)}


def _bench(task: Task, columns: np.ndarray, rows: range, aside: np.ndarray | bool) -> tuple[Machine, Marks]:
    problem, gpp = task.problem, task.settings.section("gpp")
    alus, registers = gpp.processor(classes := len(problem.class_weights))
    machine = build(gather(problem.columns, columns, rows.start, len(rows)), classes, registers, alus * gpp.cycles)
    return machine, marks_for(machine, problem.labels[rows.start : rows.stop], problem.class_weights, aside)


def _charges(task: Task) -> np.ndarray:
    """What each operation adds to a program's loss. More rows can bear larger programs."""
    gpp = task.settings.section("gpp")
    return (gpp.parsimony + gpp.nonlinearity * (np.arange(len(MNEMONICS)) > SUB)) / len(task.problem.labels)


class ProgramReferee(Referee):
    """A program's loss on all rows, charged for its size. A subset without a program cannot be judged."""

    def __init__(self, task: Task) -> None:
        self.task = task

    def __call__(self, subsets: np.ndarray) -> np.ndarray:
        return np.full(len(subsets), np.inf)

    def judge(self, subsets: np.ndarray, payloads: list[tuple[int, ...]]) -> np.ndarray:
        problem, losses = self.task.problem, self(subsets)
        if not any(payloads):
            return losses
        rows = range(min(len(problem.labels), _REFEREE_ROWS))
        programs, features = [decode(payload) for payload in payloads], self.task.prepared["gpp"]["features"]
        pool = columns_of(problem.columns, np.unique(subsets[subsets >= 0]))[0]
        machine, marks = _bench(self.task, pool, rows, False)
        charges = _charges(self.task)
        for index, (subset, program) in enumerate(zip(subsets, programs, strict=True)):
            own = _places(features[pool], subset)
            operations = run(machine, rewire(program, np.arange(len(own)), own))
            losses[index] = mark(machine, marks)[0] + charge(machine, operations, charges)
        self.evaluations += len(subsets) * len(rows) / len(problem.labels)
        return losses

    def choose(self, front: list[Point]) -> Point:
        """Each further feature of mean price must save more loss than chance would."""
        worth = _FEATURE_WORTH / len(self.task.problem.labels) / self.task.space.prices.usual()
        return min(front, key=lambda point: point.loss + worth * point.cost)


def _places(features: np.ndarray, subset: np.ndarray) -> np.ndarray:
    """Which of some columns, given their features, are the subset's."""
    return np.flatnonzero((features[:, None] == subset).any(axis=1))


def referee(task: Task, seed: int) -> ProgramReferee:
    return ProgramReferee(task)


def _offered(task: Task, turn: Turn) -> np.ndarray:
    """The columns from which mutations draw: by relevance, or else evenly among the leading features or arrivals."""
    space, firsts, random = turn.space, task.problem.columns.of_feature, np.random.default_rng(turn.random)
    leading, arrived = np.append(space.include, space.free[:_LEADING]), turn.arrivals[turn.arrivals >= 0]
    features = leading[random.integers(len(leading), size=_DRAWS)]
    if len(space.free):
        features[::2] = space.drawn(random.random(_DRAWS // 2))
    if len(arrived):
        steered = round(task.settings.section("gpp").steering * _DRAWS)
        features[:steered] = arrived[random.integers(len(arrived), size=steered)]
    return random.integers(firsts[features], firsts[features + 1])


def _aside(berth: Berth) -> np.ndarray:
    """Which of the epoch's rows validate. A row, with its group, stays on one side for an island's whole search."""
    starts, units = berth.task.problem.group_starts, np.arange(berth.rows.start, berth.rows.stop)
    if len(starts):
        units = np.searchsorted(starts, units, side="right")
    return (units + berth.island.seed % 1000) * GOLDEN % 1 < berth.task.settings.section("gpp").validation


class Effort:
    """What an epoch has run."""

    def __init__(self, tally: Any, berth: Berth) -> None:
        self.work = float(tally["work"])
        self.evaluations = float(tally["programs"]) * len(berth.rows) / len(berth.task.problem.labels)
        self.operations = int(tally["operations"]) * len(berth.rows)


def _rungs(task: Task, features: np.ndarray) -> np.ndarray:
    """One for each size that these features allow or, with prices, costs in even ratios."""
    space = task.space
    if not task.settings.data.costs:
        return np.append(np.arange(min(space.most, len(space.include) + len(features))), np.inf)
    prices = (space.prices.own + space.prices.overhead)[np.append(space.include, features)]
    least = prices.min(where=prices > 0, initial=space.prices.usual())
    most = max(min(space.max_cost, np.sort(prices)[-space.most :].sum()), least)
    return np.concatenate([[0], np.geomspace(least, most, _RUNGS), [np.inf]])


def _rules(task: Task, turn: Turn, features: np.ndarray) -> Rules:
    gpp: GppSettings = task.settings.section("gpp")
    pressure = turn.pressure / max(len(task.problem.class_weights) - 1, 1)  # a new input helps one class at first
    return Rules(
        gpp.tournament,
        float(gpp.crossover),
        float(gpp.mutation),
        _charges(task),
        float(gpp.penalty),
        float(gpp.patience * gpp.population) if gpp.patience and gpp.validation else np.inf,
        pressure if turn.space.least < turn.space.most else 0.0,
        float(turn.space.max_cost),
        turn.space.most,
        _rungs(task, features),
    )


def _nominate(task: Task, turn: Turn, best: Shelf) -> tuple[np.ndarray, np.ndarray, list[tuple[int, ...]]]:
    """The subsets, losses and payloads of the programs that no cheaper one beats, best first."""
    found = np.flatnonzero(best.fitness < np.inf)
    programs, losses, features = best.programs[found], best.fitness[found], task.prepared["gpp"]["features"]
    operands = programs[..., OPERANDS:].reshape(len(found), -1) - FIRST_INPUT
    read = np.where(operands >= 0, features[np.maximum(operands, 0)], -1)
    # A subset is filled up to the least size. If that pushes out an input, the payload reads 0 in its place.
    subsets = nearest(turn.space, read, turn.random)
    prices = costs(turn.space.prices, subsets)
    kept = undominated(prices, losses)
    kept = kept[np.argsort(losses[kept] * np.exp(turn.pressure * prices[kept]), kind="stable")]
    if not (task.settings.data.costs and task.settings.referee == "program"):  # which can judge them all
        kept = kept[:SHORTLIST]
    payloads = []
    if task.settings.referee == "program":
        pool = columns_of(task.problem.columns, np.unique(subsets[subsets >= 0]))[0]
        for index in kept:
            own = pool[_places(features[pool], subsets[index])]
            payloads.append(encode(rewire(programs[index], own, np.arange(len(own)))))
    return subsets[kept], losses[kept], payloads


def epoch(berth: Berth, turn: Turn) -> tuple[Harvest, Effort]:
    task, gpp, features = berth.task, berth.task.settings.section("gpp"), berth.task.prepared["gpp"]["features"]
    alus, registers = gpp.processor(classes := len(task.problem.class_weights))
    programs = turn.state["programs"] if turn.state else blank(gpp.population, gpp.cycles, alus)
    offered = _offered(task, turn)
    pool = np.array(sorted({*offered.tolist(), *inputs_of(programs).tolist()}))
    places = np.arange(len(pool))
    machine, marks = _bench(task, pool, berth.rows, _aside(berth))
    operations = np.array([MNEMONICS.index(name) for name in gpp.operations])
    genes = Genes(operations, np.searchsorted(pool, offered) + FIRST_INPUT, registers, classes)
    reading, rules = reading_for(turn.space, features[pool]), _rules(task, turn, features[pool])
    population = Shelf(rewire(programs, pool, places), np.full(len(programs), np.inf))
    best = Shelf(blank(len(rules.rungs), gpp.cycles, alus), np.full(len(rules.rungs), np.inf))
    tallies, seen = np.zeros(1, TALLY), np.zeros(_CACHE_SLOTS, np.uint64)
    tallies["stale"] = turn.state.get("programs_stale", 0)
    work = max(turn.work - _OWN_WORK, turn.work / 2)
    for done in range(math.ceil(work / _SLICE)):
        halting.check()
        until = min((done + 1) * _SLICE, work)
        evolve(machine, marks, genes, rules, reading, population, best, seen, tallies, until, turn.random)
    ranked = rewire(population.programs[np.argsort(population.fitness, kind="stable")], places, pool)
    subsets, losses, payloads = _nominate(task, turn, Shelf(rewire(best.programs, places, pool), best.fitness))
    gained = list(set(unpack(subsets[0])) - set(features[inputs_of(programs[0])].tolist()))
    admitted = (turn.arrivals[:, :, None] == gained).any(axis=(1, 2))
    state = {"programs": ranked, "programs_stale": tallies["stale"].copy()}
    harvest = Harvest(state, subsets, losses[0], subsets, losses, admitted, int(tallies["restarts"][0]), payloads)
    return harvest, Effort(tallies[0], berth)


def findings(task: Task, states: list[State], front: list[Point]) -> dict[str, dict[str, Any]]:
    """The size of each program on the front."""
    if task.settings.referee != "program":
        return {}
    operations, cycles = np.transpose([measure(decode(point.payload)) for point in front])
    return {"programs": {"features": [point.subset for point in front], "operations": operations, "cycles": cycles}}
