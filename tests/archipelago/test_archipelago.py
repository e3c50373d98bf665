from collections import Counter
from itertools import combinations

import pytest
from builders import (
    on_threads,
    search_of,
    searching,
)
from tables import chosen, planted

from islands.archipelago.island import referee_of
from islands.archipelago.migration import senders
from islands.archipelago.roster import roster
from islands.job.schema import make_job
from islands.search.subsets import pack
from islands.search.work import sample_size


def searched(frame, settings, threads=1):
    search = search_of(frame, {"islands.kinds": "elm", "islands.count": 4}, settings)
    return search, on_threads(searching(search), threads)


def test_topologies():
    assert senders("ring", 4, 0) == [[3], [0], [1], [2]]
    assert senders("star", 4, 0) == [[1, 2, 3], [0], [0], [0]]
    assert senders("full", 3, 0) == [[1, 2], [0, 2], [0, 1]]
    assert senders("none", 2, 0) == [[], []]
    assert senders("ring", 1, 0) == [[]]
    drawn = {(source, island) for seed in range(40) for island, [source] in enumerate(senders("random", 4, seed))}
    assert drawn == {(source, island) for source in range(4) for island in range(4) if source != island}


def test_islands_differ():
    islands = roster(make_job({"islands.kinds": "elm", "islands.hidden": [0.02, 0.1]}), 0, 5000)
    assert len({island.seed for island in islands}) == 16
    assert Counter(island.activation for island in islands) == {"sine": 4, "cosine": 4, "sigmoid": 4, "tanh": 4}
    assert len({island.hidden for island in islands}) > 12
    assert all(100 <= island.hidden <= 500 for island in islands)


@pytest.mark.parametrize(("topology", "routes"), [("ring", 4), ("star", 6), ("full", 12), ("random", 4), ("none", 0)])
def test_elites_travel(topology, routes):
    _, state = searched(planted(), {"migration.topology": topology, "budget.epochs": 3})
    assert len(state.migrations) == 2 * routes
    assert all(0 <= move.admitted <= move.sent == 3 for move in state.migrations)
    assert any(move.admitted for move in state.migrations) == bool(routes)


def test_threads_and_later_epochs_change_nothing_but_the_seed_does():
    def trace(settings, threads=1):
        return [step[:-1] for step in searched(planted(), {"budget.epochs": 2} | settings, threads)[1].history]

    assert trace({}) == trace({}, threads=3) == trace({"budget.epochs": 4})[:8] != trace({"seed": 1})


def test_a_converged_island_restarts():
    restarts = [
        sum(step.restarts for step in searched(planted(), {"elm.convergence": ratio, "budget.epochs": 3})[1].history)
        for ratio in (0.8, 1)
    ]
    assert restarts[0] > restarts[1] == 0


def test_a_search_stops_when_it_no_longer_gains():
    _, state = searched(
        planted(), {"budget.epochs": 200, "budget.patience": 2, "select.size": 3, "select.enumerate": False}
    )
    assert (state.stalled, state.front[0].subset) == (2, (0, 1, 2))
    assert state.epoch < 10


def test_a_small_space_gives_the_exact_front():
    search, state = searched(planted(features=6, shift=0.7), {})
    best = []
    for size in range(1, 7):
        subsets = list(combinations(range(6), size))
        losses = referee_of(search)(pack(subsets, search.space))
        if not best or losses.min() < best[-1][1]:
            best.append((subsets[losses.argmin()], losses.min()))
    assert state.exact
    assert [(point.subset, point.loss) for point in state.front] == best
    assert sum(step.evaluations for step in state.history) == 63


def test_a_tall_table_is_searched_on_growing_samples():
    sizes = [sample_size(10**6, epoch) for epoch in range(20)]
    assert sizes == sorted(set(sizes))
    assert sizes[-1] < 10**4
    _, state = searched(planted(rows=30_000, shift=0.8), {"select.size": 3, "budget.epochs": 2})
    assert state.front[0].subset == (0, 1, 2)


def test_a_first_epoch_nominates_its_best_subset():
    frame = planted(features=200, informative=1, shift=2)
    assert chosen(frame, 1, budget__epochs=1, islands__count=1, select__enumerate=False) == ["f0"]
