"""The one epoch loop. The master holds all state between epochs, so any rank can run any island."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from time import perf_counter
from typing import NamedTuple

import numpy as np

from islands.archipelago.island import Order, run_island
from islands.archipelago.migration import senders
from islands.archipelago.roster import roster
from islands.compiled.randomness import derive
from islands.methods import kinds
from islands.methods.berth import Bulletin, Task
from islands.parallel.executor import Crew
from islands.search.front import Point, gain, merge
from islands.search.subsets import pack
from islands.search.turn import State
from islands.settings import BudgetSettings

_REAL_GAIN = 0.005  # an epoch that lowers no loss of the front by this share counts against the patience


class Step(NamedTuple):
    """One island's epoch."""

    epoch: int
    island: int
    loss: float
    gain: float
    evaluations: float
    restarts: int
    seconds: float


class Migration(NamedTuple):
    epoch: int
    source: int
    destination: int
    sent: int
    admitted: int


@dataclass(frozen=True)
class Voyage:
    """A search between two epochs: all that is needed to go on."""

    epoch: int = 0
    stalled: int = 0
    exact: bool = False
    seconds: float = 0.0
    states: list[State] = field(default_factory=list)
    elites: list[np.ndarray] = field(default_factory=list)
    notices: dict[str, State] = field(default_factory=dict)
    front: list[Point] = field(default_factory=list)
    history: list[Step] = field(default_factory=list)
    migrations: list[Migration] = field(default_factory=list)

    def is_over(self, budget: BudgetSettings) -> bool:
        return self.exact or self.epoch >= budget.epochs or self.stalled >= (budget.patience or np.inf)


def sail(task: Task, voyage: Voyage, crew: Crew) -> Iterator[Voyage]:
    """Go on until the budget or the patience is spent, giving the voyage after each epoch."""
    settings, nobody = task.settings, pack([], task.space)
    if voyage.is_over(settings.budget):
        return
    islands = roster(settings, task.fold, len(task.problem.labels))
    crew.share(task)
    while not voyage.is_over(settings.budget):
        started, epoch = perf_counter(), voyage.epoch
        topology = settings.migration.topology if epoch else "none"
        routes = senders(topology, len(islands), derive(settings.seed, task.fold, epoch, "routes"))
        orders = [
            Order(island, state, np.concatenate([nobody, *(voyage.elites[source] for source in route)]))
            for island, state, route in zip(islands, voyage.states or [{}] * len(islands), routes, strict=True)
        ]
        reports = crew.map(run_island, Bulletin(epoch, voyage.front, voyage.notices), orders)
        steps, migrations = [], []
        for index, (report, route) in enumerate(zip(reports, routes, strict=True)):
            gained = gain(voyage.front, report.nominees)
            steps.append(Step(epoch, index, report.loss, gained, report.evaluations, report.restarts, report.seconds))
            admitted = iter(report.admitted.tolist())
            for source in route:
                sent = len(voyage.elites[source])
                migrations.append(Migration(epoch, source, index, sent, sum(next(admitted) for _ in range(sent))))
        front, notices = merge(voyage.front, [point for report in reports for point in report.nominees]), {}
        for name, kind in () if task.exhaustive else kinds.in_use(settings, "confer").items():
            own = [island.index for island in islands if island.kind == name]
            posts, gains = [reports[index].post for index in own], [steps[index].gain for index in own]
            notices[name], front = kind.confer(task, Bulletin(epoch, front, voyage.notices), posts, gains, crew)
        voyage = Voyage(
            epoch=epoch + 1,
            stalled=0 if max(gain(voyage.front, front), gain(front, voyage.front)) > _REAL_GAIN else voyage.stalled + 1,
            exact=task.exhaustive,
            states=[report.state for report in reports],
            elites=[report.elites for report in reports],
            notices=notices,
            front=front,
            history=voyage.history + steps,
            migrations=voyage.migrations + migrations,
            seconds=voyage.seconds + perf_counter() - started,
        )
        yield voyage
