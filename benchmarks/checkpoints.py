"""The share of a run's wall-clock time that goes into checkpoints, the final write aside.

python benchmarks/checkpoints.py --data FOLDER [NAME ...] [--set KEY=VALUE]...
"""

import argparse
import tempfile
import time
from pathlib import Path
from unittest import mock

from islands import run
from islands.job.schema import parse_assignment
from islands.results import autosave


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds NAME.csv.gz")
    parser.add_argument("names", nargs="*", default=["wdbc", "prostate"])
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    print("table        run s  checkpoints  their s  share  file kB")
    for name in arguments.names:
        spy = mock.patch.object(autosave, "checkpoint_gap", wraps=autosave.checkpoint_gap)  # told each cost
        with tempfile.TemporaryDirectory() as folder, spy as gap:
            settings, out = dict(map(parse_assignment, arguments.set)), Path(folder, "result.h5")
            started = time.monotonic()
            run(arguments.data / f"{name}.csv.gz", settings=settings, out=out, quiet=True)
            whole, spent = time.monotonic() - started, sum(call.args[1] for call in gap.call_args_list)
            size = out.stat().st_size / 1e3
        print(f"{name:10} {whole:7.1f} {gap.call_count:12} {spent:8.2f} {spent / whole:6.1%} {size:8.0f}")


if __name__ == "__main__":
    main()
