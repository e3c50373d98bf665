from dataclasses import replace

import numpy as np
import pytest
from builders import table_of
from clinic import QUICK, patients

from islands import InputError, run
from islands.study import permutation

GROUPS = np.random.default_rng(0).permutation(np.repeat(np.arange(12), np.arange(12) % 3 + 2))


def donors(labels, **fields):
    return [permutation.donors(replace(table_of(np.zeros((36, 1)), labels), **fields), seed) for seed in range(20)]


def test_groups_swap_their_outcomes_whole():
    for rows in donors(np.arange(36) % 2, groups=GROUPS):
        pairs = set(zip(GROUPS, GROUPS[rows], strict=True))
        assert len(pairs) == len({donor for _, donor in pairs}) == 12 and any(own != donor for own, donor in pairs)


def test_groups_of_one_size_lose_no_outcome():
    for rows in donors(np.arange(36) % 2, groups=np.arange(36) % 9):
        assert sorted(rows) == list(range(36))


def test_neighbours_in_time_stay_neighbours():
    order = np.random.default_rng(0).permutation(36)
    for rows in donors(np.arange(36) % 2, order=order):
        (shift,) = set((order[rows] - order) % 36)
        assert shift


def test_more_permutations_go_on_from_those_that_are_done(tmp_path, monkeypatch):
    def study(count, name):
        settings = QUICK | {"evaluate.folds": 2, "evaluate.permutations": count, "select.max_size": 2}
        return run(patients(60), settings=settings, out=tmp_path / name, resume=True, quiet=True)

    whole, few, begun, original = study(4, "whole.h5"), study(3, "parts.h5"), [], permutation.held_out_guess
    assert (whole.p_value, few.p_value) == (1 / 5, 1 / 4)
    monkeypatch.setattr(permutation, "held_out_guess", lambda *given: begun.append(1) or original(*given))
    np.testing.assert_equal(study(4, "parts.h5").permutations, whole.permutations)
    assert len(begun) == 2


def test_ties_count_against_the_study():
    assert permutation.p_value(0.0, np.array([0.0, -1, 2])) == 3 / 4


def test_there_must_be_an_estimate_to_test(tmp_path):
    with pytest.raises(InputError, match="folds cannot be 0"):
        run(patients(), settings={"evaluate": {"folds": 0, "permutations": 9}}, out=tmp_path / "result.h5", quiet=True)
