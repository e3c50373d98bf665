"""The GPU path against the compiled kernel. It runs on a stand-in or, with ISLANDS_TEST_GPU=1, on a real GPU."""

import gc
import os
import signal
import sys
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from builders import problem_of
from cluster_support import finish, require
from hypothesis import given
from hypothesis import strategies as st
from launching import ISLANDS, MPICH, differences
from networks import networks, sample, subsets
from scipy import sparse
from tables import chosen, planted

from islands import load, run
from islands.cli import main
from islands.errors import InputError
from islands.methods.elm.layer import Network
from islands.methods.elm.objective import ElmObjective
from islands.parallel import batching

IS_REAL = os.environ.get("ISLANDS_TEST_GPU") == "1"
STAND_IN = [] if IS_REAL else [str(Path(__file__).parents[2] / "support/stand_in")]
SMALL = {"device": "gpu", "budget.epochs": 2, "budget.effort": 0.2, "islands.count": 7}
stand_in_only = pytest.mark.skipif(IS_REAL, reason="looks inside the stand-in")

sys.path[:0] = STAND_IN
import cupy  # noqa: E402

from islands.methods.elm import batch, gpu  # noqa: E402

del sys.path[: len(STAND_IN)]


@pytest.fixture(autouse=True)
def fresh_device(monkeypatch):
    monkeypatch.setattr(gpu, "share", type(gpu.share)())
    if not IS_REAL:
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        monkeypatch.setattr(cupy, "state", type(cupy.state)(free=80 << 30, uploads=[], batches=[], threads=set()))


def packed(subsets):
    width = max(map(len, subsets))
    return np.array([[*subset, *[-1] * (width - len(subset))] for subset in subsets], np.int32)


def assert_agree(problem, islands, smooth=True, tolerance=1e-3):
    """Islands of (rows, network, subsets) are scored together. Gives the modelled work on each device."""
    twins = [
        [ElmObjective(problem, rows, network, smooth, device=device) for device in ("cpu", "gpu")]
        for rows, network, _ in islands
    ]
    populations = [packed(subsets) for *_, subsets in islands]

    calls = [partial(objective, population) for (_, objective), population in zip(twins, populations, strict=True)]
    for (compiled, _), population, losses in zip(twins, populations, batching.in_rounds(calls, 2), strict=True):
        np.testing.assert_allclose(losses, compiled(population), rtol=tolerance, atol=1e-6)
    return np.array([[objective.work for objective in pair] for pair in twins]).T


@given(st.integers(6, 90), st.integers(2, 5), st.lists(st.tuples(networks, subsets), min_size=1, max_size=5))
def test_any_islands_together_agree_with_the_kernel(rows, classes, islands):
    assert_agree(problem_of(*sample(rows, classes=classes)), [(range(rows), *island) for island in islands])


def varied(rows=400):
    """Islands that differ in all that one batch allows."""
    population = [[0], [1, 2, 6], [0, 2, 3, 4, 5, 7], [7]]
    return [
        (range(30 * nth, 30 * nth + rows), Network(nth, 3 * nth % 4, 40 - 7 * nth, 1 + nth, 3.0, True, 1), population)
        for nth in range(5)
    ]


@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
@pytest.mark.parametrize(("classes", "smooth"), [(2, True), (12, True), (3, False)])
def test_text_missing_and_sparse_columns_on_different_rows(form, classes, smooth):
    values, labels = sample(520, classes=classes)
    values[np.abs(values) < 1] = 0
    values[:, 2], values[:, 7] = np.arange(520) % 5, 0
    values[::7, 1:3] = np.nan
    on_cpu, on_gpu = assert_agree(problem_of(form(values), labels, {2: list("abcde")}), varied(), smooth)
    assert on_cpu.tolist() == on_gpu.tolist()
    assert IS_REAL or cupy.state.batches == [20]


def test_coded_columns():
    values, labels = sample(520)
    problem = problem_of(np.round(values).astype(np.int8), labels)
    assert len(problem.columns.codes)
    assert_agree(problem, varied())


