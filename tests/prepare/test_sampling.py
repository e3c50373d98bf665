"""Samples of a problem's rows, against what they promise."""

import numpy as np
import pytest

from islands.prepare.sampling import FIRST_SAMPLE, mixed_rows, shuffled
from islands.targets.classification import Classification


def in_every_run(is_counted, length):
    return np.convolve(is_counted, np.ones(length), "valid")


def test_any_run_has_the_classes_shares():
    labels = (np.arange(1000) < 100).astype(int)
    assert mixed_rows(np.bincount(labels)) == 1000
    assert set(in_every_run(labels[shuffled(labels, None, 0)], 50)) <= {4, 5, 6}


def test_any_run_has_each_of_a_few_huge_groups():
    groups = np.arange(40_000) // 5000
    order = shuffled(groups % 2, groups, 0)
    for group in range(8):
        assert np.abs(in_every_run(groups[order] == group, FIRST_SAMPLE) - 75).max() <= 2


@pytest.mark.parametrize(("rare", "least"), [(5, 5), (100, 50), (2000, 50)])
@pytest.mark.parametrize("is_balanced", [False, True])
def test_a_sample_has_enough_of_a_rare_class_and_is_weighted_like_all_rows(rare, least, is_balanced):
    labels = (np.arange(100_000) < rare).astype(int)
    target = Classification.of(labels[shuffled(labels, None, 0)], 2, 1, is_balanced)
    assert in_every_run(target.labels[: mixed_rows(target.counts)], FIRST_SAMPLE).min() >= least
    for rows in (FIRST_SAMPLE, 20_000):
        sample = target.sample(slice(rows))
        assert sample.weights.mean() == pytest.approx(1)
        assert np.mean(sample.weights * sample.labels) == pytest.approx(0.5 if is_balanced else rare / 100_000)
