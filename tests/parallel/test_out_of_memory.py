"""A lack of memory gives one message with the size needed, and keeps the checkpoint."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest
from cluster_support import finish, require
from launching import MPICH

from islands import InputError, load
from islands.cli import main
from islands.io.build import table_from_memory
from islands.io.formats import arrays
from islands.parallel.memory import NodeMemory
from islands.settings import DataSettings
from islands.study import choice
from islands.study import run as fold_run


def too_much(*_):
    return np.empty(10**18, np.uint8)


def assert_one_message(status, said):
    assert status == 2 and "Traceback" not in said
    assert said.count("Out of memory") == 1 and "refused 1,000,000,000.0 GB more" in said


@pytest.mark.parametrize(("owner", "name"), [(choice, "candidates"), (fold_run, "_remaining")], ids=["task", "plan"])
def test_a_run_keeps_its_epochs(owner, name, cluster_job, tmp_path, monkeypatch, capsys):
    out, short = tmp_path / "result.h5", ["budget.epochs=1", "evaluate.folds=0", "select.size=2", "model=linear"]
    command = ["run", str(cluster_job), "--out", str(out), "--resume", *(f"--set={key}" for key in short)]
    with monkeypatch.context() as patch:
        patch.setattr(owner, name, too_much)
        assert_one_message(main(command), capsys.readouterr().err)
    assert load(out).searches["epoch"].tolist() == [1]
    assert main(command) == 0


def test_a_file_that_is_too_large_is_not_called_damaged(tmp_path, monkeypatch, capsys):
    np.save(tmp_path / "table.npy", np.eye(9))
    monkeypatch.setattr(arrays, "source_of", too_much)
    assert_one_message(main(["inspect", str(tmp_path / "table.npy")]), capsys.readouterr().err)


def test_other_ranks_leave_the_message_to_the_master(cluster_job, tmp_path):
    require(MPICH.words[0])
    programs, out = Path(__file__).parents[1] / "support/rank_programs.py", tmp_path / "result.h5"
    ended = finish(MPICH(3, sys.executable, programs, "short_of_memory", cluster_job, out))
    assert_one_message(ended.returncode, ended.stderr)
    assert load(out).searches["epoch"][0] >= 1


def test_full_shared_memory_is_named():
    memory = NodeMemory(os.open("/dev/full", os.O_RDWR))
    with pytest.raises(InputError, match="at least 3 MB in /dev/shm"):
        memory.allocate(2_500_000)
    memory.close()


def test_too_many_rows_for_so_many_classes_are_refused():
    with pytest.raises(InputError, match=r"rows times classes is 100,000,000\. Take a sample of 100,000 rows"):
        table_from_memory(np.zeros((101_000, 1)), [f"c{row % 1000}" for row in range(101_000)], None, DataSettings())
