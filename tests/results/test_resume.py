"""Stops, checkpoints and refusals, in one process."""

import os
import resource
import shutil
import signal
import subprocess
import sys

import h5py
import numpy as np
import pytest
from launching import differences

from islands import InputError, driver, load, run
from islands.cli import main
from islands.job.schema import make_job
from islands.models import elm, fitted
from islands.parallel import halting
from islands.parallel.executor import Executor
from islands.results import autosave, output
from islands.study import run as fold_run
from islands.study import warming


@pytest.fixture
def out(tmp_path):
    return tmp_path / "result.h5"


@pytest.fixture
def finished(uninterrupted, out):
    return shutil.copy(uninterrupted, out)


def signal_at(monkeypatch, owner, name, number, call=1):
    """The process gets the signal as that call of the function begins."""
    original, calls = getattr(owner, name), []

    def signalled(*arguments):
        calls.append(name)
        if len(calls) == call:
            signal.raise_signal(number)
        return original(*arguments)

    monkeypatch.setattr(owner, name, signalled)
    return calls


def epochs(result):
    return result.searches["epoch"].tolist()


def start(job, out, **settings):
    """One start on one thread, with the signals heeded as the command heeds them."""
    with halting.on_signals(), Executor() as executor:
        job = make_job(job, {"threads": 1}, {key.replace("__", "."): value for key, value in settings.items()})
        return driver.conduct(job, executor, out=out, resume=True, quiet=True)


def test_a_stop_after_every_gain_changes_nothing(cluster_job, uninterrupted, out):
    shares = []
    while (result := start(cluster_job, out, budget__time=1e-9, threads=1 + len(shares) % 2)).status == "stopped":
        shares.append(result.progress)
        assert len(shares) < 100
    assert len(shares) > 10 and 0 < shares[0] < 0.5 < shares[-1] < 1 == result.progress
    assert differences(out, uninterrupted) == []


def test_no_finished_piece_is_done_again(cluster_job, out, monkeypatch):
    """The run is stopped as its second fold's search begins, and then resumed twice."""
    calibrated = signal_at(monkeypatch, fitted, "_calibration", None, call=0)
    start(cluster_job, out.with_stem("whole"))
    in_one_start = len(calibrated)
    with monkeypatch.context() as patch:
        signal_at(patch, fold_run, "next_epoch", signal.SIGTERM, call=13)
        assert epochs(start(cluster_job, out)) == [6, 6, 0]
    assert in_one_start < len(calibrated) < 2 * in_one_start
    assert start(cluster_job, out).status == start(cluster_job, out).status == "finished"
    assert len(calibrated) == 2 * in_one_start


def test_signals_within_an_epoch_save_the_last_whole_one(cluster_job, uninterrupted, out, monkeypatch):
    own_handler = signal.getsignal(signal.SIGINT)
    for number, reached in ((signal.SIGINT, [3, 0, 0]), (signal.SIGTERM, [6, 0, 0]), (signal.SIGUSR1, [6, 3, 0])):
        with monkeypatch.context() as patch:
            signal_at(patch, fold_run, "next_epoch", number, call=4)
            result = start(cluster_job, out)
        assert result.status == load(out).status == "stopped"
        assert epochs(load(out)) == reached
    run(cluster_job, out=out, resume=True)
    assert differences(out, uninterrupted) == []
    assert signal.getsignal(signal.SIGINT) is own_handler


def test_a_signal_ends_a_model_fit(cluster_job, uninterrupted, out, monkeypatch):
    def endless(*_):
        signal.raise_signal(signal.SIGTERM)
        while True:
            halting.check()

    with monkeypatch.context() as patch:
        patch.setattr(
            elm, "_solve", lambda *arguments, solve=elm._solve: (endless if out.exists() else solve)(*arguments)
        )
        assert start(cluster_job, out, model="elm").status == "stopped" and not load(out).has_model
    assert start(cluster_job, out, model="elm").has_model


def test_ctrl_c_while_loading_stops_at_once(cluster_job, out, monkeypatch, capsys):
    signal_at(monkeypatch, driver, "read_table", signal.SIGINT)
    opened = signal_at(monkeypatch, driver, "new_study", None, call=0)
    assert main(["run", str(cluster_job), f"--out={out}"]) == 1
    assert "SIGINT before there was anything to save" in capsys.readouterr().err
    assert not opened and not list(out.parent.iterdir())


