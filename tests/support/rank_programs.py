"""What the MPI tests run on ranks:  mpirun -n 3 python rank_programs.py NAME ARGUMENT..."""

import json
import sys
from dataclasses import dataclass

import numpy as np

from islands.parallel.launch import lead
from islands.parallel.launcher import rank_and_size
from islands.parallel.plans import Delegation, Progress, Shared, Task, allocate, call


@dataclass(frozen=True)
class Rows(Shared):
    values: np.ndarray


def own_rank():
    from mpi4py import MPI

    return MPI.COMM_WORLD.rank


def doubled(rows, index):
    return 2 * rows.values[index], own_rank()


def total(rows):
    return float(rows.values.sum())


def first_cell(rows):
    return float(rows.values[0, 0])


def double_and_add_up(rows, name):
    """Every rank of the archipelago fills a row of a new array, and then reads all of it."""
    twice = yield from allocate(rows.values.shape, float)
    ranks = yield [Task(doubled, (rows, index), index, twice[index]) for index in range(len(twice))]
    yield [Progress(name, ranks)]
    filled = Rows(twice)
    return (yield [Task(total, (filled,), host) for host in range(2)])


def in_both_archipelagos(rows):
    """Twice, so that memory is freed and used again."""
    first = yield [double_and_add_up(rows, "near"), Delegation(1, double_and_add_up, (rows, "far"))]
    other = Rows(rows.values + 1)
    return [*first, (yield from double_and_add_up(other, "near")), len((yield from call(np.ones, 500_000)))]


def messages(executor):
    executor.configure(1, False, 2)
    rows, heard = executor.share(Rows(np.arange(400_000.0).reshape(4, -1) // 100_000)), {}
    found = {"sums": executor.run(in_both_archipelagos(rows), lambda news: heard.update([news])), "hosts": heard}
    rows.values[0, 0] = -1  # ranks that share the master's memory see this
    print(json.dumps(found | {"seen": executor.on_every_rank([Task(first_cell, (rows,))] * 4)}), flush=True)
    executor.on_every_rank([Task(divmod, (1, divisor)) for divisor in (1, 1, 1, 0)])


def study(job, out, *options):
    from numba.core import event

    from islands.archipelago import island
    from islands.cli import main

    hosted, searched = set(), island._searched

    def noting(search, epoch):
        if len(search.problem.target) > 20:  # the toy that loads the kernels has no more
            hosted.add((search.settings.seed, search.fold, epoch.island.index))
        return searched(search, epoch)

    island._searched = noting

    with event.install_recorder("numba:compile") as compiled:
        status = main(["run", job, "--out", out, "--resume", *options])
    heavy = {"pandas", "sklearn", "h5py", "matplotlib", "rich"} & set(sys.modules)
    kernels = sorted({entry.data["dispatcher"].py_func.__qualname__ for _, entry in compiled.buffer})
    with open(f"{out}.{rank_and_size()[0]}.json", "w") as notes:
        json.dump({"imported": sorted(heavy), "compiled": kernels, "hosted": sorted(hosted)}, notes)
    return status


def short_of_memory(job, out):
    """Every rank but the master is refused memory in its third epoch."""
    from islands.archipelago import island
    from islands.cli import main

    searched = island._searched

    def greedy(search, epoch):
        np.empty(10**18 if epoch.number == 2 and rank_and_size()[0] else 0, np.uint8)
        return searched(search, epoch)

    island._searched = greedy
    return main(["run", job, "--out", out, "--set=evaluate.folds=0"])


if __name__ == "__main__":
    sys.exit(lead(messages) if sys.argv[1] == "messages" else globals()[sys.argv[1]](*sys.argv[2:]))
