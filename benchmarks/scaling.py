"""A simulation of many ranks: a study's recorded task times, replayed through the real scheduler.

python benchmarks/scaling.py --data FOLDER [--names wide tall madelon letter] [--repeats 1000] [--set KEY=VALUE]...

Each study is run once on one thread. That gives the CPU seconds of every task, of the coordinator's code between tasks,
and of pickling what they send each other. The replay charges all of it to the ranks that would do it, and adds a fixed
cost and a delay for each message. Start-up and checkpoints are left out, and ranks do not slow each other's memory.
"""

import argparse
import heapq
import itertools
import pickle
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import thread_time
from typing import Any

from ranks import NAMES, table_path
from threadpoolctl import threadpool_limits

from islands.io.read import read_table
from islands.job.schema import make_job, parse_assignment
from islands.parallel.executor import Executor
from islands.parallel.plans import Plan, Shared, Task, one_by_one, run_here
from islands.parallel.scheduler import Batch, Scheduler
from islands.study.plan import lanes_for, new_study, splits_of
from islands.study.run import Run, run_fold
from islands.study.warming import warm

MESSAGE = 4e-5  # CPU seconds to send or receive one, besides pickling
DELAY = 5e-4  # until its receiver notices it
ARCHIPELAGO = 16


@dataclass
class Timed:
    seconds: float
    pickling: float  # of the arguments and the value, which each side does about half of
    host: int | None


Trace = list[tuple[float, list[Any]]]  # for each yield: the coordinator's seconds before it, and its steps


def timed(task: Task) -> tuple[Timed, Any]:
    started = thread_time()
    value = task.perform()
    ended = thread_time()
    pickle.loads(pickle.dumps(([one for one in task.arguments if not isinstance(one, Shared)], value), protocol=5))
    return Timed(ended - started, thread_time() - ended, task.host), value


def traced(plan: Plan[Any]) -> tuple[Trace, Any]:
    trace, values = Trace(), None
    while True:
        started = thread_time()
        try:
            steps = plan.send(values)
        except StopIteration as end:
            return [*trace, (thread_time() - started, [])], end.value
        own = thread_time() - started
        done = [
            timed(step)
            if isinstance(step, Task)
            else (None, run_here(step))
            if isinstance(step, tuple)
            else traced(step)
            for step in steps
        ]
        trace.append((own, [record for record, _ in done if record]))
        values = [value for _, value in done]


def serial_seconds(trace: Trace) -> float:
    return sum(
        own + sum(s.seconds if isinstance(s, Timed) else serial_seconds(s) for s in steps) for own, steps in trace
    )


class Archipelago:
    """Simulated ranks. The first also coordinates, which delays its own tasks by as much."""

    def __init__(self, at: Callable[[float, Callable[[float], None]], None]) -> None:
        self.at, self.scheduler = at, Scheduler(dict.fromkeys(range(ARCHIPELAGO), 1), lambda *_: None)
        self.free, self.clock = [0.0] * ARCHIPELAGO, 0.0  # when each rank's tasks end; the coordinator's own time

    def coordinate(self, seconds: float) -> None:
        self.free[0] += seconds * (self.free[0] > self.clock)
        self.clock += seconds

    def replay(self, trace: Trace) -> Plan[None]:
        for own, steps in trace:
            self.coordinate(own)
            yield [Task(print, (s,), s.host) if isinstance(s, Timed) else self.replay(s) for s in steps]

    def dispatch(self) -> None:
        for batch in self.scheduler.due():
            tasks, is_remote = [task.arguments[0] for task in batch.tasks], batch.rank > 0
            half = is_remote * (MESSAGE + sum(task.pickling for task in tasks) / 4)
            self.coordinate(half)
            start = max(self.free[batch.rank], self.clock + DELAY * is_remote)
            self.free[batch.rank] = end = start + sum(task.seconds for task in tasks) + 2 * half
            self.at(end + DELAY * is_remote, partial(self.hear, batch, half))

    def hear(self, batch: Batch, seconds: float, now: float) -> None:
        self.clock = max(self.clock, now)
        self.coordinate(seconds)
        self.scheduler.finish(batch, [None] * len(batch.tasks))
        self.dispatch()


def simulate(traces: Iterator[Trace], archipelagos: int, at_once: int) -> float:
    """The seconds until every run has ended."""
    events: list[tuple[float, int, Callable[[float], None]]] = []
    order = itertools.count()
    every = [
        Archipelago(lambda time, act: heapq.heappush(events, (time, next(order), act))) for _ in range(archipelagos)
    ]
    for one in every * at_once:
        one.scheduler.start(one_by_one(map(one.replay, traces)), lambda _: None)
    for one in every:
        one.dispatch()
    while events:
        time, _, act = heapq.heappop(events)
        act(time)
    return max(max(one.clock, *one.free) for one in every)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="holds NAME.csv.gz")
    parser.add_argument("--names", nargs="+", default=NAMES)
    parser.add_argument("--repeats", type=int, default=1000, help="of the recorded folds, on 1,024 ranks")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    one_node = Executor()
    one_node.nodes, one_node.cores = [0] * ARCHIPELAGO, one_node.cores * ARCHIPELAGO
    one_node.configure(1, False, ARCHIPELAGO)
    print(f"{'':10}{'CPU seconds':>12}{'speed-up on 16':>16}{'efficiency on 1,024':>21}")
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        for name in arguments.names:
            job = make_job(table_path(name, arguments.data, Path(folder)), dict(map(parse_assignment, arguments.set)))
            warm(job)
            study = new_study(read_table(job.data), job)
            traces = [traced(run_fold(study, number, split, Run()))[0] for number, split in enumerate(splits_of(study))]
            seconds, at_once = list(map(serial_seconds, traces)), len(lanes_for(study, one_node))
            speed_up = sum(seconds) / simulate(iter(traces), 1, at_once)
            many = simulate(iter(traces[:1] + traces[1:] * arguments.repeats), 1024 // ARCHIPELAGO, at_once)
            efficiency = (seconds[0] + sum(seconds[1:]) * arguments.repeats) / many / 1024
            print(f"{name:10}{sum(seconds):12.1f}{speed_up:16.1f}{efficiency:21.0%}", flush=True)


if __name__ == "__main__":
    main()
