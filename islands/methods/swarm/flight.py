"""A swarm's flight over one pool: as plain MObPSO, or as the rules of a kernel P system."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from islands.methods.swarm import particles
from islands.methods.swarm.archive import LOSS, Archive, admit
from islands.methods.swarm.particles import Flock, Motion, Pool
from islands.methods.swarm.psystem import Blocks, Product, Rule, System, choice
from islands.parallel import halting
from islands.search.space import Space

_PATIENCE = 3  # iterations that the best loss may stand before every bit is flipped


@dataclass
class Flight:
    space: Space
    pool: Pool
    archive: Archive
    motion: Motion
    score: Callable[[np.ndarray], np.ndarray]
    by_loss: bool
    seen: np.ndarray
    random: np.ndarray
    left: int  # iterations
    best: float = np.inf
    stood: int = 0
    flips: int = 0

    def position(self, flock: Flock) -> None:
        particles.position(flock.bits, flock.velocities, self.motion, self.random)

    def subgraph(self, flock: Flock) -> None:
        particles.subgraph(flock, self.pool, self.space, self.seen, self.random)

    def costs(self, flock: Flock) -> None:
        flock.scores[:] = self.score(flock.subsets)

    def compare(self, flock: Flock) -> None:
        particles.compare(flock.subsets, flock.scores, flock.bests, flock.best_scores, self.by_loss)

    def velocity(self, flock: Flock) -> None:
        particles.velocity(flock, self.pool, self.archive, self.motion, self.random)


def fly_plain(flight: Flight, flock: Flock) -> None:
    for _ in range(flight.left):
        halting.check()
        flight.position(flock)
        flight.subgraph(flock)
        flight.costs(flock)
        flight.compare(flock)
        admit(flight.archive, flock.subsets, flock.scores)
        flight.velocity(flock)


def _flip(flock: Flock) -> None:
    np.bitwise_xor(flock.bits, 1, out=flock.bits)


def _particle_rules(flight: Flight) -> Blocks:
    """A compartment's particles are one object, whose symbol says what they have been through."""

    def turn_into(symbol: str, action: Callable[[Flock], None], report: bool = False) -> Callable[..., list[Product]]:
        def gives(flock: Flock, *_: None) -> list[Product]:
            action(flock)
            return [Product(symbol, flock), *([Product("report", flock, "master")] if report else [])]

        return gives

    rules = [
        Rule(("velocities",), turn_into("positions", flight.position), lambda here: not here.count("flip")),
        Rule(("velocities", "flip"), turn_into("positions", _flip)),
        Rule(("positions",), turn_into("subgraphs", flight.subgraph)),
        Rule(("subgraphs",), turn_into("costs", flight.costs)),
        Rule(("costs",), turn_into("bests", flight.compare, report=True)),
        Rule(("leaders", "bests"), lambda _, flock: turn_into("velocities", flight.velocity)(flock)),
        Rule(("halt",), dissolve=True),
    ]
    return [(choice, rules)]


def _master_rules(flight: Flight, labels: tuple[str, ...]) -> Blocks:
    """Once all have reported, the master updates the archive and tells them to go on, to flip or to halt."""

    def gather(*flocks: Flock) -> list[Product]:
        halting.check()
        for flock in flocks:
            admit(flight.archive, flock.subsets, flock.scores)
        best = min(flock.best_scores[:, LOSS].min() for flock in flocks)
        flight.best, flight.stood, flight.left = best, 0 if best < flight.best else flight.stood + 1, flight.left - 1
        orders = ["leaders"] if flight.left else ["halt"]
        if flight.left and flight.stood == _PATIENCE:
            flight.stood, flight.flips = 0, flight.flips + 1
            orders.append("flip")
        return [Product(order, None, label) for label in labels for order in orders]

    return [(choice, [Rule(("report",) * len(labels), gather)])]


def fly_kernel_p(flight: Flight, flock: Flock, compartments: int) -> None:
    """One compartment links itself to the master and divides. Its daughters fly, and dissolve when they are told to."""
    labels = tuple(f"P{index}" for index in range(min(compartments, len(flock.bits))))
    cuts = np.arange(len(labels) + 1) * len(flock.bits) // len(labels)

    def share_out(whole: Flock) -> list[list[Product]]:
        return [[Product("velocities", Flock(*(part[a:b] for part in whole)))] for a, b in pairwise(cuts)]

    start = [
        Rule(("particles",), lambda whole: [Product("linked", whole)], link="master"),
        Rule(("linked",), share_out, divide=labels),
    ]
    blocks = {"start": [(choice, start)], "master": _master_rules(flight, labels)}
    system = System(blocks | dict.fromkeys(labels, _particle_rules(flight)), int(flight.random[0]))
    system.add("master")
    system.add("start", [Product("particles", flock)])
    system.run()
