"""A POSIX lock on a file of its own. Unlike flock, it holds between the nodes that share a GPFS file system."""

import errno
import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)  # as on Lustre without `flock`, or NFS without its daemon
# A POSIX lock never keeps out its own process, which would even lose it by opening and closing the file again.
_turns: dict[Path, threading.Lock] = {}


class Taken(Exception):
    """Another run holds the lock."""


def _try(path: Path, flags: int) -> ExitStack:
    with ExitStack() as held:
        turn = _turns.setdefault(path, threading.Lock())
        if not turn.acquire(blocking=False):
            raise Taken
        held.callback(turn.release)
        try:
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW | flags)
        except FileExistsError:
            raise Taken from None
        held.callback(os.close, descriptor)
        with suppress(OSError):  # so that a colleague can resume a killed run; only the owner may do this
            os.fchmod(descriptor, 0o666)
        try:
            os.lockf(descriptor, os.F_TLOCK, 0)
            if not os.path.samestat(os.fstat(descriptor), path.stat()):  # its last holder has removed the file
                raise Taken
        except OSError as error:
            if error.errno in (errno.EACCES, errno.EAGAIN, errno.ENOENT, errno.ESTALE):
                raise Taken from None
            if error.errno not in _NO_LOCKS:
                raise
        return held.pop_all()


@contextmanager
def holding(path: Path, seconds: float, must_be_new: bool) -> Iterator[None]:
    """The system drops the lock when its holder dies. Where it has no locks, only `must_be_new` keeps others out."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            held = _try(path, os.O_EXCL if must_be_new else 0)
            break
        except Taken:
            if time.monotonic() >= deadline:
                raise
            time.sleep(0.05)
    with held:
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()
