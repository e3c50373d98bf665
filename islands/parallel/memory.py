"""Memory that a node's ranks share: regions of one nameless file, which the system frees with its last user.

A region has the same offset on every node, so an array in it is sent to another rank as its location alone.
"""

import mmap
import os
import sys
import weakref
from typing import Any, NamedTuple

import numpy as np

from islands.errors import OutOfMemory, size_text

_RANGE = 1 << 38  # of offsets, for each archipelago; the file takes memory only where it is written


class Region(mmap.mmap):
    offset: int
    address: int
    is_on_other_nodes = False


class Location(NamedTuple):
    offset: int  # of its region
    length: int  # of its region
    start: int
    stop: int


def as_bytes(buffer: Any) -> np.ndarray:
    return np.frombuffer(buffer, np.uint8)


class NodeMemory:
    def __init__(self, descriptor: int) -> None:
        self._descriptor, self.archipelago = descriptor, 0
        self._regions: weakref.WeakValueDictionary[tuple[int, int], Region] = weakref.WeakValueDictionary()

    def region(self, offset: int, length: int) -> Region:
        if (region := self._regions.get((offset, length))) is None:
            region = self._regions[offset, length] = Region(self._descriptor, length, offset=offset)
            region.offset, region.address = offset, as_bytes(region).ctypes.data
            region.is_on_other_nodes = True  # unless this rank is making it
        return region

    def make(self, offset: int, length: int) -> Region:
        """A region to write to."""
        try:
            os.pwrite(self._descriptor, b"\0", offset + length - 1)  # lengthens the file, and never shortens it
            if sys.platform == "linux":  # or a full /dev/shm would show only as a bus error, on the first write
                os.posix_fallocate(self._descriptor, offset, length)
        except OSError as error:
            held = sum(size for _, size in self._regions)
            raise OutOfMemory(
                f"Out of memory: a node's ranks need at least {size_text(held + length)} in /dev/shm "
                f"({error.strerror}). In Docker, raise --shm-size; or else run without a launcher, on threads."
            ) from None
        return self.region(offset, length)

    def allocate(self, size: int) -> Region:
        """The first gap that is large enough. A region is free again once this rank holds no array in it."""
        page, offset = mmap.ALLOCATIONGRANULARITY, self.archipelago * _RANGE
        length = (size // page + 1) * page
        for taken, taken_length in sorted(self._regions.keys()):
            if taken < offset + length and offset < taken + taken_length:
                offset = taken + taken_length
        region = self.make(offset, length)
        region.is_on_other_nodes = False
        return region

    def locate(self, buffer: Any) -> Location | None:
        """Where a contiguous buffer lies, if it is in this memory."""
        cells = as_bytes(buffer)
        for region in self._regions.values():
            if 0 <= (start := cells.ctypes.data - region.address) < len(region):
                return Location(region.offset, len(region), start, start + len(cells))
        return None

    def view(self, location: Location) -> np.ndarray:
        return as_bytes(self.region(location.offset, location.length))[location.start : location.stop]

    def close(self) -> None:
        os.close(self._descriptor)
