"""The error that users can fix, and the warning of what was decided for them."""

import errno
import math
import re
import resource
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Bad data or a bad job. The message names the cause and says what to do; the command exits with status 2."""


class DataWarning(UserWarning):
    """A note on how a table was read, such as a column or a row that was left out."""


class OutOfMemory(InputError):
    """The system refused memory."""


def size_text(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{math.ceil(size / 1e6)} MB"


def _asked_for(error: BaseException) -> int:
    """The bytes that were refused, where NumPy or Arrow tells them; else 0."""
    if hasattr(error, "shape") and hasattr(error, "dtype"):
        return math.prod(error.shape) * error.dtype.itemsize
    return int(size[1]) if (size := re.search(r"alloc of size (\d+)", str(error))) else 0


@contextmanager
def explaining_memory() -> Iterator[None]:
    """Turn a refusal of memory, by any library, into one message with the size needed."""
    try:
        yield
    except (MemoryError, OSError) as error:
        if isinstance(error, OSError) and error.errno != errno.ENOMEM:
            raise
        held = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        asked = _asked_for(error)
        raise OutOfMemory(
            f"Out of memory: this needs at least {size_text(held + asked)}. The process had used {size_text(held)} "
            f"when it was refused {f'{size_text(asked)} ' if asked else ''}more. Allow more memory, or use fewer "
            "threads, rows or columns. A run keeps what it has saved, and --resume goes on from there."
        ) from None


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of `known`, or else lists the first few."""
    names = list(known)
    if "," in word and {part.strip() for part in word.split(",")} <= set(names):
        return f"A list goes in brackets: [{word}]."
    by_folded = {name.casefold(): name for name in names}
    if near := get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[near[0]]!r}?"
    return f"Choose from: {', '.join(names[:12])}{', ...' if len(names) > 12 else ''}."
