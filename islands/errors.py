"""The error that users can fix, and the warning of what was decided for them."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad data or a bad job. The message names the cause and says what to do; the command exits with status 2."""


class DataWarning(UserWarning):
    """A note on how a table was read, such as a column or a row that was left out."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of `known`, or else lists the first few."""
    names = list(known)
    if "," in word and {part.strip() for part in word.split(",")} <= set(names):
        return f"A list goes in brackets: [{word}]."
    by_folded = {name.casefold(): name for name in names}
    if near := get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[near[0]]!r}?"
    return f"Choose from: {', '.join(names[:12])}{', ...' if len(names) > 12 else ''}."