def test_an_early_warning_still_gains_something(cluster_job, out, monkeypatch):
    shares = [0]
    for _ in range(2):
        with monkeypatch.context() as patch:
            signal_at(patch, driver, "read_table", signal.SIGUSR1)
            shares.append(start(cluster_job, out).progress)
    assert shares[0] < shares[1] < shares[2] < 0.5


def test_a_stop_before_a_new_epoch_keeps_the_file(cluster_job, out, monkeypatch):
    start(cluster_job, out, budget__time=1e-9)
    before = out.read_bytes()
    signal_at(monkeypatch, warming, "warm", signal.SIGTERM)
    assert start(cluster_job, out).status == "stopped"
    assert out.read_bytes() == before


def test_a_signal_during_a_checkpoint_lets_it_finish(cluster_job, out, monkeypatch):
    signal_at(monkeypatch, autosave, "record", signal.SIGTERM)
    assert epochs(start(cluster_job, out)) == epochs(load(out)) == [1, 0, 0]


def test_the_file_can_be_read_from_the_first_epoch_on(cluster_job, out, monkeypatch):
    whole, seen = fold_run.next_epoch, []

    def look(*arguments):
        state = yield from whole(*arguments)
        seen.append(load(out).status if out.exists() else None)
        return state

    monkeypatch.setattr(fold_run, "next_epoch", look)
    start(cluster_job, out, evaluate__folds=0)
    assert seen == [None] + ["running"] * 5


def test_more_epochs_extend_a_finished_run(cluster_job, uninterrupted, out):
    assert run(cluster_job, out=out, settings={"budget.epochs": 2}).status == "finished"
    run(cluster_job, out=out, resume=True)
    assert differences(out, uninterrupted) == []


def test_a_mistyped_budget_can_be_taken_back(cluster_job, uninterrupted, finished, monkeypatch):
    with monkeypatch.context() as patch:
        signal_at(patch, fold_run, "prepare", signal.SIGINT)
        assert start(cluster_job, finished, budget__epochs=700).status == "stopped"
    assert finished.read_bytes() == uninterrupted.read_bytes()
    assert epochs(start(cluster_job, finished, budget__epochs=700, budget__time=1e-9))[0] == 7
    assert epochs(start(cluster_job, finished, budget__epochs=7, budget__time=1e-9))[0] == 7


def test_another_seed_is_seen_to_differ(cluster_job, uninterrupted, out):
    run(cluster_job, out=out, seed=1)
    assert "history/loss" in differences(out, uninterrupted)


def test_another_type_of_cpu_goes_on_and_is_recorded(cluster_job, finished, monkeypatch):
    monkeypatch.setattr("llvmlite.binding.get_host_cpu_name", lambda: "another")
    first, second = run(cluster_job, out=finished, resume=True, settings={"budget.epochs": 7}).starts["cpu"]
    assert second.endswith("another") and not first.endswith("another")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 1}, "seed was 0, and is now 1"),
        ({"budget.epochs": 5}, "budget.epochs was 6, and is now 5"),
        ({"islands.count": 3, "migration.topology": "star"}, "islands.count was 10.*migration.topology"),
    ],
)
def test_a_changed_job_is_refused(cluster_job, uninterrupted, finished, change, named):
    with pytest.raises(InputError, match=named):
        run(cluster_job, out=finished, resume=True, settings=change)
    assert finished.read_bytes() == uninterrupted.read_bytes()


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        (lambda lines: lines[:-1], "number of rows was 90, and is now 89"),
        (lambda lines: [lines[0].replace("x1,", "y,"), *lines[1:]], "feature 2 was 'x1', and is now 'y'"),
        (lambda lines: [lines[0], "9" + lines[1].lstrip("-"), *lines[2:]], "its values"),
    ],
)
def test_changed_data_is_refused(cluster_job, finished, tmp_path, edit, named):
    (tmp_path / "other.csv").write_text("\n".join(edit(cluster_job.with_suffix(".csv").read_text().splitlines())))
    with pytest.raises(InputError, match=named):
        run(cluster_job, out=finished, resume=True, settings={"data.path": tmp_path / "other.csv"})


def test_moved_data_is_accepted(cluster_job, finished, tmp_path):
    moved = shutil.copy(cluster_job.with_suffix(".csv"), tmp_path)
    assert len(run(cluster_job, out=finished, resume=True, settings={"data.path": moved}).starts) == 2


