"""Whole numbers keep their own type, and give what the same numbers give as floats."""

import numpy as np
import pandas as pd
import pytest
from builders import problem_of
from launching import differences

from islands import run
from islands.io.build import table_from_memory
from islands.io.digest import digest
from islands.io.table import GENOTYPES
from islands.prepare.problem import gather
from islands.settings import DataSettings
from islands.study import baselines


def genotypes(rows=120, columns=40):
    random = np.random.default_rng(0)
    counts = random.integers(3, size=(rows, columns))
    counts[:, 7] = 1
    return counts, (counts[:, :3].sum(axis=1) + random.standard_normal(rows) > 3).astype(int)


@pytest.mark.parametrize("form", [np.array, pd.DataFrame])
@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, np.int32])
def test_a_table_keeps_its_type(form, dtype):
    counts, labels = genotypes()
    assert table_from_memory(form(counts.astype(dtype)), labels, None, DataSettings()).values.dtype == dtype


@pytest.mark.parametrize(
    "settings", [{}, {"transform": "log2"}, {"transform": "rank"}, {"missing": ["2"]}, {"categorical": ["x4"]}]
)
@pytest.mark.parametrize("dtype", [np.int8, np.uint8, bool])
@pytest.mark.parametrize("has_code", [False, True])
def test_every_check_reads_whole_numbers_as_it_reads_floats(settings, dtype, has_code):
    counts, labels = genotypes()
    counts[:, 0], counts[:, 5] = np.arange(120), np.resize([-128, 127, 3], 120)
    counts[:4, 6], counts[:, 8] = 99 if has_code else 1, labels
    cells = np.vstack([counts, counts[:30]]).astype(dtype)
    before, labels = cells.copy(), np.append(labels, labels[:30])
    own, plain = (table_from_memory(x, labels, None, DataSettings(**settings)) for x in (cells, cells.astype(float)))
    assert (digest(own), own.notes, own.identifiers) == (digest(plain), plain.notes, plain.identifiers)
    assert np.array_equal(cells, before)


@pytest.mark.parametrize("dtype", [np.int8, GENOTYPES])
def test_coded_columns_take_a_byte_a_cell_and_hold_the_same_numbers(dtype):
    counts, labels = genotypes()
    cells = counts.astype(dtype)
    if dtype == GENOTYPES:
        cells[::9, 1], cells[labels == 1, 2] = np.nan, np.nan
    else:
        cells[:, 3] -= 5
    coded, plain = (problem_of(x, labels).columns for x in (cells, cells.astype(float)))
    assert coded.codes.nbytes == len(plain.values) > 4 * len(coded.values)
    every = np.arange(len(plain.starts) - 1)
    assert np.array_equal(gather(coded, every, 11, 100), gather(plain, every, 11, 100))


def test_a_study_of_bytes_equals_that_of_floats(tmp_path, monkeypatch):
    monkeypatch.setattr(baselines, "_BLOCK_CELLS", 5000)
    counts, labels = genotypes(columns=320)
    job = {"budget.epochs": 1, "budget.effort": 0.1, "evaluate.folds": 2, "islands.count": 5, "threads": 1}
    for name in ("int8", "float64"):
        np.savez(tmp_path / "table.npz", X=counts.astype(name), y=labels)
        run(tmp_path / "table.npz", settings=job, out=tmp_path / f"{name}.h5", quiet=True)
    assert differences(tmp_path / "int8.h5", tmp_path / "float64.h5") == []
