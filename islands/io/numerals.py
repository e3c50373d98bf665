"""Numbers as people write them: 2.5, 2,5, 1,234.5, 1 234,5, (2.5) or 2.5-."""

import re
import unicodedata
from enum import IntEnum
from math import nan

import numpy as np

from islands.io.spelling import MISSING


class Kind(IntEnum):
    BLANK = 0
    GAP = 1  # says that a number is missing
    WORD = 2
    NUMBER = 3
    DECIMAL_COMMA = 4
    EITHER_COMMA = 5  # 1,234: held as 1.234 until its neighbours tell which it is


# Among numbers these are missing values too; among words, "None" and "-" are categories.
GAPS = {word.casefold() for word in MISSING} | {"none", "missing", "unknown", "nd", "n.d.", "n.a.", ".", "-", "--"}
GAPS |= {"\N{EN DASH}", "\N{EM DASH}"}
EITHER = r"[+-]?[1-9]\d{0,2}%s\d{3}"
EITHER_POINT = re.compile(EITHER % r"\.")
EITHER_COMMA = re.compile(EITHER % ",")
POINT_STYLE = re.compile(r"[+-]?[1-9]\d{0,2}(?:[, ']\d{3})+(?:\.\d*)?")
COMMA_STYLE = re.compile(r"[+-]?(?:\d*|[1-9]\d{0,2}(?:[. ']\d{3})+)(?:,\d+(?:[eE][+-]?\d+)?)?(?<=\d)")
CURRENCY = r"[A-Z]{0,2}\$|[€£¥₹₩₽]|USD|EUR|GBP|CHF|JPY|CNY|INR"
WITH_UNIT = re.compile(rf"(-?)({CURRENCY})?\s*([+-]?\d(?:[\d.,\s]*\d)?)\s*((?:[%°$€£¥₹₩₽]|[^\W\d_]|/)*[23]?)")


def read_words(words: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The value (NaN if it has none) and the Kind of each stripped word."""
    values = np.array(_plain(words))
    kinds = np.full(len(words), Kind.NUMBER, np.uint8)
    for index in np.flatnonzero(np.isnan(values)).tolist():
        values[index], kinds[index] = _unusual(words[index])
    return values, kinds


def _plain(words: list[str]) -> list[float]:
    """NaN for each word that Python cannot read. The loop runs in C from one such word to the next."""
    if "_" in "".join(words):  # Python would read the sample name 1_2 as 12
        words = ["" if "_" in word else word for word in words]
    values: list[float] = []
    unread = map(float, words)
    while len(values) < len(words):
        try:
            values.extend(unread)
        except ValueError:
            values.append(nan)
    return values


def _sign_first(word: str) -> str:
    """Ledgers write -5 as (5) or 5-."""
    word = word.replace("\N{MINUS SIGN}", "-")
    if word[0] == "(" and word[-1] == ")":
        return "-" + word[1:-1]
    return "-" + word[:-1] if word[-1] == "-" else word


def _unusual(word: str) -> tuple[float, Kind]:
    if not word:
        return nan, Kind.BLANK
    if word.casefold() in GAPS:
        return nan, Kind.GAP
    word = _sign_first(unicodedata.normalize("NFKC", word))
    if EITHER_COMMA.fullmatch(word):
        return float(word.replace(",", ".")), Kind.EITHER_COMMA
    if POINT_STYLE.fullmatch(word):
        return float(re.sub("[, ']", "", word)), Kind.NUMBER
    if (value := _plain([word])[0]) == value:
        return value, Kind.NUMBER
    if COMMA_STYLE.fullmatch(word):
        return float(re.sub("[. ']", "", word).replace(",", ".")), Kind.DECIMAL_COMMA
    return nan, Kind.WORD


def without_unit(cells: np.ndarray) -> tuple[list[str], str] | None:
    """The cells less the one unit that all of them carry, such as mg, % or $, and that unit; None if there is none."""
    bare, units = [], set()
    for cell in cells:
        if cell.casefold() in GAPS:
            bare.append("")
            continue
        if not (parts := WITH_UNIT.fullmatch(_sign_first(cell))):
            return None
        bare.append(parts[1] + parts[3])
        units.add((parts[2] or "") + parts[4])
    return (bare, units.pop()) if len(units) == 1 and units != {""} else None
