"""What the swarm's benchmarks share."""

import argparse
from pathlib import Path
from typing import Any

from islands.job.schema import parse_assignment

PAPER = Path(__file__).parents[1] / "jobs" / "kp-mobpso.yaml"
ONE_SWARM = {"select.size": 10, "islands.count": 1, "islands.kinds": "swarm", "referee": "graph"}


def parse(description: str) -> tuple[list[Path], range, dict[str, Any]]:
    """The tables, the seeds and the job keys that the command line names."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="a folder of NAME.csv.gz files")
    parser.add_argument("--names", nargs="+", default=["colon", "leukemia", "prostate", "srbct"])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    tables = [arguments.data / f"{name}.csv.gz" for name in arguments.names]
    return tables, range(arguments.seeds), dict(map(parse_assignment, arguments.set))
