"""What mpirun, srun and SLURM say of this process, which is known without loading MPI."""

import os
import subprocess
import sys

# Open MPI, MPICH and its kin, then srun. SLURM_NTASKS is no sign: every process of a batch script has it.
_VARIABLES = (
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
)


def _is_typed_in_srun_shell() -> bool:
    """`srun --pty bash` leaves its step's variables to every command. Launchers give their ranks pipes."""
    is_task = os.environ.get("SLURM_TASK_PID") == str(os.getpid())
    return "SLURM_PTY_PORT" in os.environ and not is_task and (os.isatty(0) or os.isatty(2))


def rank_and_size() -> tuple[int, int]:
    if os.environ.get("ISLANDS_ALONE") != "1" and not _is_typed_in_srun_shell():
        for rank, size in _VARIABLES:
            if size in os.environ:
                return int(os.environ.get(rank, 0)), int(os.environ[size])
    return 0, 1


def granted(variable: str) -> int:
    """A limit on cores from SLURM, which does not always bind a process to them."""
    return int(os.environ.get(variable) or sys.maxsize)


def requeue(most: int) -> str:
    """Put this SLURM job back in the queue, and say what came of it."""
    if "SLURM_JOB_ID" not in os.environ:
        return "Not requeued: this is no SLURM job."
    job, restarts = os.environ["SLURM_JOB_ID"], int(os.environ.get("SLURM_RESTART_COUNT", 0))
    if "SLURM_ARRAY_JOB_ID" in os.environ:  # one task has the array's own number, which would requeue them all
        job = f"{os.environ['SLURM_ARRAY_JOB_ID']}_{os.environ['SLURM_ARRAY_TASK_ID']}"
    if restarts >= most:
        return f"Not requeued: job {job} has been restarted {restarts} times, and the limit is {most}."
    try:
        subprocess.run(["scontrol", "requeue", job], check=True, capture_output=True, text=True)
    except (OSError, subprocess.CalledProcessError) as error:
        return f"Not requeued: scontrol failed ({str(getattr(error, 'stderr', error)).strip()})."
    return f"Requeued job {job}, for restart {restarts + 1} of at most {most}."
