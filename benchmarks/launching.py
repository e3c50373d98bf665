"""What the cluster benchmarks and tests share: launchers, a small job, and the comparison of two results."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
import yaml

from islands.methods.kinds import KINDS
from islands.results import file

ISLANDS = [sys.executable, "-m", "islands"]
_AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}  # Open MPI asks for these
_NOT_COMPARED = (
    "job",
    "starts",
    "seconds",
    "elapsed",
    "cpu_seconds",
    "core_seconds",
    "history/seconds",
    "searches/seconds",
)


class Launcher(NamedTuple):
    words: list[str]
    variables: dict[str, str]

    def __call__(self, ranks: int, *command: Any) -> list[str]:
        assignments = [f"{name}={value}" for name, value in self.variables.items()]
        return ["env", *assignments, *self.words, "-n", str(ranks), *map(str, command)]


MPICH = Launcher([str(Path(sys.executable).with_name("mpirun"))], {})
OPEN_MPI = Launcher(
    ["mpirun.openmpi", "--oversubscribe", "--bind-to", "none"],
    {"MPI4PY_LIBMPI": "libmpi.so.40", "OMPI_MCA_btl": "self,vader", "OMPI_MCA_oob_tcp_if_include": "lo"} | _AS_ROOT,
)
# Without the variables MPICH reports two nodes, but no data crosses TCP.
TWO_HOSTS = Launcher(
    [*MPICH.words, "-launcher", "fork", "-hosts", "127.0.0.1,127.0.0.2"],
    {"MPIR_CVAR_CH4_NETMOD": "ofi", "FI_PROVIDER": "tcp", "FI_TCP_IFACE": "lo"},
)


def installed_in(folder: Path) -> Launcher:
    """Open MPI 5, or Intel MPI."""
    program, library = str(folder / "bin/mpiexec"), {"MPI4PY_LIBMPI": str(folder / "lib")}
    if (folder / "bin/ompi_info").exists():
        return Launcher([program, *OPEN_MPI.words[1:]], library | _AS_ROOT)
    return Launcher([program], library | {"FI_PROVIDER_PATH": str(folder / "lib/libfabric"), "FI_TCP_IFACE": "lo"})


# Further installations of MPI for the tests to use, as folders with colons between them.
FURTHER = {Path(name).name: installed_in(Path(name)) for name in os.environ.get("FURTHER_MPI", "").split(":") if name}
LAUNCHERS = {"mpich": MPICH, "open-mpi": OPEN_MPI, "two-hosts": TWO_HOSTS} | FURTHER


def small_job(folder: Path) -> Path:
    """A job with every kind of island, on a generated table in which the first three columns matter."""
    values = np.random.default_rng(0).normal(size=(90, 30)).round(3)
    table = np.column_stack([values, values[:, 0] * values[:, 1] + values[:, 2] > 0])
    header = ",".join([*(f"x{column}" for column in range(30)), "class"])
    np.savetxt(folder / "small.csv", table, "%g", ",", header=header, comments="")
    job = {
        "data": {"path": "small.csv"},
        "islands": {"count": 10, "kinds": list(KINDS)},
        "select": {"max_size": 8},
        "budget": {"epochs": 6, "patience": None},
        "evaluate": {"folds": 2},
    }
    (folder / "small.yaml").write_text(yaml.safe_dump(job))
    return folder / "small.yaml"


def _leaves(tree: file.Tree, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in tree.items():
        if prefix + name in _NOT_COMPARED or "skops" in name:  # a stored estimator holds addresses and the time
            continue
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{name}/")
        else:
            array = np.asarray(value)
            yield prefix + name, (array.shape, array.tolist() if array.dtype == object else array.tobytes())


def differences(one: Path, other: Path) -> list[str]:
    """What differs by even a bit between two result files, apart from the job's text and the times."""
    first, second = (dict(_leaves(file.read(path))) for path in (one, other))
    return sorted(name for name in first | second if first.get(name) != second.get(name))


def ranks_of(launcher: int) -> dict[int, psutil.Process]:
    """The processes of an MPICH launch, by rank."""
    children = psutil.Process(launcher).children(recursive=True)[::-1]  # so that a rank overrides its own children
    return {int(child.environ()["PMI_RANK"]): child for child in children if "PMI_RANK" in child.environ()}


def wait_until(condition: Callable[[], Any], seconds: float = 240) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s")
        time.sleep(0.02)
