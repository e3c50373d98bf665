"""The `gpp` kind, which evolves parallel programs, and the `program` referee."""

import math

import numpy as np

from islands.compiled.randomness import GOLDEN
from islands.errors import InputError
from islands.io.table import Table
from islands.methods.gpp.evolution import TALLY, Rules, Shelf, evolve, reading_for
from islands.methods.gpp.operators import Genes
from islands.methods.gpp.settings import GppSettings
from islands.methods.method import Findings, Method, Search
from islands.models.program.code import FIRST_INPUT, MNEMONICS, OPERANDS, SUB, blank, inputs_of, measure, rewire
from islands.models.program.machine import Machine, build, run
from islands.models.program.payload import decode, encode
from islands.models.program.scoring import Marks, charge, mark, marks_for
from islands.parallel import halting
from islands.prepare.problem import columns_of, gather
from islands.search.epoch import SHORTLIST, Epoch, EpochResult, State
from islands.search.front import Point
from islands.search.objective import Objective
from islands.search.subsets import costs, nearest, pack, undominated, unpack

_DRAWS = 128  # inputs on offer to an epoch's mutations, with repeats
_LEADING = 24  # the most relevant features, which share half of those draws
_RUNGS = 64
_CACHE_SLOTS = 1 << 12
_SLICE = 2e9  # work between two looks for a signal
_REFEREE_ROWS = 20_000
_FEATURE_WORTH = 6  # summed over the rows; one that is clearly misclassified loses 4
_OWN_WORK = 2.3e7  # of the Python in an epoch


def prepare(search: Search, table: Table, rows: np.ndarray) -> State:
    """Each column's feature. A job that can give no program is refused here, before any search."""
    islands = search.settings.islands
    if search.settings.referee == "program" and "gpp" not in islands.dealt:
        raise InputError(
            f"Programs come from gpp islands, but islands.count is {islands.total}, and the first gpp in islands.kinds "
            f"is number {islands.kinds.index('gpp') + 1}. Set islands.kinds to gpp, or raise the count."
        )
    search.settings.section("gpp").processor(len(search.problem.target.classes.weights))
    widths = np.diff(search.problem.columns.of_feature)
    return {"features": np.repeat(np.arange(len(widths), dtype=np.int32), widths)}


def _bench(search: Search, columns: np.ndarray, rows: range, aside: np.ndarray | bool) -> tuple[Machine, Marks]:
    problem, gpp = search.problem, search.settings.section("gpp")
    alus, registers = gpp.processor(classes := len(problem.target.classes.weights))
    machine = build(gather(problem.columns, columns, rows.start, len(rows)), classes, registers, alus * gpp.cycles)
    return machine, marks_for(machine, problem.target.sample(slice(rows.start, rows.stop)).classes, aside)


def _charges(search: Search) -> np.ndarray:
    """What each operation adds to a program's loss. More rows can bear larger programs."""
    gpp = search.settings.section("gpp")
    return (gpp.parsimony + gpp.nonlinearity * (np.arange(len(MNEMONICS)) > SUB)) / len(search.problem.target)


class ProgramReferee(Objective):
    """A program's loss on all rows, charged for its size. A subset without a program cannot be judged."""

    def __init__(self, search: Search) -> None:
        self.search = search

    def __call__(self, subsets: np.ndarray) -> np.ndarray:
        return np.full(len(subsets), np.inf)

    def judge(self, subsets: np.ndarray, payloads: list[tuple[int, ...]]) -> np.ndarray:
        problem, losses = self.search.problem, self(subsets)
        if not any(payloads):
            return losses
        rows = range(min(len(problem.target), _REFEREE_ROWS))
        programs, features = [decode(payload) for payload in payloads], self.search.prepared["gpp"]["features"]
        pool = columns_of(problem.columns, np.unique(subsets[subsets >= 0]))[0]
        machine, marks = _bench(self.search, pool, rows, False)
        charges = _charges(self.search)
        for index, (subset, program) in enumerate(zip(subsets, programs, strict=True)):
            own = _places(features[pool], subset)
            operations = run(machine, rewire(program, np.arange(len(own)), own))
            losses[index] = mark(machine, marks)[0] + charge(machine, operations, charges)
        self.evaluations += len(subsets) * len(rows) / len(problem.target)
        return losses

    def choose(self, front: list[Point]) -> Point:
        """Each further feature of mean price must save more loss than chance would."""
        worth = _FEATURE_WORTH / len(self.search.problem.target) / self.search.space.prices.usual()
        return min(front, key=lambda point: point.loss + worth * point.cost)


