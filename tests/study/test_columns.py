"""Encoding in blocks of features."""

import numpy as np
import pytest
from builders import table_of
from scipy import sparse

from islands.job.schema import make_job
from islands.parallel.plans import run_here
from islands.prepare.problem import gather
from islands.prepare.relevance import f_test
from islands.study import columns
from islands.study.plan import new_study


@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
@pytest.mark.parametrize("cells", [1, 130])
def test_blocks_give_what_the_whole_gives(form, cells, monkeypatch):
    random, rows = np.random.default_rng(0), np.random.default_rng(1).permutation(60)[:45]
    values = random.standard_normal((60, 11)) * (random.random((60, 11)) < 0.6)
    values[:, [3, 10]], values[:, 5] = random.integers(3, size=(60, 2)), 0
    values[::7, 2:4] = np.nan
    table = table_of(form(values), np.arange(60) % 4 // 3, {3: list("abc"), 10: list("xyz")})
    study = new_study(table, make_job({}))
    target = study.target.for_training(rows)
    whole = run_here(columns.encode(study, rows, target))
    monkeypatch.setattr(columns, "_BLOCK_CELLS", cells)
    assert len(next(columns.encode(study, rows, target))) >= 3
    encoding, found, plain, weighted = blocks = run_here(columns.encode(study, rows, target))
    np.testing.assert_equal(blocks, whole)
    assert np.array_equal(np.diff(found.of_feature), np.bincount(encoding.feature))
    x = gather(found, np.arange(len(encoding.feature)), 0, len(rows)).T
    np.testing.assert_allclose(x, encoding(values[rows]), atol=1e-5)
    np.testing.assert_equal(plain, f_test(found, target, target.row_weights))
    np.testing.assert_equal(weighted, np.nan_to_num(f_test(found, target, target.weights)))
    assert np.flatnonzero(np.isnan(plain)).tolist() == [5]
