"""The genetic search, on an objective whose answer is known."""

import numpy as np
import pytest
from builders import (
    epoch_of,
)
from hypothesis import given
from hypothesis import strategies as st
from spaces import assert_allowed, random_space, seeds

from islands.methods.perceptron.settings import PerceptronSettings
from islands.search.genetic import evolve
from islands.search.settings import GeneticSettings
from islands.search.space import open_space
from islands.search.subsets import unpack

STYLES = [GeneticSettings(), PerceptronSettings()]
WORK = 1e6  # of one subset
GOOD = (3, 17, 18, 30, 39)


class Sum:
    """Each of GOOD lowers the loss, the earlier ones more, and any other feature raises it a little."""

    def __init__(self):
        self.evaluations, self.work, self.scored = 0.0, 0.0, []
        self.worth = np.append(np.full(40, -0.005), 0)
        self.worth[list(GOOD)] = 0.2, 0.1, 0.08, 0.06, 0.04

    def loss(self, subsets):
        return 0.6 - self.worth[subsets].sum(axis=1)

    def __call__(self, subsets):
        self.work += WORK * len(subsets)
        self.scored.append(subsets.copy())
        return self.loss(subsets)


def search(space, settings, subsets, state=None, arrivals=(), pressure=0.001):
    objective = Sum()
    epoch = epoch_of(space, subsets * WORK, pressure, state=state, arrivals=arrivals, seed="test")
    return evolve(objective, space, epoch, settings), objective


@pytest.mark.parametrize("settings", STYLES)
def test_it_finds_the_best_subset_within_its_work(settings):
    result, objective = search(open_space(40, 1, 12), settings, 3000)
    assert unpack(result.elites[0]) == GOOD
    assert objective.work <= 3001 * WORK
    np.testing.assert_array_equal(result.losses, objective.loss(result.candidates))


def test_only_survival_by_fronts_keeps_the_best_of_every_size():
    best = {GOOD[:size] for size in range(1, 6)}
    for survival in ("front", "fitness"):
        result, _ = search(open_space(40, 1, 12), PerceptronSettings(survival=survival), 20_000, pressure=0.5)
        assert (best <= set(map(unpack, result.elites))) == (survival == "front")


@given(seeds, st.sampled_from(STYLES))
def test_only_allowed_subsets_are_ever_scored_and_a_small_space_ends(seed, settings):
    space = random_space(seed)
    result, objective = search(space, settings, 100)
    assert_allowed(space, np.concatenate([*objective.scored, result.elites, result.candidates]))


@pytest.mark.parametrize("settings", STYLES)
def test_a_good_arrival_is_admitted_and_a_bad_one_is_not(settings):
    space = open_space(40, 1, 12)
    state = search(space, settings, 200)[0].state
    result, _ = search(space, settings, 1, state, [range(4, 16), GOOD])
    assert result.admitted.tolist() == [False, True]
    assert unpack(result.elites[0]) == GOOD


def test_a_converged_population_restarts_and_keeps_its_best():
    result, _ = search(open_space(40, 1, 12), GeneticSettings(convergence=0.1), 200, arrivals=[GOOD])
    assert result.restarts > 0
    assert unpack(result.elites[0]) == GOOD
