"""The genetic search: one epoch of breeding, survival and restarts."""

import math

import numpy as np

from islands.parallel import halting
from islands.search.epoch import Epoch, EpochResult
from islands.search.objective import Objective
from islands.search.operators import LOSS, UNFITNESS, Breeding, Survival, breed, survive, unseen
from islands.search.settings import GeneticSettings
from islands.search.space import Space
from islands.search.subsets import costs, draw, undominated

_HIT_WORK = 10_000  # so that an epoch ends in a space with nothing new left
_CACHE_SLOTS = 1 << 15
_TRAIL = 200  # generations kept before they are cut down to their front


def evolve(
    objective: Objective, space: Space, epoch: Epoch, settings: GeneticSettings, by_accuracy: bool = False
) -> EpochResult:
    """Fitness is 1 / (loss * exp(pressure * cost)) or, `by_accuracy`, (1 - loss) / (1 + pressure * cost)."""
    room = settings.population
    parents, cuts = math.ceil(settings.truncation * room), np.array(settings.crossover_points, np.int64)
    rates = Breeding(parents, settings.crossover, settings.mutation, settings.selection == "roulette", cuts)
    rule = Survival(room, epoch.pressure, by_accuracy, settings.survival == "front")
    seen, trail = np.zeros(_CACHE_SLOTS, np.uint64), []
    population, scores = np.empty((0, space.most), np.int32), np.empty((0, 3))
    hits = restarts = scored = 0

    def admit(subsets: np.ndarray) -> None:
        nonlocal population, scores, scored
        halting.check()
        losses = objective(subsets)
        population, scores = survive(space.prices, population, scores, subsets, losses, rule)
        trail.append((subsets, losses))
        scored += len(subsets)
        if len(trail) > _TRAIL:
            trail[:] = [front_of_trail()]

    def front_of_trail() -> tuple[np.ndarray, np.ndarray]:
        subsets, losses = (np.concatenate(part) for part in zip(*trail, strict=True))
        best = undominated(costs(space.prices, subsets), losses)
        return subsets[best], losses[best]

    def fresh() -> np.ndarray:
        return draw(space, room, settings.start_size or space.most, epoch.random)

    residents = epoch.state["population"] if epoch.state else fresh()
    residents, news = residents[unseen(seen, residents)], unseen(seen, epoch.arrivals)
    admit(np.concatenate([residents, epoch.arrivals[news]]))
    admitted = news & epoch.arrived_in(population)
    while (left := epoch.work - objective.work - hits * _HIT_WORK) > 0:
        if scores[0, UNFITNESS] >= settings.convergence * scores[-1, UNFITNESS] and len(population) == room:
            population, scores, drawn = population[:1], scores[:1], fresh()
            children = drawn[unseen(seen, drawn)]
            hits, restarts = hits + room - len(children), restarts + 1
        else:
            count = min(room, math.ceil(left * scored / objective.work))  # the last generation is cut to the budget
            children, repeats = breed(space, population, scores, rates, count, seen, epoch.random)
            hits += repeats
        admit(children)
    best, best_losses = front_of_trail()
    candidates, losses = np.concatenate([best, population]), np.concatenate([best_losses, scores[:, LOSS]])
    state, loss = {"population": population}, scores[0, LOSS]
    return EpochResult(state, population, loss, candidates, losses, admitted, objective.evaluations, restarts)
