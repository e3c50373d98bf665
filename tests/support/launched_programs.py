"""Users' own programs, for the tests of cores and signals:  python launched_programs.py NAME ARGUMENT..."""

import json
import os
import signal
import sys
import time
from pathlib import Path

from threadpoolctl import threadpool_info

from islands.parallel.launch import lead
from islands.parallel.launcher import rank_and_size
from islands.parallel.plans import Task


def _work(cpu_seconds):
    end = time.thread_time() + cpu_seconds
    while time.thread_time() < end:
        pass
    return max(library["num_threads"] for library in threadpool_info())


def account():
    """Each rank but the master works for 0.3 CPU seconds, twice."""

    def master(executor):
        for _ in range(2):
            blas = executor.on_every_rank([Task(_work, (0.3 * bool(rank),)) for rank in range(executor.ranks)])
        used = executor.cpu_seconds
        ever = sum(executor.on_every_rank([Task(time.process_time, ())] * executor.ranks))
        print(json.dumps({"blas": blas, "used": used, "ever": ever}))

    lead(master)


def signalled(job, out, name, handling):
    """The last rank gets a signal once there is a checkpoint. Each rank then writes down what became of it."""
    import threading

    import islands

    def send():
        while not os.path.exists(out):
            time.sleep(0.01)
        os.kill(os.getpid(), signal.Signals[name])

    (rank, size), events = rank_and_size(), []
    if rank == size - 1:
        threading.Thread(target=send, daemon=True).start()
    default = signal.default_int_handler if name == "SIGINT" else signal.SIG_DFL
    signal.signal(signal.Signals[name], default if handling == "default" else lambda *_: events.append("handled"))
    settings = {"budget.epochs": 10_000, "threads": 1, "islands.kinds": ["elm"]}
    try:
        events.append(islands.run(job, out=out, settings=settings, quiet=True).status)
    except KeyboardInterrupt:
        events.append("interrupted")
    Path(f"{out}.{rank}").write_text(" ".join(events))


if __name__ == "__main__":
    {"account": account, "signalled": signalled}[sys.argv[1]](*sys.argv[2:])
