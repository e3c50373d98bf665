"""The one epoch loop. All state is in the `SearchState` between epochs, so any rank can run any island."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from islands.archipelago.island import run_island
from islands.archipelago.migration import senders
from islands.compiled.randomness import derive, stream
from islands.methods import kinds
from islands.methods.method import Search
from islands.parallel.plans import Plan, Task
from islands.prepare.sampling import mixed_rows
from islands.search.epoch import Epoch, EpochResult, Island, State
from islands.search.front import Point, gain, merge
from islands.search.subsets import nearest, pack
from islands.search.work import epoch_work, sample_size
from islands.settings import BudgetSettings

_REAL_GAIN = 0.005  # an epoch that lowers no loss of the front by this share counts against the patience
# The share of the work for an island that only suggests subsets to another kind's referee, beside that kind's islands.
_SUGGESTING = 0.4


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
class SearchState:
    """A search between two epochs: all that is needed to go on."""

    epoch: int = 0
    stalled: int = 0
    exact: bool = False
    states: list[State] = field(default_factory=list)  # of the islands
    elites: list[np.ndarray] = field(default_factory=list)
    notices: dict[str, State] = field(default_factory=dict)  # by kind
    front: list[Point] = field(default_factory=list)
    history: list[Step] = field(default_factory=list)
    migrations: list[Migration] = field(default_factory=list)

    def is_over(self, budget: BudgetSettings) -> bool:
        return self.exact or self.epoch >= budget.epochs or self.stalled >= (budget.patience or np.inf)


def epochs_of(search: Search, islands: list[Island], state: SearchState, routes: list[list[int]]) -> list[Epoch]:
    """What each island is given for the next epoch. `routes` has the islands whose elites it receives."""
    rows, space, usual_price = len(search.problem.target), search.space, search.space.prices.usual()
    seeds = pack([subset[: space.most] for subset in search.seeds if state.epoch == 0], space)
    seeds = nearest(space, seeds, stream(search.settings.seed, search.fold, "seeds"))
    count, epochs = sample_size(rows, state.epoch), []
    last_start = max(mixed_rows(search.problem.target.counts) - count, 0)
    work = search.settings.budget.effort * epoch_work(search.problem, search.space.most, state.epoch)
    main_kind, dealt = kinds.refereeing(search.settings), search.settings.islands.dealt
    for island, own, route in zip(islands, state.states or [{}] * len(islands), routes, strict=True):
        first = derive(island.seed, state.epoch, "rows") % (last_start + 1)
        epochs.append(
            Epoch(
                island=island,
                number=state.epoch,
                state=own,
                arrivals=np.concatenate([seeds, *(state.elites[source] for source in route)]),
                front=state.front,
                notice=state.notices.get(island.kind, {}),
                rows=range(first, first + count),
                random=stream(island.seed, state.epoch),
                work=work if island.kind == main_kind or main_kind not in dealt else work * _SUGGESTING,
                pressure=island.pressure / usual_price,
            )
        )
    return epochs


def _migrations(state: SearchState, routes: list[list[int]], results: list[EpochResult]) -> list[Migration]:
    migrations = []
    for island, (result, route) in enumerate(zip(results, routes, strict=True)):
        admitted = iter(result.admitted.tolist())
        for source in route:
            sent = len(state.elites[source])
            migrations.append(Migration(state.epoch, source, island, sent, sum(next(admitted) for _ in range(sent))))
    return migrations


def next_epoch(search: Search, islands: list[Island], state: SearchState, is_hosted: bool = True) -> Plan[SearchState]:
    """Islands that are not hosted go to any free rank, which suits a search with too few to fill an archipelago."""
    settings, epoch = search.settings, state.epoch
    topology = settings.migration.topology if epoch else "none"
    routes = senders(topology, len(islands), derive(settings.seed, search.fold, epoch, "routes"))
    # Each search deals its islands to the ranks from another one on, so that no rank gets all of the slowest kind.
    first_host = settings.seed + search.fold * (len(islands) + 1)
    results: list[EpochResult] = yield [
        Task(run_island, (search, own), host=first_host + own.island.index if is_hosted else None)
        for own in epochs_of(search, islands, state, routes)
    ]
    steps = [
        Step(epoch, index, float(own.loss), gain(state.front, own.nominees), own.evaluations, own.restarts, own.seconds)
        for index, own in enumerate(results)
    ]
    front, notices = merge(state.front, [point for result in results for point in result.nominees]), {}
    for kind, method in kinds.in_use(settings).items():
        if method.coordinate and not search.exhaustive:
            own = [island.index for island in islands if island.kind == kind]
            messages, gains = [results[index].message for index in own], [steps[index].gain for index in own]
            notice = state.notices.get(kind, {})
            notices[kind], front = yield from method.coordinate(search, epoch, notice, front, messages, gains)
    has_moved = max(gain(state.front, front), gain(front, state.front)) > _REAL_GAIN
    return SearchState(
        epoch=epoch + 1,
        stalled=0 if has_moved else state.stalled + 1,
        exact=search.exhaustive,
        states=[result.state for result in results],
        elites=[result.elites for result in results],
        notices=notices,
        front=front,
        history=state.history + steps,
        migrations=state.migrations + _migrations(state, routes, results),
    )
