#!/bin/bash
# Several nodes, with one rank for each core:  sbatch slurm/many-nodes.sh job.yaml
#SBATCH --job-name=islands
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=16
#SBATCH --time=4:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

# Load your site's MPI module and activate your environment here, if you do not before sbatch.

# mpiexec has srun start one task on each node, and the ranks there get only the cores of that task.
unset SRUN_CPUS_PER_TASK SLURM_EXACT
export SLURM_CPU_BIND=none
# Open MPI 4 and 5 would bind a rank, with all its threads, to one core.
export OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
# Some versions of SLURM count the tasks only if --ntasks was given.
ranks=${SLURM_NTASKS:-$((SLURM_JOB_NUM_NODES * SLURM_NTASKS_PER_NODE))}
# A site may want `srun --mpi=pmix` (Open MPI) or `srun --mpi=pmi2` (MPICH, Intel MPI) in place of mpiexec.
# Give srun the --cpus-per-task of the job too, since it does not inherit that.
# With exec, SLURM's warning reaches the ranks. The run then saves, and requeues the job.
# Intel's mpirun, unlike its mpiexec, would not pass the warning on.
exec mpiexec -n "$ranks" python -m islands run --out "results/job-$SLURM_JOB_ID.h5" --resume --requeue 10 "$@"
