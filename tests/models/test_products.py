import numpy as np
import pytest
from builders import training_of

from islands.models import elm
from islands.models.products import telling_pairs
from islands.targets.classification import Classification


def drawn(seed, rows=400):
    x = (random := np.random.default_rng(seed)).normal(size=(rows, 10)).astype(np.float32)
    return x, random.logistic(size=rows)


@pytest.mark.parametrize("seed", range(3))
def test_the_pairs_that_interact_are_found(seed):
    x, noise = drawn(seed)
    labels = 2 * x[:, 0] * x[:, 3] - 2 * x[:, 5] * x[:, 9] + x[:, 1] + noise > 0
    assert sorted(telling_pairs(x, Classification.of(1 * labels, 2)).tolist()) == [[0, 3], [5, 9]]


def test_effects_that_only_add_up_seldom_give_a_pair():
    found = [
        telling_pairs(x, Classification.of(1 * (x[:, :4].sum(axis=1) > noise), 2)) for x, noise in map(drawn, range(60))
    ]
    assert sum(len(pairs) > 0 for pairs in found) <= 6


def test_the_elm_learns_a_product_from_few_rows():
    x, _ = drawn(0, 2200)
    labels = 1 * (x[:, 0] * x[:, 3] > 0)
    arrays = elm.untuned(training_of(x[:200], labels[:200]))
    assert np.mean(elm.outputs(arrays, x[200:]).argmax(axis=1) == labels[200:]) > 0.9
