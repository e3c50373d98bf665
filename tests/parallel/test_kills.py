import sys
from pathlib import Path

from cluster_support import finish


def test_killing_the_master_a_worker_and_the_launcher_loses_nothing():
    ended = finish([sys.executable, Path(__file__).parents[2] / "benchmarks/kills.py", "--kills=3", "--epochs=6"])
    assert ended.returncode == 0, ended.stderr
    for line in ("3 kills", "1 master", "1 worker", "1 launcher", "equal to the unbroken one"):
        assert line in ended.stdout
