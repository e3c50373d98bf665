"""What the MPI tests run on ranks:  mpirun -n 3 python rank_programs.py NAME ARGUMENT..."""

import json
import sys

import numpy as np

from islands.parallel.launch import lead


def add_up(shared, offset, item):
    return float(shared["table"][item].sum()) + offset


def trade(shared, _, crew):
    """Parcels too large for MPI to buffer, between all pairs at once."""
    parcels = crew.exchange([np.full(100_000, 10 * crew.rank + other) for other in range(crew.ranks)])
    return [int(parcel.mean()) for parcel in parcels]


def scribble(shared, _, crew):
    """Ranks that share the master's memory see what it writes there."""
    if crew.rank == 0:
        shared["table"][0, 0] = -1
    crew.exchange([None] * crew.ranks)
    return bool(shared["table"][0, 0] == -1)


def fail(shared, _, item):
    return 1 / item


def messages(crew):
    crew.share({"table": np.ones((2, 2))})
    crew.share({"table": np.arange(700_000.0).reshape(7, -1) // 100_000})
    found = {"sums": crew.map(add_up, 0.5, list(range(7))), "few": crew.map(add_up, 0, [1])}
    print(json.dumps(found | {"traded": crew.everywhere(trade, None), "seen": crew.everywhere(scribble, None)}))
    sys.stdout.flush()
    crew.map(fail, None, [1, 1, 0])


def study(job, out):
    from numba.core import event

    from islands.cli import main
    from islands.parallel.launcher import rank_and_size

    with event.install_recorder("numba:compile") as compiled:
        status = main(["run", job, "--out", out, "--resume"])
    heavy = {"pandas", "sklearn", "h5py", "matplotlib", "rich"} & set(sys.modules)
    kernels = sorted({entry.data["dispatcher"].py_func.__qualname__ for _, entry in compiled.buffer})
    with open(f"{out}.{rank_and_size()[0]}.json", "w") as notes:
        json.dump({"imported": sorted(heavy), "compiled": kernels}, notes)
    return status


if __name__ == "__main__":
    sys.exit(lead(messages) if sys.argv[1] == "messages" else study(*sys.argv[2:]))
