"""The speed-up from giving each of the paper's four compartments an island, and spreading those over cores.

python benchmarks/swarm_cores.py --data FOLDER [--cores 2]
"""

import argparse
from pathlib import Path

from searching import wall_seconds
from swarm_common import PAPER

SPREAD = ["islands.count=4", "swarm.compartments=1", "swarm.particles=6", "budget.patience=null"]
SCHEDULES = ((1, 200), (100, 30), (1000, 5))  # iterations an epoch, and epochs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder that holds leukemia.csv.gz")
    parser.add_argument("--cores", default="2")
    arguments = parser.parse_args()
    print(f"{'iterations between reports':>26}{'one core, s':>13}{'threads':>9}{'ranks':>7}")
    for iterations, epochs in SCHEDULES:
        keys = [*SPREAD, f"swarm.iterations={iterations}", f"budget.epochs={epochs}"]
        keys.append(f"data.path={arguments.data / 'leukemia.csv.gz'}")
        alone = wall_seconds(PAPER, [*keys, "threads=1"], [])
        threads = wall_seconds(PAPER, [*keys, f"threads={arguments.cores}"], [])
        ranks = wall_seconds(PAPER, [*keys, "threads=1"], ["mpirun", "-n", arguments.cores])
        print(f"{iterations:>26}{alone:>13.2f}{alone / threads:>8.2f}x{alone / ranks:>6.2f}x")


if __name__ == "__main__":
    main()
