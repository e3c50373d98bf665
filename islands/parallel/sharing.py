"""Sending each `Shared` object to a rank once, with its large arrays in the node's memory."""

import io
import itertools
import pickle
import weakref
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from islands.parallel.memory import Location, NodeMemory, Region, as_bytes
from islands.parallel.plans import Shared

_LARGE = 1 << 16  # bytes; a smaller array is simply copied to each rank


class Key(NamedTuple):
    """Stands for a shared object among a task's arguments."""

    rank: int
    number: int


class Description(NamedTuple):
    """All that a rank needs to rebuild a shared object."""

    pickled: bytes
    locations: list[Location]


class _Entry(NamedTuple):
    key: Key
    description: Description
    regions: list[Region]  # held, so that they are not given out again
    holders: set[int]  # the ranks that have been sent it


Changes = dict[Key, Description | None]  # objects to learn or, with None, to forget


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """An array with gaps, such as a table less its header, would go into the pickle, and so whole to each rank."""
        if type(value) is np.ndarray and not value.flags.forc:
            return value.copy("K").__reduce_ex__(5)
        return NotImplemented


class Catalogue:
    """The shared objects that this rank has sent or been sent."""

    def __init__(self, rank: int, memory: NodeMemory) -> None:
        self._rank, self._memory, self._numbers = rank, memory, itertools.count()
        self._entries: dict[int, _Entry] = {}  # by the object's id
        self._received: dict[Key, Any] = {}
        self._forgotten: dict[int, list[Key]] = defaultdict(list)

    def describe(self, shared: Shared, broadcast: Callable[[list[Region]], None]) -> tuple[Key, Description]:
        """Move its large arrays into node memory. `broadcast` copies new regions to the other nodes."""
        large: list[memoryview] = []

        def is_small(buffer: pickle.PickleBuffer) -> bool:
            if buffer.raw().nbytes >= _LARGE:
                large.append(buffer.raw())
            return buffer.raw().nbytes < _LARGE

        _Pickler(pickled := io.BytesIO(), 5, buffer_callback=is_small).dump(shared)
        loose = [place for place, buffer in enumerate(large) if not self._memory.locate(buffer)]
        starts = [0, *itertools.accumulate(large[place].nbytes // 64 * 64 + 64 for place in loose)]
        fresh = as_bytes(self._memory.allocate(starts[-1]) if loose else b"")
        for place, start in zip(loose, starts, strict=False):
            copy = fresh[start : start + large[place].nbytes]
            copy[:], large[place] = as_bytes(large[place]), copy.data
        description = Description(pickled.getvalue(), list(filter(None, map(self._memory.locate, large))))
        key = Key(self._rank, next(self._numbers))
        broadcast([region for region in self._enter(shared, key, description) if not region.is_on_other_nodes])
        return key, description

    def _enter(self, shared: Shared, key: Key, description: Description) -> list[Region]:
        regions = [self._memory.region(*place) for place in {location[:2] for location in description.locations}]
        self._entries[id(shared)] = _Entry(key, description, regions, set())
        weakref.finalize(shared, self._forget, id(shared))
        return regions

    def _forget(self, identity: int) -> None:
        entry = self._entries.pop(identity)
        for rank in entry.holders:
            self._forgotten[rank].append(entry.key)

    def pack(
        self, calls: list[tuple[Any, ...]], rank: int, broadcast: Callable[[list[Region]], None]
    ) -> tuple[list[tuple[Any, ...]], Changes]:
        """Each call's arguments with keys in place of shared objects, and what the rank must learn first."""
        changes: Changes = dict.fromkeys(self._forgotten.pop(rank, []))

        def key_of(shared: Shared) -> Key:
            if id(shared) not in self._entries:
                self.describe(shared, broadcast)
            key, description, _, holders = self._entries[id(shared)]
            if rank not in holders:
                holders.add(rank)
                changes[key] = description
            return key

        return [tuple(key_of(one) if isinstance(one, Shared) else one for one in call) for call in calls], changes

    def close(self) -> None:
        """Let go of the objects received, and so of the node's memory."""
        self._received.clear()

    def unpack(self, calls: list[tuple[Any, ...]], changes: Changes) -> list[tuple[Any, ...]]:
        for key, description in changes.items():
            if description is None:
                del self._received[key]
            else:
                buffers = [self._memory.view(location) for location in description.locations]
                self._received[key] = pickle.loads(description.pickled, buffers=buffers)
                self._enter(self._received[key], key, description)  # so that it can be passed on
        return [tuple(self._received[one] if isinstance(one, Key) else one for one in call) for call in calls]
