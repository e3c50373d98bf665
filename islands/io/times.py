"""Dates as days since 1970, and times of day and durations as hours."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache, partial
from math import nan
from typing import NamedTuple

import numpy as np
import pandas as pd

from islands.io.numerals import GAPS
from islands.io.reading import DATES

_SAMPLE = 12  # cells that decide whether a column deserves a closer look
_EPOCH = datetime(1970, 1, 1)
_CENTURY_ENDS = 35  # a year 35 is 2035, and 36 is 1936
_NO_DATES = GAPS | {"nat", "0000-00-00", "0000-00-00 00:00:00"}
_MONTHS = "|january|february|march|april|may|june|july|august|september|october|november|december"
_CLOCK = r"(\d+):([0-5]\d)(?::([0-5]\d))?([.,]\d+)?(?: ?([ap])\.?m\.?)?"
_TIME = re.compile(_CLOCK, re.IGNORECASE)
_DATE_AND_TIME = re.compile(rf"(.*?\d),?(?: +|T| at ){_CLOCK} ?(?:Z|UTC|GMT)? ?(?:([+-]\d\d):?(\d\d)?)?", re.IGNORECASE)
_ISO = re.compile(r"\d{4}-\d\d-\d\d|\d{8}T|\d{4}-W\d\d")
_YEAR_FIRST = re.compile(r"([12]\d{3})(?:([-/.])(\d\d?)\2(\d\d?)|[-/](\d\d)|[- ]?Q([1-4]))")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})|(\d\d?)(/)(\d\d?)/(\d\d)|(\d\d)([-.])(\d\d)\10(\d\d)")
_MONTH_AND_YEAR = re.compile(r"(\d\d)[-/]((?:19|20)\d\d)")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b", re.IGNORECASE)
_HOURS_IN = {
    word: hours
    for words, hours in (
        ("y yr yrs year years", 8766),
        ("mo mos month months", 730.5),
        ("w wk wks week weeks", 168),
        ("d day days", 24),
        ("h hr hrs hour hours", 1),
        ("m min mins minute minutes", 1 / 60),
        ("s sec secs second seconds", 1 / 3600),
        ("ms", 1 / 3_600_000),
    )
    for word in words.split()
}
_AMOUNT = re.compile(r"(\d+(?:\.\d+)?) ?([A-Za-z]+)")
_DURATION = re.compile(rf"(-?)((?:{_AMOUNT.pattern},? ?)+)\+?(?P<clock>\d+:.*)?")
_ISO_DURATION = re.compile(r"(-?)P((?:[\d.]+[YMWD])*)(?:T((?:[\d.]+[HMS])+))?")

# Rarer spellings, each with the usual one that it stands for.
_RESPELLINGS = {
    r"^(\d{4})[_年] ?(\d\d?)[_月] ?(\d\d?)日?": r"\1-\2-\3",
    r"^(\d+)\. ?(\d+)\. ?(\d+)\.?(?= |$)": r"\1.\2.\3",  # 5. 3. 2020
    r"^(\d+[-/.]\d+[-/.]\d+)[ _T](\d\d?)[-.](\d\d)[-.](\d\d)$": r"\1 \2:\3:\4",
    r"^(\d+[-/.]\d+[-/.]\d+)[ _T](\d\d?)[-.](\d\d)$": r"\1 \2:\3",
    r"^(\d\d[A-Za-z]{3}\d+):": r"\1 ",  # SAS: 05MAR2020:08:30:00
    r"^(\w{3} \w{3} +\d+) (\d+:.*) (\d{4})$": r"\1 \3 \2",  # C: Thu Mar  5 08:30:00 2020
    r"(:\d\d(?: [AP]M)?) [A-Z]{2,3}T$": r"\1",  # a name such as CST stands for several zones
    r"^(Q[1-4])[-/ ](\d{4})$": r"\2\1",
    r"^(\d\d?)h([0-5]\d)$": r"\1:\2",
    r"^(\d\d?) ?([AP]M|[ap]m)$": r"\1:00 \2",
}


class Times(NamedTuple):
    values: np.ndarray  # NaN where a cell is blank or is not a time
    kind: str
    strays: list[str]  # the different words that are not times
    doubt: str | None = None  # a cell whose day and month may be either way round


def _clock(hours: str, minutes: str, seconds: str | None, fraction: str | None, half: str | None) -> float:
    hour = int(hours) % 12 + 12 * (half in "pP") if half else int(hours)
    rest = float(fraction.replace(",", ".")) if fraction else 0.0
    return hour + int(minutes) / 60 + ((int(seconds) + rest) / 3600 if seconds else rest / 60)


def _year(digits: str) -> int:
    return int(digits) + (0 if len(digits) > 2 else 2000 if int(digits) <= _CENTURY_ENDS else 1900)


def _with_month_name(word: str) -> date:
    """5 March 2020, Mar 5, 2020, 05MAR2020, 5-Mar-20, 2020-Mar-05 or March 2020."""
    word = _WEEKDAY.sub("", word).lower()
    [name], numbers = re.findall(r"[^\d\s,./-]+", word), re.findall(r"\d+", word)
    month = _MONTHS.count("|", 0, _MONTHS.index(f"|{name}") + 1) if len(name) > 2 else 0
    if numbers and len(numbers[0]) == 4:
        numbers = [*(numbers[1:] or ["1"]), numbers[0]]
    day, year = numbers
    if len(year) not in (2, 4):
        raise ValueError(word)
    return date(_year(year), month, int(day))


@lru_cache(1 << 14)
def _day(word: str, day_first: bool) -> float:
    try:
        if parts := _YEAR_FIRST.fullmatch(word):
            day = date(int(parts[1]), int(parts[3] or parts[5] or 3 * int(parts[6]) - 2), int(parts[4] or 1))
        elif parts := _YEAR_LAST.fullmatch(word):
            first, _, second, year = filter(None, parts.groups())
            day = date(_year(year), *map(int, (second, first) if day_first else (first, second)))
        elif parts := _MONTH_AND_YEAR.fullmatch(word):
            day = date(int(parts[2]), int(parts[1]), 1)
        else:
            day = _with_month_name(word)
    except ValueError, OverflowError:
        return nan
    return day.toordinal() - _EPOCH.toordinal()


def _days(word: str, day_first: bool) -> float:
    """A time without a zone counts as UTC."""
    if _ISO.match(word):
        with suppress(ValueError):
            moment = datetime.fromisoformat(word)
            return (moment - (_EPOCH.replace(tzinfo=UTC) if moment.tzinfo else _EPOCH)).total_seconds() / 86400
    if ":" not in word or not (parts := _DATE_AND_TIME.fullmatch(word)):
        return _day(word, day_first)
    zone = int(parts[7]) + int(parts[7][0] + (parts[8] or "0")) / 60 if parts[7] else 0
    return _day(parts[1], day_first) + (_clock(*parts.group(2, 3, 4, 5, 6)) - zone) / 24


def _hours(word: str, minutes_first: bool) -> float:
    if parts := _TIME.fullmatch(word):
        return _clock(*parts.groups()) / (60 if minutes_first and not parts[3] else 1)
    if parts := _ISO_DURATION.fullmatch(word):
        word = (parts[1] + parts[2].replace("M", "mo") + (parts[3] or "")).lower()
    if not (parts := _DURATION.fullmatch(word)):
        return nan
    # A capital alone, as in seat 12D, is not a unit.
    amounts = [(float(count), unit.lower() if unit[1:] else unit) for count, unit in _AMOUNT.findall(parts[2])]
    units = _HOURS_IN | {"m": _HOURS_IN["mo"]} if amounts[0][1].startswith("y") else _HOURS_IN
    total = sum(count * units.get(unit, nan) for count, unit in amounts)
    return (-total if parts[1] else total) + (_hours(parts["clock"], False) if parts["clock"] else 0)


def _read(words: list[str], reader: Callable[[str, bool], float], choice: bool) -> np.ndarray:
    return np.array([reader(word, choice) for word in words], float)


def _dates(words: list[str], kind: str) -> tuple[np.ndarray, str, str | None]:
    """Unless `kind` says which of day and month is first, the column has to show it."""
    read = partial(_read, reader=_days)
    values, two_ways = read(words, choice=kind != "month-first"), [w for w in words if _YEAR_LAST.match(w)]
    if kind != "date" or not two_ways:
        return values, kind, None
    by_day, by_month = read(two_ways, choice=True), read(two_ways, choice=False)
    lead = int(np.isnan(by_month).sum() - np.isnan(by_day).sum())
    if not lead and "." in two_ways[0][:3]:  # wherever dates are dotted, the day is first
        lead = 1
    elif not lead:  # the first of each month
        first, second = ({int(re.split("[-/.]", word)[at]) for word in two_ways} for at in (0, 1))
        lead = (first == {1}) - (second == {1})
    if lead < 0:
        return read(words, choice=False), "month-first", None
    differ = np.flatnonzero(by_day != by_month)
    return values, "day-first" if lead else "date", two_ways[differ[0]] if len(differ) and not lead else None


def _spans(words: list[str], kind: str | None) -> tuple[np.ndarray, str, None]:
    if kind is None:  # race times: 59:30 beside 1:02:03
        short = [int(word.split(":")[0]) for word in words if re.fullmatch(r"\d+:\d\d(\.\d+)?", word)]
        is_mixed = short and max(short) > 24 and any(word.count(":") == 2 for word in words)
        kind = "minutes-seconds" if is_mixed else "hours"
    return _read(words, _hours, kind == "minutes-seconds"), kind, None


def _has_digits(cells: np.ndarray) -> bool:
    """A quick way out for most text columns."""
    start = "".join(cells[:_SAMPLE])
    return bool(re.search(r"\d", start)) or all(cell.casefold() in _NO_DATES for cell in cells[:_SAMPLE])


def _sample(words: list[str]) -> list[str]:
    return words[:: len(words) // _SAMPLE + 1]


def _respelt(words: list[str]) -> list[str]:
    for pattern, usual in _RESPELLINGS.items():
        if any(re.search(pattern, word) for word in _sample(words)):
            words = list(map(partial(re.compile(pattern).sub, usual), words))
    return words


def read_times(cells: np.ndarray, kind: str | None = None, order: str = "date") -> Times | None:
    """The cells as a known `kind`, or else as the kind that most of them are, if there is one.

    `order` is one of DATES, for cells that turn out to be dates.
    """
    if kind is None and not _has_digits(cells):
        return None
    codes, different = pd.factorize(cells)
    filled = np.array([word.casefold() not in _NO_DATES for word in different], bool)
    words = _respelt(different[filled].tolist())
    if kind is None:
        sample = _sample(words)
        if np.isfinite(np.fmax(_read(sample, _days, True), _read(sample, _days, False))).sum() > len(sample) / 2:
            kind = order
        elif np.isfinite(_read(sample, _hours, False)).sum() <= len(sample) / 2:
            return None
    read, kind, doubt = _dates(words, kind) if kind in DATES else _spans(words, kind)
    values = np.full(len(different), nan)
    values[filled] = read
    return Times(values[codes], kind, different[filled][np.isnan(read)].tolist(), doubt)
