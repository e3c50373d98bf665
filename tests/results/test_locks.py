"""One writer for each result, and whole files even where locks do not work."""

import errno
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from cluster_support import finish

from islands.errors import InputError
from islands.results import file, lock, output

# Another program's POSIX lock, which a flock would not see.
HOLD = "import os, sys; f = open(sys.argv[1], 'w'); os.lockf(f.fileno(), os.F_TLOCK, 0); print(flush=True); input()"


@pytest.fixture(autouse=True)
def in_a_folder_without_waiting(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(output, "_LINGERING", 0)


def test_a_posix_lock_keeps_a_run_out_until_its_holder_is_killed():
    command = [sys.executable, "-c", HOLD, ".a.h5.lock"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        with pytest.raises(InputError, match="Another run is writing"), output.claim(Path("a.h5"), True):
            pass
        holder.kill()
    with output.claim(Path("a.h5"), True):
        assert stat.S_IMODE(os.stat(".a.h5.lock").st_mode) == 0o666
    assert os.listdir() == []


def test_a_refused_claim_in_the_same_process_does_not_drop_the_lock():
    with output.claim(Path("a.h5"), True):
        with pytest.raises(InputError, match="Another run is writing"), output.claim(Path("a.h5"), True):
            pass
        assert "BlockingIOError" in finish([sys.executable, "-c", HOLD, ".a.h5.lock"], input="\n").stderr


def test_a_lock_on_a_file_that_its_last_holder_removed_does_not_count(monkeypatch):
    def hand_over(*_):
        os.unlink("lock")
        Path("lock").touch()

    monkeypatch.setattr(os, "lockf", hand_over)
    with pytest.raises(lock.Taken), lock.holding(Path("lock"), 0, False):
        pass


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK])
def test_without_locks_a_run_goes_on_and_takes_no_name_of_another(monkeypatch, number):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(os, "lockf", refuse)
    os.mkdir("results")
    Path("results/.a-1.h5.lock").touch()  # of a run on another node, which has saved nothing yet
    with output.claim_fresh("a") as fresh, output.claim(Path("results/a-1.h5"), True):
        assert fresh.name == "a-2.h5"


def test_two_writers_share_no_partial_file(monkeypatch):
    def write_meanwhile(_):
        monkeypatch.setattr(os, "fsync", lambda _: None)
        file.replace_file(Path("a"), b"second")
        assert Path("a").read_bytes() == b"second"

    monkeypatch.setattr(os, "fsync", write_meanwhile)
    file.replace_file(Path("a"), b"the first")
    assert Path("a").read_bytes() == b"the first" and os.listdir() == ["a"]


def test_the_next_run_removes_the_partial_files_of_a_killed_one_and_no_others():
    others = [".a1.h5.0123abcd.partial", ".a[1].h5.bak.0123abcd.partial"]
    for name in [".a[1].h5.lock", ".a[1].h5.0123abcd.partial", *others]:
        Path(name).touch()
    with output.claim(Path("a[1].h5"), True):
        pass
    assert sorted(os.listdir()) == others
