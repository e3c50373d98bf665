"""The job and the uninterrupted result with which every way of running is compared."""

import os
import shutil
import subprocess

import pytest
from launching import small_job

from islands import run

SHORT = ["--set=budget.epochs=1", "--set=evaluate.folds=0", "--set=islands.kinds=[elm]"]


def require(*programs):
    """A machine without them skips the test, but CI must not."""
    if missing := [program for program in programs if not shutil.which(program)]:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {missing}: run .ci/packages")


def finish(command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=600, **options)


def ask(*command, **options):
    """The output of a command that must succeed."""
    ended = finish(command, **options)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout.strip()


@pytest.fixture(scope="session")
def cluster_job(tmp_path_factory):
    return small_job(tmp_path_factory.mktemp("job"))


@pytest.fixture(scope="session")
def uninterrupted(cluster_job):
    return run(cluster_job, out=cluster_job.with_suffix(".h5"), settings={"threads": 1}, quiet=True).path
