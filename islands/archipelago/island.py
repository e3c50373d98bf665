"""One island's epoch: search, choose nominees, and have the referee score them. It runs on any rank."""

from dataclasses import dataclass, replace
from time import thread_time
from typing import NamedTuple

import numpy as np

from islands.compiled.randomness import derive, stream
from islands.compiled.simd import VECTOR_TIME
from islands.methods import kinds
from islands.methods.berth import Berth, Bulletin, Island, Task
from islands.methods.elm.island import own_objective, typical_work
from islands.methods.referee import Referee
from islands.parallel import halting
from islands.search import exhaustive
from islands.search.front import Point, loss_within
from islands.search.subsets import costs, nearest, pack, undominated, unpack
from islands.search.turn import Harvest, Objective, State, Turn

_FIRST_SAMPLE = 600  # rows
_SUBSETS = 120  # ordinary ones that an island can score in an epoch on that sample; more on fewer rows
_LEAST_WORK = 4e8  # a shorter epoch would be a third Python
_BATCH = 64  # nominees scored between two looks for a signal
_OWED = "judging_work"  # in an island's state


class Order(NamedTuple):
    island: Island
    state: State
    arrivals: np.ndarray


@dataclass(frozen=True)
class Report:
    state: State
    elites: np.ndarray
    nominees: list[Point]
    admitted: np.ndarray
    post: State
    loss: float
    restarts: int
    evaluations: float
    seconds: float  # of CPU time; it is recorded, and decides nothing


def sample_size(rows: int, epoch: int) -> int:
    """Tall tables are searched on a sample that grows with the epochs."""
    return min(rows, _FIRST_SAMPLE * (4 + epoch) // 4)


def epoch_work(task: Task, epoch: int) -> float:
    rows = sample_size(len(task.problem.labels), epoch)
    subsets = _SUBSETS * (_FIRST_SAMPLE / rows) ** 0.3
    work = subsets * typical_work(task.problem, rows, min(task.space.most, 20))
    return task.settings.budget.effort * max(work, _LEAST_WORK)


def _allowance(task: Task, order: Order, epoch: int) -> float:
    """The work for an island's search. The ELM alone gains from wider registers, so kinds that sail beside it keep to
    its pace, less what the judging of their last candidates took."""
    work = epoch_work(task, epoch)
    if order.island.kind == "elm" or "elm" not in task.settings.islands.kinds:
        return work
    pace = VECTOR_TIME * getattr(kinds.kind(order.island.kind), "PACE", 1)
    return pace * max(work - order.state.get(_OWED, [0.0])[0], work / 4)


def referee_of(task: Task) -> Referee:
    """Its random weights are the same for every island, and no search has seen them."""
    kind = kinds.kind(kinds.REFEREES[task.settings.referee])
    return kind.referee(task, derive(task.settings.seed, task.fold, "referee"))


def _promising(berth: Berth, candidates: np.ndarray, losses: np.ndarray, judge: Objective) -> np.ndarray:
    """The few candidates that, in the judge's eyes, most improve on the front."""
    space, front = berth.task.space, berth.bulletin.front
    known, prices = [point.subset for point in front], costs(space.prices, candidates)
    offered = loss_within(np.array([point.cost for point in front]), judge(pack(known, space)), prices)
    promise = np.where(np.isinf(offered), -losses, losses / np.maximum(offered, 1e-12))
    promise[undominated(prices, losses)] -= 0.02  # near ties go to different sizes
    count = 1 if prices.min() == prices.max() else 3
    count = max(count, round(count * berth.task.settings.budget.effort**0.5))
    nominees: list[tuple[int, ...]] = []
    for index in np.argsort(promise, kind="stable"):
        if len(nominees) == count:
            break
        if (subset := unpack(candidates[index])) not in known + nominees:
            nominees.append(subset)
    return pack(nominees, space)


def _search(task: Task, bulletin: Bulletin, order: Order) -> tuple[Harvest, np.ndarray, np.ndarray, float]:
    """The harvest, its elites and nominees within the job's constraints, and the subsets scored."""
    island, space, rows = order.island, task.space, len(task.problem.labels)
    random, count = stream(island.seed, bulletin.epoch), sample_size(rows, bulletin.epoch)
    first = derive(island.seed, bulletin.epoch, "rows") % (rows - count + 1)
    berth = Berth(task, island, bulletin, range(first, first + count))
    pressure = island.pressure / space.prices.usual()
    turn = Turn(space, order.state, order.arrivals, random, _allowance(task, order, bulletin.epoch), pressure)
    harvest, objective = kinds.kind(island.kind).epoch(berth, turn)
    elites = nearest(space, harvest.elites[: task.settings.migration.elites], random)
    candidates = nearest(space, harvest.candidates, random)
    if task.settings.referee != "elm" or len(candidates) == 0:  # other referees are cheap enough to see them all
        return harvest, elites, candidates, objective.evaluations
    if island.kind == "elm":
        return harvest, elites, _promising(berth, candidates, harvest.losses, objective), objective.evaluations
    judge = own_objective(berth)
    losses = judge(candidates)
    harvest = replace(harvest, state=harvest.state | {_OWED: np.array([judge.work])})
    nominees = _promising(berth, candidates, losses, judge)
    return harvest, elites, nominees, objective.evaluations + judge.evaluations


def run_island(task: Task, bulletin: Bulletin, order: Order) -> Report:
    started, referee = thread_time(), referee_of(task)
    if task.exhaustive:
        nominees = exhaustive.share(task.space, order.island.index, task.settings.islands.total)
        elites, evaluations = nominees[:0], 0.0
        harvest = Harvest({}, elites, np.nan, elites, np.empty(0), np.empty(0, bool))
    else:
        harvest, elites, nominees, evaluations = _search(task, bulletin, order)
    payloads = harvest.payloads or [()] * len(nominees)
    prices, losses = costs(task.space.prices, nominees), np.empty(len(nominees))
    for start in range(0, len(nominees), _BATCH):
        halting.check()
        batch = slice(start, start + _BATCH)
        losses[batch] = referee.judge(nominees[batch], payloads[batch])
    points = [
        Point(
            unpack(nominees[at]), float(prices[at]), float(losses[at]), order.island.index, bulletin.epoch, payloads[at]
        )
        for at in undominated(prices, losses)
        if np.isfinite(losses[at])
    ]
    return Report(
        state=harvest.state,
        elites=elites,
        nominees=points,
        admitted=harvest.admitted,
        post=harvest.post,
        loss=float(harvest.loss),
        restarts=harvest.restarts,
        evaluations=evaluations + referee.evaluations,
        seconds=thread_time() - started,
    )