def test_changed_prices_are_refused(cluster_job, out, tmp_path):
    costs, settings = tmp_path / "costs.csv", {"data.costs": tmp_path / "costs.csv", "budget.time": 1e-9}
    costs.write_text("feature,cost\n" + "".join(f"x{column},2\n" for column in range(30)))
    run(cluster_job, out=out, settings=settings)
    costs.write_text(costs.read_text().replace("x7,2", "x7,3"))
    with pytest.raises(InputError, match=r"prices in data\.costs"):
        run(cluster_job, out=out, resume=True, settings=settings)


def test_two_runs_cannot_write_one_result(cluster_job, out, tmp_path, monkeypatch):
    monkeypatch.setattr(output, "_LINGERING", 0)
    (alias := tmp_path / "alias.h5").symlink_to(out)
    with output.claim(out, False), pytest.raises(InputError, match="Another run is writing"):
        run(cluster_job, out=alias, resume=True)
    monkeypatch.chdir(tmp_path)
    with output.claim_fresh("a") as first, output.claim_fresh("a") as second:
        assert (first.name, second.name) == ("a-1.h5", "a-2.h5")


def test_a_full_disk_leaves_the_last_good_file(cluster_job, uninterrupted, finished):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    command = [sys.executable, "-m", "islands", "run", cluster_job, "--resume", "--out", finished, "--quiet"]
    ended = subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1])),
    )
    assert ended.returncode == 2 and ended.stderr.startswith(f"islands: Cannot write {finished}")
    assert finished.read_bytes() == uninterrupted.read_bytes() and list(finished.parent.iterdir()) == [finished]


def test_an_unwritable_folder_is_refused_before_the_search(cluster_job, finished):
    with pytest.raises(InputError, match="Cannot write in"):
        run(cluster_job, out=finished / "result.h5")


def test_a_path_that_cannot_be_looked_at_is_refused(cluster_job, tmp_path):
    out = tmp_path / ("a" * 300) / "result.h5"  # as for a closed folder, but for root too
    with pytest.raises(InputError, match=r"Cannot write in .*too long"):
        run(cluster_job, out=out)
    with pytest.raises(InputError, match="too long"):
        load(out)


@pytest.mark.parametrize("fault", ["closed pipe", "full disk"])
def test_a_lost_log_changes_neither_the_file_nor_the_status(cluster_job, out, fault):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "islands", "run", cluster_job, "--out", out, "--set=budget.time=1e-9"]
    with open(writer, "w") as pipe, open("/dev/full", "w") as full:
        log = pipe if fault == "closed pipe" else full
        assert subprocess.run(command, stdout=log, stderr=log).returncode == 3
    assert load(out).status == "stopped"


def test_any_flipped_byte_is_refused(uninterrupted, out):
    content = uninterrupted.read_bytes()
    for place in [*range(48), *np.random.default_rng(0).integers(len(content), size=300), len(content) - 1]:
        out.write_bytes(content[:place] + bytes([content[place] ^ 0x10]) + content[place + 1 :])
        with pytest.raises(InputError, match="damaged"):
            load(out)


@pytest.mark.parametrize("kept", [0, 100, 20_000])
def test_a_truncated_file_is_never_replaced(cluster_job, uninterrupted, out, kept):
    out.write_bytes(uninterrupted.read_bytes()[:kept])
    with pytest.raises(InputError, match="damaged"):
        run(cluster_job, out=out, resume=True)
    assert out.stat().st_size == kept


def test_a_truncated_file_ends_the_command_with_status_2(cluster_job, uninterrupted, out):
    out.write_bytes(uninterrupted.read_bytes()[:20_000])
    for arguments in ([cluster_job, "--resume", "--out", out], [shutil.copy(out, out.with_suffix(".h5ad"))]):
        ended = subprocess.run([sys.executable, "-m", "islands", "run", *arguments], capture_output=True, text=True)
        assert ended.returncode == 2 and "damaged" in ended.stderr


def test_a_newer_format_is_never_replaced(cluster_job, finished):
    with h5py.File(finished, "r+") as file:
        file.attrs.modify("format_version", 99)
    before = finished.read_bytes()
    with pytest.raises(InputError, match="format version 99"):
        run(cluster_job, out=finished, resume=True)
    assert finished.read_bytes() == before
