"""Wall-clock seconds of a study for a random forest, on one rank and on two. Run it on a quiet machine.

After an installation, first run it with --trees 1, so that compiling is not timed.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml
from launching import ISLANDS, MPICH, differences
from ranks import timed

from islands import load


def forest_job(folder: Path, trees: int) -> Path:
    random = np.random.default_rng(0)
    x = random.normal(size=(400, 30))
    np.savez(folder / "table.npz", X=x, y=x[:, 0] * x[:, 1] + x[:, 2] + x[:, 3] + random.normal(size=len(x)) > 0)
    job = {
        "data": {"path": "table.npz"},
        "estimator": {"class": "sklearn.ensemble.RandomForestClassifier", "params": {"n_estimators": trees}},
        "select": {"size": 4},
        "threads": 1,
    }
    (folder / "job.yaml").write_text(yaml.safe_dump(job))
    return folder / "job.yaml"


def killed_and_resumed(job: Path, out: Path, seconds: float) -> None:
    with subprocess.Popen([*ISLANDS, "run", job, f"--out={out}", "--quiet"]) as process:
        time.sleep(seconds)
        process.kill()
    print(f"Killed at {load(out).progress:.0%}, and resumed on two ranks.")
    subprocess.run(MPICH(2, *ISLANDS, "run", job, f"--out={out}", "--resume"), capture_output=True, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trees", type=int, default=100)
    parser.add_argument("--kill", action="store_true", help="also kill a run halfway, and resume it")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        job = forest_job(folder := Path(name), args.trees)
        (one, start), (two, its_start) = (timed(n, [str(job), f"--out={folder}/{n}.h5"]) for n in (1, 2))
        print(f"One rank takes {one:.1f} s, and two take {two:.1f} s: {one / two:.2f} times as fast.")
        print(f"Start-up ({start:.1f} and {its_start:.1f} s) aside, it is {(one - start) / (two - its_start):.2f}.")
        if args.kill:
            killed_and_resumed(job, folder / "killed.h5", one / 2)
        if changed := [key for out in folder.glob("*.h5") for key in differences(out, folder / "1.h5")]:
            sys.exit(f"The results differ in {changed}")
    print("All results are the same, bit for bit.")


if __name__ == "__main__":
    main()
