"""What mpirun, srun and SLURM say of this process, which is known without loading MPI."""

import os
import sys

# The variables for a process's rank and for the number of ranks. A launcher comes before those that may have
# started it. SLURM_NTASKS is no sign: every process of a batch script has it.
_VARIABLES = (
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),  # Open MPI
    ("PMI_RANK", "PMI_SIZE"),  # MPICH, Intel MPI and their kin
    ("PMI_ID", None),  # the same with -pmi-port, and MVAPICH's mpirun_rsh
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),  # srun
    ("PALS_RANKID", None),  # Cray's mpiexec
    ("ALPS_APP_PE", None),  # Cray's aprun
    ("PMIX_RANK", None),  # any other launcher that speaks PMIx
)


def _is_typed_in_srun_shell() -> bool:
    """`srun --pty bash` leaves its step's variables to every command. Launchers give their ranks pipes."""
    is_task = os.environ.get("SLURM_TASK_PID") == str(os.getpid())
    return "SLURM_PTY_PORT" in os.environ and not is_task and (os.isatty(0) or os.isatty(2))


def rank_and_size() -> tuple[int, int | None]:
    """The size is None where a launcher gives only the rank. MPI must then be asked."""
    if os.environ.get("ISLANDS_ALONE") != "1" and not _is_typed_in_srun_shell():
        for rank, size in _VARIABLES:
            if (size or rank) in os.environ:
                return int(os.environ.get(rank, 0)), int(os.environ[size]) if size else None
    return 0, 1


def fewest_ranks() -> int:
    """How many ranks were certainly launched."""
    rank, size = rank_and_size()
    return size or max(rank + 1, *(int(os.environ.get(name, 1)) for name in ("MPI_LOCALNRANKS", "PALS_LOCAL_SIZE")))


def granted(variable: str) -> int:
    """A limit on cores from SLURM, which does not always bind a process to them."""
    return int(os.environ.get(variable) or sys.maxsize)
