"""How many runs are under way at once, and how many rows they hold out."""

from dataclasses import replace

import numpy as np
import pytest

from islands.io.table import Table
from islands.job.schema import make_job
from islands.parallel.executor import Executor
from islands.study import inner
from islands.study.plan import lanes_for, new_study


@pytest.mark.parametrize(
    ("cells", "nodes", "islands", "lanes"),
    [
        (1000, [0], 16, [0]),
        (1000, [0] * 2, 16, [0] * 8),
        (1000, [0] * 32, 16, [0, 1] * 8),
        (1000, [0] * 3, 1, [0, 1, 2]),
        (500_000_000, [0] * 16, 16, [0] * 4),
        (500_000_000, [0] * 16, 1, [0, 1, 2, 3]),
        (500_000_000, [0] * 16 + [16] * 16, 16, [0, 1] * 4),
    ],
)
def test_runs_under_way_are_bounded_by_threads_and_by_each_nodes_memory(cells, nodes, islands, lanes):
    table = Table(np.eye(4), list("abcd"), {}, np.arange(4) % 2, ["no", "yes"], 1, "label")
    study = replace(new_study(table, make_job(None)), table=replace(table, values=np.broadcast_to(0.0, (cells, 1))))
    executor = Executor()
    executor.nodes, executor.cores = nodes, [executor.cores[0]._replace(own=1)] * len(nodes)
    executor.configure("auto", False, islands)
    assert lanes_for(study, executor) == lanes


@pytest.mark.parametrize(("classes", "tested"), [(20, 10_000), (1000, 4000)])
def test_many_classes_bound_the_inner_held_out_rows(classes, tested):
    rows, names = np.arange(50_000), list(map(str, range(classes)))
    study = new_study(Table(np.zeros((len(rows), 1)), ["x"], {}, rows % classes, names, 0, "y"), make_job({}))
    assert sum(len(test) for _, test in inner.splits_of(study, rows, 0)) == tested
