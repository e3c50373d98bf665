"""Gathering the requests of many calls into rounds."""

import threading
import time
from functools import partial

import pytest

from islands.parallel import batching, halting


def test_rounds_do_not_depend_on_timing():
    rounds, computing = [], []

    def serve(requests):
        rounds.append(requests)
        return [10 * request for request in requests]

    def call(place):
        answers = []
        for _ in range(place):
            computing.append(place)
            time.sleep(0.002 * (4 - place))
            assert len(computing) <= 2
            computing.remove(place)
            answers.append(batching.ask(serve, place))
        return answers

    assert batching.in_rounds([partial(call, place) for place in range(4)], 2) == [[], [10], [20] * 2, [30] * 3]
    assert rounds == [[1, 2, 3], [2, 3], [3]]


@pytest.mark.parametrize("error", [ZeroDivisionError, halting.Halt, KeyboardInterrupt])
@pytest.mark.parametrize("in_serve", [False, True])
def test_an_error_leaves_no_island_waiting(error, in_serve):
    def serve(requests):
        if in_serve and 2 in requests:
            raise error
        return requests

    def call(fails):
        for step in range(5):
            if batching.ask(serve, step) == 2 and fails:
                raise error

    before = threading.active_count()
    with pytest.raises(error):
        batching.in_rounds([partial(call, place == 1) for place in range(4)], 1)
    assert threading.active_count() == before
