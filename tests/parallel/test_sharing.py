"""Node memory and the catalogue of shared objects, as two ranks of one node see them."""

import os
import weakref
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from islands.parallel.memory import NodeMemory, as_bytes
from islands.parallel.plans import Shared
from islands.parallel.sharing import Catalogue


@dataclass(frozen=True)
class Parcel(Shared):
    large: np.ndarray
    small: np.ndarray


@pytest.fixture(scope="module")
def descriptor(tmp_path_factory):
    with open(tmp_path_factory.mktemp("memory") / "file", "w+b") as file:
        yield file.fileno()


@given(st.lists(st.tuples(st.integers(0, 30_000), st.booleans()), max_size=20))
def test_regions_in_use_never_overlap_and_freed_ones_are_used_again(descriptor, requests):
    memory, held = NodeMemory(descriptor), []
    for mark, (size, is_kept) in enumerate(requests):
        cells = as_bytes(memory.allocate(size))[:size]
        cells[:] = mark
        held += [(mark, cells)] * is_kept
    assert all((cells == mark).all() for mark, cells in held)
    held = cells = None
    assert memory.allocate(1).offset == 0


def test_an_object_is_sent_once_is_one_copy_and_is_forgotten(descriptor):
    sender, receiver = (Catalogue(rank, NodeMemory(descriptor)) for rank in (0, 1))
    third, parcel = Catalogue(2, NodeMemory(descriptor)), Parcel(np.arange(40_000.0).reshape(200, -1).T, np.ones(3))
    calls, changes = sender.pack([(parcel, 7)], 1, lambda regions: None)
    assert len(changes[calls[0][0]].pickled) < 1000 < os.fstat(descriptor).st_size
    [(copy, seven)] = receiver.unpack(calls, changes)
    assert seven == 7 and (copy.large == parcel.large).all() and copy.large.flags.f_contiguous
    assert sender.pack([(parcel,)], 1, None)[1] == {}

    [(passed_on,)] = third.unpack(*receiver.pack([(copy,)], 2, None))
    copy.large[0, 0] = copy.small[0] = -1
    assert (passed_on.large[0, 0], passed_on.small[0]) == (-1, 1)

    gone = weakref.ref(copy)
    del parcel, copy
    receiver.close()
    assert gone() is None
    assert sender.pack([], 1, None) == ([], {calls[0][0]: None})


def test_an_array_with_gaps_is_shared_too(descriptor):
    sender, receiver = (Catalogue(rank, NodeMemory(descriptor)) for rank in (0, 1))
    parcel = Parcel(np.arange(40_000.0).reshape(200, -1)[1:, :-1], np.ones(3))
    calls, changes = sender.pack([(parcel,)], 1, lambda regions: None)
    assert len(changes[calls[0][0]].pickled) < 1000
    assert np.array_equal(receiver.unpack(calls, changes)[0][0].large, parcel.large)
