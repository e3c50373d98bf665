"""Plans on a scheduler whose batches end in any order, and on threads."""

import gc
import random
import threading
import weakref
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from islands.parallel import halting
from islands.parallel.executor import Executor
from islands.parallel.plans import Progress, Task, allocate, call, one_by_one, run_here
from islands.parallel.scheduler import Scheduler

# A number is a task, a pair an island with its host, and a list a plan with a list of steps for each yield.
steps = st.recursive(
    st.integers(0, 99) | st.tuples(st.integers(0, 99), st.integers(0, 40)),
    lambda inner: st.lists(st.lists(inner, max_size=4), max_size=3),
    max_leaves=40,
)
shapes = st.lists(st.lists(steps, max_size=5), max_size=3)


def step_of(shape):
    if isinstance(shape, list):
        return plan_of(shape)
    return Task(str, (shape,)) if isinstance(shape, int) else Task(str, shape[:1], host=shape[1])


def plan_of(shape):
    values = []
    for group in shape:
        values.append((yield [step_of(step) for step in group]))
    return values


@given(shapes, st.lists(st.integers(1, 3), min_size=1, max_size=5), st.integers())
def test_any_order_of_finishing_gives_the_serial_value(shape, threads, seed):
    scheduler, chance, running, outcome = Scheduler(dict(enumerate(threads, 16)), None), random.Random(seed), [], []
    scheduler.start(plan_of(shape), outcome.append)
    while running := running + list(scheduler.due()):
        hosts = [(batch.rank, task.host) for batch in running for task in batch.tasks]
        assert all(rank == 16 + host % len(threads) for rank, host in hosts if host is not None)
        assert len(threads) == 1 or len({host is None for _, host in hosts}) == 1  # no island waits behind a model
        others = Counter(rank for rank, host in hosts if host is None)
        assert all(count <= threads[rank - 16] + 1 for rank, count in others.items())
        batch = running.pop(chance.randrange(len(running)))
        scheduler.finish(batch, [task.perform() for task in batch.tasks])
    assert outcome == [run_here(plan_of(shape))]


def test_no_rank_idles_while_a_task_waits():
    scheduler = Scheduler(dict.fromkeys(range(4), 1), None)
    scheduler.start(plan_of([[[[1, 2]], [[3]], 4, 5]]), None)
    assert sorted(batch.rank for batch in scheduler.due()) == [0, 1, 2, 3]


def test_lanes_bound_the_plans_under_way():
    under_way, most = set(), []

    def plan(number):
        under_way.add(number)
        most.append(len(under_way))
        yield from call(str, number)
        under_way.remove(number)

    def lanes(queue):
        yield [one_by_one(queue) for _ in range(3)]

    with Executor() as executor:
        executor.configure(8, False, 16)
        executor.run(lanes(map(plan, range(20))))
    assert len(most) == 20 and max(most) == 3


def test_threads_work_side_by_side_fill_one_array_and_tell_progress():
    meeting, heard = threading.Barrier(3), []

    def row(number):
        meeting.wait(60)
        return np.full(2, number), -number

    def plan():
        table = yield from allocate((3, 2), int)
        values = yield [Task(row, (number,), into=table[number]) for number in range(3)]
        yield [Progress("rows", 3)]
        return table.tolist(), values

    with Executor() as executor:
        executor.configure(3, False, 16)
        assert executor.run(plan(), heard.append) == ([[0, 0], [1, 1], [2, 2]], [0, -1, -2])
    assert heard == [Progress("rows", 3)]


def test_one_failure_cancels_the_other_tasks():
    begun, ends = threading.Event(), []

    def endless():
        begun.set()
        try:
            while True:
                halting.check()
        finally:
            ends.append("cancelled")

    def fail():
        return begun.wait(60) / 0

    def plan():
        yield [Task(endless, ()), Task(fail, ())]

    with pytest.raises(ZeroDivisionError), Executor() as executor:
        executor.configure(2, False, 16)
        executor.run(plan())
    assert ends == ["cancelled"]


@pytest.mark.parametrize(("ranks", "sizes"), [(2, [2]), (16, [16]), (31, [31]), (40, [16, 24]), (1024, [16] * 64)])
def test_more_ranks_make_more_archipelagos(ranks, sizes):
    executor = Executor()
    executor.nodes, executor.cores = [0] * ranks, [executor.cores[0]._replace(own=1)] * ranks
    executor.configure("auto", False, 16)
    assert list(map(len, executor.archipelagos)) == sizes
    assert [rank for own in executor.archipelagos for rank in own] == list(range(ranks))


def test_a_finished_plans_arguments_are_freed_without_the_garbage_collector():
    freed = []

    def plan():
        for number in range(3):
            large = np.ones(2)
            weakref.finalize(large, freed.append, number)
            yield [Task(len, (large,)), Task(len, (large,))]
        yield from call(len, ())

    gc.disable()
    try:
        with Executor() as executor:
            executor.configure(2, False, 16)
            executor.run(plan())
        assert sorted(freed) == [0, 1, 2]
    finally:
        gc.enable()
