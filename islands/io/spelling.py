"""Text cells: which are missing, and which spellings mean the same thing."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd

SPREADSHEET_ERRORS = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
MISSING = frozenset({"", "?", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "null", "<null>", *SPREADSHEET_ERRORS})
INITIALS = set("ynmft")  # of yes, no, male, female, true and false
_WHOLE = re.compile(r"\+?(-?\d+)(?:[.,]0+)?")


def spell(cell: object) -> str:
    """A cell of any type as the user would type it; empty where it is missing."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    if isinstance(cell, float | np.floating):
        return "" if np.isnan(cell) else str(cell).removesuffix(".0")
    return str(cell)


def spell_all(cells: Iterable[object]) -> np.ndarray:
    return np.array([spell(cell).strip() for cell in cells], dtype=object)


def folded(word: str) -> str:
    """What is left of a word without its letter case, Unicode form, spacing and final period."""
    if word.isascii() and word.isidentifier():  # as most of a wide table's names are
        return word.lower()
    plain = " ".join(unicodedata.normalize("NFKC", word).casefold().split()).removesuffix(".")
    whole = _WHOLE.fullmatch(plain)
    return whole[1] if whole else plain


def match(words: Iterable[str], known: Sequence[str]) -> list[int]:
    """Each word's position in `known`: spelt the same, or else the only one that folds the same; -1 for neither."""
    exact = dict(zip(known, range(len(known)), strict=True))
    words = list(words)
    loose: dict[str, int] = {}
    if not exact.keys() >= set(words):
        for word, position in exact.items():
            key = folded(word)
            loose[key] = -1 if key in loose else position
    return [exact[word] if word in exact else loose.get(folded(word), -1) for word in words]


def categorise(cells: np.ndarray, missing: Collection[str] = MISSING) -> tuple[np.ndarray, list[str], dict[str, str]]:
    """Each cell's index into the sorted levels (-1 if missing), the levels, and the spellings that were merged."""
    codes, words = pd.factorize(cells)
    counts = np.bincount(codes, minlength=len(words))
    keys = {words[i]: folded(words[i]) for i in np.argsort(-counts, kind="stable") if words[i] not in missing}
    initials = set(keys.values()) <= INITIALS
    commonest: dict[str, str] = {}
    level_of = {
        word: commonest.setdefault(word if _case_matters(word) and not initials else key, word)
        for word, key in keys.items()
    }
    levels = sorted(commonest.values())
    position = {level: index for index, level in enumerate(levels)}
    indices = np.array([position[level_of[word]] if word in level_of else -1 for word in words], dtype=np.intp)
    return indices[codes], levels, {word: level for word, level in level_of.items() if word != level}


def _case_matters(word: str) -> bool:
    """True of letters and genotypes, such as a, Aa and AaBB."""
    return bool(re.fullmatch(r"[a-z]|(?:([a-z])/?\1)+", word, re.IGNORECASE))


def merge_note(column: str, merged: dict[str, str]) -> list[str]:
    pairs = [f"{word!r} as {level!r}" for word, level in merged.items()]
    return [f"In {column!r}, read {listing(pairs, quoted=False)}."] if pairs else []


def listing(names: Iterable[str], most: int = 5, quoted: bool = True) -> str:
    shown = [repr(name) if quoted else name for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
