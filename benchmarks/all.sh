#!/usr/bin/env bash
# Every figure in the docs, in turn:  bash benchmarks/all.sh FOLDER.  Run it on a quiet machine.
set -euo pipefail
data=$(realpath "$1")
cd "$(dirname "$0")"
kinds='islands.kinds=[elm,swarm,coevolution,perceptron,gpp]'
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE  # they can hold the peers to narrower registers than ours
set -x

: speed.md
python speed.py --data "$data"
python race.py --data "$data"
python commands.py --data "$data"
python libraries.py --data "$data" --repeats 1
python growth.py

: selection.md
python selection.py --data "$data"
python selection.py --data "$data" --peers --set islands.kinds=elm
python selection.py --data "$data" --rows 60 --seeds 0
python defaults.py --data "$data" --seeds 2
python choices.py --data "$data"

: tasks.md
python tasks.py

: estimator.md
python wrappers.py --data "$data"
python wrapper_ranks.py --kill

: data.md
python large.py

: report.md
python predicting.py

: swarm.md
python swarm_front.py --data "$data"
python swarm_front.py --data "$data" --set swarm.cut=100
python swarm_exact.py --data "$data"
python swarm_claim.py --data "$data"
python swarm_cores.py --data "$data"

: coevolution.md and mri.md
python -m pip install --quiet --no-deps scikit-rough attrs docstring_parser more_itertools  # it asks for NumPy 1
python rough.py --data "$data" speed
python rough.py --data "$data" reducts --set budget.epochs=1
python mapreduce.py
mpirun -n 2 python mapreduce.py
python noise.py --data "$data" dorothea --set evaluate.repeats=3
python noise.py --data "$data" --set seed=6 --set evaluate.repeats=2
python noise.py --data "$data" colon leukemia srbct sonar
python noise.py --data "$data" prostate --set evaluate.repeats=6
python mri.py

: costs.md and gpp.md
python costs.py --data "$data"
python gpp_error.py --data "$data"
python gpp_speed.py --data "$data" --seeds 2

: cluster.md
python ranks.py --data "$data"
python stops.py
python kills.py --epochs 60
python checkpoints.py --data "$data" wdbc --set threads=1
python memory.py --set "$kinds"
python scaling.py --data "$data"
