"""Where a run's result goes, and the lock that keeps other runs from writing there."""

import itertools
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from islands.errors import InputError
from islands.results import file, lock

_LINGERING = 2  # seconds for which ranks may outlive their killed launcher


def check_free(path: Path, overwrite: bool, inputs: list[str | Path | None], choices: str = "--overwrite") -> None:
    if not os.path.exists(path):  # Path.exists raises for a closed folder, which writing will name
        return
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give --out a file's name.")
    if any(source and os.path.exists(source) and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is an input of this command. Choose another --out.")
    if not overwrite:
        raise InputError(f"{path} exists already. Choose another --out, or add {choices}.")


@contextmanager
def _locked(path: Path, is_fresh: bool) -> Iterator[None]:
    real = path.resolve()
    lock_path = real.with_name(f".{real.name}.lock")
    with ExitStack() as held:
        try:
            real.parent.mkdir(parents=True, exist_ok=True)
            was_killed = lock_path.exists()
            held.enter_context(lock.holding(lock_path, 0 if is_fresh else _LINGERING, is_fresh))
        except OSError as error:
            raise InputError(f"Cannot write in {path.parent}: {error.strerror}. Choose another --out.") from None
        if was_killed:
            file.remove_partials(real)
        yield


@contextmanager
def claim(path: Path, may_exist: bool) -> Iterator[Path]:
    with ExitStack() as held:
        try:
            held.enter_context(_locked(path, is_fresh=False))
        except lock.Taken:
            raise InputError(f"Another run is writing {path}. Wait for it, or choose another --out.") from None
        check_free(path, may_exist, [])  # another run may have ended meanwhile
        yield path


@contextmanager
def claim_fresh(stem: str) -> Iterator[Path]:
    """A name that no other run has, even on a file system whose locks do not work."""
    for number in itertools.count(1):
        path = Path("results", f"{stem}-{number}.h5")
        with ExitStack() as held:
            if os.path.exists(path):
                continue
            try:
                held.enter_context(_locked(path, is_fresh=True))
            except lock.Taken:
                continue
            if not path.exists():  # another run may have ended meanwhile
                yield path
                return
