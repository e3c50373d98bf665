"""Where work runs: the scheduler, threads and MPI ranks, launchers, signals and GPU batches."""