@pytest.mark.parametrize("classes", [2, 3])
def test_groups_smaller_and_larger_than_the_network(classes):
    groups = np.random.default_rng(0).permutation(np.repeat(np.arange(35), [1, 2, 3, 7, 8, 70, 13] * 5))
    islands = [(rows, network._replace(copies=2), subsets) for rows, network, subsets in varied()]
    assert_agree(problem_of(*sample(520, classes=classes), groups=groups), islands)


@pytest.mark.parametrize("groups", [None, np.arange(40) // 4])
@pytest.mark.parametrize("ridge", [1e-3, 1e-6])
def test_ill_conditioned_subsets_are_scored_again_in_float64(groups, ridge):
    values, labels = sample(40)
    values[:, 0], values[:, 2] = 7, values[:, 1]
    population, network = [[0, 1, 2], [0], [3, 4, 5, 6, 7]], Network(3, 1, 150, 1.0, ridge, True, 1)
    problem, islands = problem_of(values, labels, groups=groups), [(range(40), network, population)]
    # With next to no ridge, the error of the kernel's own cosine shows.
    on_cpu, on_gpu = assert_agree(problem, islands, tolerance=1e-3 if ridge > 1e-4 else 2e-2)
    (once,), _ = assert_agree(problem, [(range(40), network._replace(ridge=30.0), population)])
    assert on_gpu == on_cpu > 1.5 * once


def test_a_matrix_without_a_factor_is_flagged_and_harms_no_other():
    matrices = np.array([[[4, 0], [0, 1]], [[1, 2], [2, 1]], [[1, 1], [1, 1]], [[np.nan, 0], [0, 1]]], np.float32)
    inverses, is_sound = batch.inverse_factor(cupy.asarray(matrices), 1e-4)
    assert is_sound.get().tolist() == [True, False, False, False]
    assert inverses.get()[0].tolist() == [[0.5, 0], [0, 1]] and np.isfinite(inverses.get()).all()


@stand_in_only
@pytest.mark.parametrize("groups", [None, np.arange(520) // 5, np.arange(520) // 65])
@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
def test_batches_keep_within_free_memory(groups, form):
    values, labels = sample(520, features=40, classes=4)
    problem, network = problem_of(form(values), labels, groups=groups), Network(1, 2, 30, 1.0, 3.0, True, 2)
    objective, population = ElmObjective(problem, range(520), network, device="gpu"), packed([range(30)] * 40)
    whole = objective(population)
    cupy.state.free = 32 << 20
    gpu.attach(0, 2)
    assert gpu.share.room == 8 << 20
    tracemalloc.start()
    try:
        assert objective(population).tolist() == whole.tolist()
        assert gpu.share.room / 8 < tracemalloc.get_traced_memory()[1] < gpu.share.room
    finally:
        tracemalloc.stop()


@stand_in_only
def test_memory_that_is_taken_later_shrinks_the_batches_and_then_is_an_error():
    problem = problem_of(*sample(520))
    cupy.state.free = 400_000
    assert_agree(problem, varied())
    assert max(cupy.state.batches) < 20
    cupy.state.free = 1000
    with pytest.raises(InputError, match="too little free memory"):
        assert_agree(problem, varied())


@stand_in_only
def test_a_search_sends_its_table_once_and_scores_its_islands_together(monkeypatch):
    attach = gpu.attach
    monkeypatch.setattr(gpu, "attach", lambda *place: attach(*place) or cupy.state.threads.clear())
    frame, settings = planted(rows=150, features=400), {"islands.count": 6, "islands.kinds": "elm", "budget.epochs": 3}
    assert {"f0", "f1", "f2"} <= set(chosen(frame, device="gpu", **settings))
    assert cupy.state.uploads.count(150 * 400 * 4) == 1
    assert cupy.state.batches[1] > 5 * 20 and len(cupy.state.threads) == 1
    gc.collect()
    assert not gpu._residents


def test_a_study_repeats_itself_on_other_threads_and_after_a_stop(cluster_job, tmp_path, monkeypatch):
    monkeypatch.setattr(batching, "_MOST_CALLS", 6)
    whole = run(cluster_job, settings=SMALL | {"threads": 1}, out=tmp_path / "whole.h5", quiet=True)
    serve, out = gpu.serve, tmp_path / "stopped.h5"

    def stop_once_saved(requests):
        if out.exists():
            signal.raise_signal(signal.SIGUSR1)
        return serve(requests)

    with monkeypatch.context() as patch:
        patch.setattr(gpu, "serve", stop_once_saved)
        assert run(cluster_job, settings=SMALL | {"threads": 3}, out=out, quiet=True).status == "stopped"
    with pytest.raises(InputError, match='device was "gpu", and is now "cpu"'):
        run(cluster_job, settings=SMALL | {"device": "cpu"}, out=out, resume=True, quiet=True)
    run(cluster_job, settings=SMALL | {"threads": 4}, out=out, resume=True, quiet=True)
    assert differences(out, whole.path) == []


def test_enumeration_finds_the_same_front_on_either_device(tmp_path):
    frame, settings = planted(rows=120, features=6), {"evaluate.folds": 0, "select.enumerate": True}
    on_cpu, on_gpu = (
        run(frame, settings=settings | {"device": device}, out=tmp_path / f"{device}.h5", quiet=True)
        for device in ("cpu", "gpu")
    )
    assert on_gpu.front["features"].tolist() == on_cpu.front["features"].tolist()
    assert on_gpu.selected == on_cpu.selected
    np.testing.assert_allclose(on_gpu.front["loss"], on_cpu.front["loss"], rtol=1e-3)


def on_two_ranks(job, out, *visible):
    """Each rank sees the devices that are given for it, and says on which it has left arrays."""
    require(MPICH.words[0])
    script = (
        f"import os, sys; sys.path[:0] = {STAND_IN}; rank = int(os.environ['PMI_RANK'])\n"
        f"os.environ['CUDA_VISIBLE_DEVICES'] = {visible}[rank]\n"
        "from islands.cli import main; from islands.methods.elm import batch\n"
        "score, used = batch.score, set()\n"
        "batch.score = lambda resident, *rest: used.add(resident.values.device) or score(resident, *rest)\n"
        "status = main(sys.argv[1:]); print(f'rank {rank} used {used}', flush=True); sys.exit(status)"
    )
    settings = [f"--set={key}={value}" for key, value in (SMALL | {"evaluate.folds": 0}).items()]
    return finish(MPICH(2, ISLANDS[0], "-c", script, "run", job, "--out", out, *settings))


@stand_in_only
def test_two_ranks_share_out_the_gpus_and_repeat_themselves(cluster_job, tmp_path):
    for name, visible, second in (("two.h5", "0,1", 1), ("one.h5", "0", 0)):
        ended = on_two_ranks(cluster_job, tmp_path / name, visible, visible)
        assert ended.returncode == 0, ended.stderr
        assert "rank 0 used {0}" in ended.stdout and f"rank 1 used {{{second}}}" in ended.stdout
    assert load(tmp_path / "two.h5").status == "finished"
    assert differences(tmp_path / "two.h5", tmp_path / "one.h5") == []


@stand_in_only
def test_one_rank_without_a_gpu_ends_the_run_before_it_starts(cluster_job, tmp_path):
    ended = on_two_ranks(cluster_job, tmp_path / "result.h5", "0", "")
    assert ended.returncode == 2 and "Traceback" not in ended.stderr and os.listdir(tmp_path) == []
    assert ended.stderr.count("has no usable GPU (cudaErrorNoDevice") == 1 and "rank 1 on" in ended.stderr


def test_without_cupy_a_search_is_refused_but_a_job_can_be_submitted(cluster_job, monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "cupy", None)
    monkeypatch.delitem(sys.modules, gpu.__name__)
    monkeypatch.delattr(gpu.__name__)
    with pytest.raises(InputError, match="has no CuPy"):
        chosen(planted(), device="gpu")
    assert main(["run", str(cluster_job), "--set", "device=gpu"]) == 2
    assert "has no CuPy" in capsys.readouterr().err and os.listdir() == []
    assert main(["submit", str(cluster_job), "--set", "device=gpu", "--print"]) == 0


def test_an_old_cupy_is_refused(monkeypatch):
    monkeypatch.setattr(cupy, "__version__", "13.6.0")
    with pytest.raises(InputError, match="too old"):
        chosen(planted(), device="gpu")


def test_a_job_with_nothing_for_the_gpu_is_refused():
    with pytest.raises(InputError, match="only elm islands and the elm referee"):
        chosen(planted(), device="gpu", referee="graph", islands__kinds="swarm")