def _places(features: np.ndarray, subset: np.ndarray) -> np.ndarray:
    """Which of some columns, given their features, are the subset's."""
    return np.flatnonzero((features[:, None] == subset).any(axis=1))


def referee(search: Search, seed: int) -> ProgramReferee:
    return ProgramReferee(search)


def _offered(search: Search, epoch: Epoch) -> np.ndarray:
    """The columns from which mutations draw: by relevance, or else evenly among the leading features or arrivals."""
    space, firsts, random = search.space, search.problem.columns.of_feature, np.random.default_rng(epoch.random)
    leading, arrived = np.append(space.include, space.free[:_LEADING]), epoch.arrivals[epoch.arrivals >= 0]
    features = leading[random.integers(len(leading), size=_DRAWS)]
    if len(space.free):
        features[::2] = space.drawn(random.random(_DRAWS // 2))
    if len(arrived):
        steered = round(search.settings.section("gpp").steering * _DRAWS)
        features[:steered] = arrived[random.integers(len(arrived), size=steered)]
    return random.integers(firsts[features], firsts[features + 1])


def _aside(search: Search, epoch: Epoch) -> np.ndarray:
    """Which of the epoch's rows validate. A row, with its group, stays on one side for an island's whole search."""
    groups, units = search.problem.groups, np.arange(epoch.rows.start, epoch.rows.stop)
    if len(groups):
        units = groups[units]
    return (units + epoch.island.seed % 1000) * GOLDEN % 1 < search.settings.section("gpp").validation


def _rungs(search: Search, features: np.ndarray) -> np.ndarray:
    """One for each size that these features allow or, with prices, costs in even ratios."""
    space = search.space
    if not search.settings.data.costs:
        return np.append(np.arange(min(space.most, len(space.include) + len(features))), np.inf)
    prices = (space.prices.own + space.prices.overhead)[np.append(space.include, features)]
    least = prices.min(where=prices > 0, initial=space.prices.usual())
    most = max(min(space.max_cost, np.sort(prices)[-space.most :].sum()), least)
    return np.concatenate([[0], np.geomspace(least, most, _RUNGS), [np.inf]])


def _rules(search: Search, epoch: Epoch, features: np.ndarray) -> Rules:
    gpp: GppSettings = search.settings.section("gpp")
    pressure = epoch.pressure / max(
        len(search.problem.target.classes.weights) - 1, 1
    )  # a new input helps one class at first
    return Rules(
        gpp.tournament,
        float(gpp.crossover),
        float(gpp.mutation),
        _charges(search),
        float(gpp.penalty),
        float(gpp.patience * gpp.population) if gpp.patience and gpp.validation else np.inf,
        pressure if search.space.least < search.space.most else 0.0,
        float(search.space.max_cost),
        search.space.most,
        _rungs(search, features),
    )


def _nominate(search: Search, epoch: Epoch, best: Shelf) -> tuple[np.ndarray, np.ndarray, list[tuple[int, ...]]]:
    """The subsets, losses and payloads of the programs that no cheaper one beats, best first."""
    found = np.flatnonzero(best.fitness < np.inf)
    programs, losses, features = best.programs[found], best.fitness[found], search.prepared["gpp"]["features"]
    operands = programs[..., OPERANDS:].reshape(len(found), -1) - FIRST_INPUT
    read = np.where(operands >= 0, features[np.maximum(operands, 0)], -1)
    # A subset is filled up to the least size. If that pushes out an input, the payload reads 0 in its place.
    subsets = nearest(search.space, read, epoch.random)
    prices = costs(search.space.prices, subsets)
    kept = undominated(prices, losses)
    kept = kept[np.argsort(losses[kept] * np.exp(epoch.pressure * prices[kept]), kind="stable")]
    if not (search.settings.data.costs and search.settings.referee == "program"):  # which can judge them all
        kept = kept[:SHORTLIST]
    payloads = []
    if search.settings.referee == "program":
        pool = columns_of(search.problem.columns, np.unique(subsets[subsets >= 0]))[0]
        for index in kept:
            own = pool[_places(features[pool], subsets[index])]
            payloads.append(encode(rewire(programs[index], own, np.arange(len(own)))))
    return subsets[kept], losses[kept], payloads


def run_epoch(search: Search, epoch: Epoch) -> EpochResult:
    gpp, features = search.settings.section("gpp"), search.prepared["gpp"]["features"]
    alus, registers = gpp.processor(classes := len(search.problem.target.classes.weights))
    programs = epoch.state["programs"] if epoch.state else blank(gpp.population, gpp.cycles, alus)
    offered = _offered(search, epoch)
    pool = np.array(sorted({*offered.tolist(), *inputs_of(programs).tolist()}))
    places = np.arange(len(pool))
    machine, marks = _bench(search, pool, epoch.rows, _aside(search, epoch))
    operations = np.array([MNEMONICS.index(name) for name in gpp.operations])
    genes = Genes(operations, np.searchsorted(pool, offered) + FIRST_INPUT, registers, classes)
    reading, rules = reading_for(search.space, features[pool]), _rules(search, epoch, features[pool])
    population = Shelf(rewire(programs, pool, places), np.full(len(programs), np.inf))
    best = Shelf(blank(len(rules.rungs), gpp.cycles, alus), np.full(len(rules.rungs), np.inf))
    tallies, seen = np.zeros(1, TALLY), np.zeros(_CACHE_SLOTS, np.uint64)
    tallies["stale"] = epoch.state.get("programs_stale", 0)
    work = max(epoch.work - _OWN_WORK, epoch.work / 2)
    for done in range(math.ceil(work / _SLICE)):
        halting.check()
        until = min((done + 1) * _SLICE, work)
        evolve(machine, marks, genes, rules, reading, population, best, seen, tallies, until, epoch.random)
    ranked = rewire(population.programs[np.argsort(population.fitness, kind="stable")], places, pool)
    subsets, losses, payloads = _nominate(search, epoch, Shelf(rewire(best.programs, places, pool), best.fitness))
    gained = list(set(unpack(subsets[0])) - set(features[inputs_of(programs[0])].tolist()))
    admitted = (epoch.arrivals[:, :, None] == gained).any(axis=(1, 2))
    state = {"programs": ranked, "programs_stale": tallies["stale"].copy()}
    scored = float(tallies["programs"][0]) * len(epoch.rows) / len(search.problem.target)
    restarts = int(tallies["restarts"][0])
    return EpochResult(state, subsets, losses[0], subsets, losses, admitted, scored, restarts, payloads)


def findings(search: Search, states: list[State], front: list[Point]) -> Findings:
    """The size of each program on the front."""
    if search.settings.referee != "program":
        return {}
    operations, cycles = np.transpose([measure(decode(point.payload)) for point in front])
    subsets = pack([point.subset for point in front], search.space)
    return {"programs": {"features": subsets, "operations": operations, "cycles": cycles}}


METHOD = Method(run_epoch, prepare=prepare, findings=findings, referee=referee, needs_payloads=True)
