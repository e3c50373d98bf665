"""Installations outside the checkout, and the cache of compiled kernels."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from cluster_support import ask, require
from launching import MPICH

from islands import load

CHECKOUT = Path(__file__).parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet"]
SHORT = ["run", "example:breast_cancer", "--set=budget.epochs=1", "--set=evaluate.folds=0"]
KERNELS = """
from islands.compiled import jit

jit.announcers.append(print)

@jit.kernel
def inner(x):
    return x + 1

@jit.kernel
def outer(x):
    return 2 * inner(x)

print("gave", outer(20), "and compiled", len(outer.stats.cache_misses) + len(inner.stats.cache_misses))
"""


def from_wheel(source):
    ask(*PIP, "wheel", "--no-deps", "--wheel-dir", source.parent, source)
    return next(source.parent.glob("*.whl"))


def from_git(source):
    require("git")
    for command in (["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Test"]):
        ask("git", *command, cwd=source)
    return f"git+{source.as_uri()}"


def install(folder, package):
    """The dependencies and the compiled kernels are borrowed from this environment, to save minutes."""
    venv.create(folder, symlinks=True)
    ask(*PIP, "--python", folder / "bin/python", "install", "--no-deps", package)
    site = next(folder.glob("lib/python*/site-packages"))
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    for compiled in CHECKOUT.glob("islands/**/*.nb[ic]"):
        (site / compiled.relative_to(CHECKOUT)).parent.mkdir(exist_ok=True)
        shutil.copy(compiled, site / compiled.relative_to(CHECKOUT))
    shutil.copystat(CHECKOUT / "islands/__init__.py", site / "islands/__init__.py")
    return site


@pytest.mark.usefixtures("uninterrupted")
@pytest.mark.parametrize(("pack", "on_ranks", "alone"), [(from_wheel, [], SHORT), (from_git, SHORT, [])])
def test_an_installation_runs_the_demo_with_and_without_mpi(tmp_path, monkeypatch, pack, on_ranks, alone):
    source, scripts = tmp_path / "source", tmp_path / "venv/bin"
    shutil.copytree(CHECKOUT / "islands", source / "islands", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(CHECKOUT / name, source)
    sources = {path.relative_to(source) for path in source.glob("islands/**/*.*")}
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    site = install(scripts.parent, pack(source))
    assert [path for path in sources if not (site / path).exists()] == []
    assert ask(scripts / "python", "-c", "import islands; print(islands.__file__)").startswith(str(site))

    monkeypatch.setenv("MPI4PY_LIBMPI", str(Path(sys.prefix, "lib")))
    assert "Chose" in ask(*MPICH(2, scripts / "python", "-m", "islands", *on_ranks))
    monkeypatch.setenv("MPI4PY_LIBMPI", "absent.so")
    assert "Chose" in ask(scripts / "islands", *alone)
    results = [load(path) for path in sorted(Path("results").glob("*.h5"))]
    assert [result.starts["ranks"].item() for result in results] == [2, 1]
    assert next(result for result in results if result.holdout).holdout["accuracy"] > 0.9


@pytest.fixture
def read_only(tmp_path, monkeypatch):
    """A command whose kernels lie where not even root can make a __pycache__ folder."""
    (tmp_path / "kernels.py").write_text(KERNELS)
    (tmp_path / "__pycache__").touch()
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return [sys.executable, tmp_path / "kernels.py"]


def test_processes_that_start_together_compile_each_kernel_once(read_only):
    processes = [subprocess.Popen(read_only, stdout=subprocess.PIPE, text=True) for _ in range(4)]
    endings = sorted(process.communicate()[0].splitlines()[-1] for process in processes)
    assert endings == ["gave 42 and compiled 0"] * 3 + ["gave 42 and compiled 2"]
    assert ask(*read_only) == "gave 42 and compiled 0"


def test_with_no_folder_for_a_cache_kernels_still_run(read_only, tmp_path):
    (tmp_path / "cache").touch()
    said = ask(*read_only)
    assert "Set NUMBA_CACHE_DIR" in said and said.endswith("gave 42 and compiled 2")


def test_a_new_installation_does_not_load_the_old_one_s_kernels(read_only, tmp_path):
    (tmp_path / "islands/compiled").mkdir(parents=True)
    for name in ("islands/__init__.py", "islands/compiled/__init__.py", "islands/compiled/jit.py"):
        shutil.copy(CHECKOUT / name, tmp_path / name)
    for installed in (1e9, 2e9):
        os.utime(tmp_path / "islands/__init__.py", (installed, installed))
        said = ask(*read_only)
        assert said.startswith("Compiling") and said.endswith("compiled 2")


def test_kernels_of_an_older_version_may_name_types_that_are_gone(read_only, tmp_path):
    for name in ("Old", "New"):
        (tmp_path / "records.py").write_text(f"import collections\n{name} = collections.namedtuple('{name}', 'x')\n")
        read_only[1].write_text(
            f"from records import {name}\n"
            + KERNELS.replace("inner(x)\n", "inner(x.x)\n").replace("(20)", f"({name}(20))")
        )
        assert ask(*read_only).endswith("gave 42 and compiled 2")
