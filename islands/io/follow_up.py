"""Columns that hold the time until an event. They are part of the outcome, and would pass for its best marker."""

import re

import numpy as np

from islands.io.events import meaning_of, words_in
from islands.io.source import Source, dense
from islands.io.table import Table
from islands.io.target import LABEL_NAME, events_among

_UNIT = r"(?:time|day|week|wk|month|mo|year|yr|duration|length|len|period)s?"
_ENDPOINT = (
    r"os|pfs|dfs|rfs|dss|efs|dmfs|pfi|dfi|surv|survival|survived|follow(?:ed|up)?|fu|fup|fol|tte|ttp|censor(?:ed|ing)?"
)
_EVENT = r"event|death|died|dead|deceased|mortality|relapsed?|recurrence|progression|failure|fail"
_FILLER = r"to|of|in|or|until|up|last|overall|total|free|disease|specific|obs|observed|observation|contact"
_JOINED = re.compile(rf"\b({_ENDPOINT}|{_EVENT}|len|obs)({_UNIT}|stat|status|fol)\b")  # futime, survtime, lenfol
_NAMES_AN_EVENT = re.compile(rf"{_ENDPOINT}|{_EVENT}|[fd]?stat|status|vital|cens|cnsr|alive|survived|delta|observed")
_OTHER_EVENT = re.compile(rf"(?:{_ENDPOINT})[\W_]?(?:status|event)", re.IGNORECASE)
_BARE = re.compile(rf"(?:[sfd]?time|t)(?: in)?(?: {_UNIT})?|days|weeks|months")
_BARE_IF_SHORTER = re.compile(rf"t|years|stop|duration(?: in)?(?: {_UNIT})?")  # often an exposure, which is longer
# A name has one of these, which spares the many of a wide table a closer look.
_HINT = re.compile(rf"{_UNIT}|{_ENDPOINT}|date|^t$|stop", re.IGNORECASE)
_LEAST_TIMES = 5
_MOST_OUTCOMES = 4  # alive, dead, dead of other causes, lost


def follow_up_columns(table: Table, source: Source, rows: np.ndarray) -> list[int]:
    """The features that are plainly the time until the target's event, or until another of the same study.

    A survival study also loses such another event, as in `pfs_status`.
    """
    if table.task == "regression" or len(table.classes) > _MOST_OUTCOMES:
        return []
    is_event = table.task == "survival" or _is_event(table)
    found = [at for at, name in enumerate(table.names) if table.task == "survival" and _OTHER_EVENT.fullmatch(name)]
    for feature, name in enumerate(table.names):
        if feature in table.levels or not _is_named(name, table.target, is_event, table.task != "survival"):
            continue
        times = dense(source.numbers[:, [source.names.index(name)]])[rows, 0]
        if (times < 0).mean() > 0.01 or len(np.unique(times[~np.isnan(times)])) < min(_LEAST_TIMES, len(times) // 2):
            continue
        if not _BARE_IF_SHORTER.fullmatch(" ".join(_words(name))) or _is_shorter(times, table):
            found.append(feature)
    return found


def censoring_notes(table: Table) -> list[str]:
    """For a regression on what looks like a follow-up time, which would take a censored time for the true one."""
    events = events_among(table.names) if table.task == "regression" else []
    if not events or not _is_named(table.target, events[0], True, True):
        return []
    return [
        f"If {table.target!r} is a follow-up time and {events[0]!r} says who had the event, this is a survival study: "
        "name the first with --time and the second with --target."
    ]


def _words(name: str) -> list[str]:
    return _JOINED.sub(r"\1 \2", " ".join(words_in(name))).split()


def _is_event(table: Table) -> bool:
    """By its values, or by its name. `status` says so only alone, and where its values say nothing else."""
    if {0, 1} <= set(map(meaning_of, table.classes)):
        return True
    target = _words(table.target)
    named = set(filter(_NAMES_AN_EVENT.fullmatch, target))
    is_coded = all(len(name) == 1 or name.casefold() in ("yes", "no", "true", "false") for name in table.classes)
    return bool(named - {"status", "stat"}) or (is_coded and len(named) == len(target) == 1)


def _is_named(name: str, event: str, is_event: bool, may_be_bare: bool) -> bool:
    """Whether `name` is that of the time until `event`, a column that `is_event` is known to hold events.

    Every word must belong, so that `age_months` and `prothrombin_time` stay features. A bare name is `time` or `days`.
    """
    if name[-1:].isdigit() or not _HINT.search(name):
        return False
    words, target = _words(name), _words(event)
    rest = [word for word in words if not re.fullmatch(f"{_UNIT}|{_FILLER}|date", word)]
    is_time = any(re.fullmatch(f"{_UNIT}|date", word) for word in words)
    if not rest or re.fullmatch("t|stop|[sfd]time", " ".join(words)):
        is_bare = any(pattern.fullmatch(" ".join(words)) for pattern in (_BARE, _BARE_IF_SHORTER))
        is_bare |= is_time and not {"obs", "observed", "observation", "last", "free"}.isdisjoint(words)
        return is_bare and is_event and may_be_bare
    if is_time and set(rest) <= set(target) and (is_event or "to" in words):  # time_to_stroke
        return True
    is_endpoint = all(re.fullmatch(_ENDPOINT, word) for word in rest)
    is_outcome = all(re.fullmatch(f"{_ENDPOINT}|{_EVENT}", word) for word in rest)
    if is_event:
        return is_outcome if is_time else is_endpoint and (len(name) > 4 or rest[0] in target)
    return is_time and is_outcome and bool(LABEL_NAME.fullmatch(event))


def _is_shorter(times: np.ndarray, table: Table) -> bool:
    """Whether the rows with the event end no later than the others, within two standard errors."""
    meanings = [meaning_of(name) for name in table.classes]
    has_event = table.labels == (meanings.index(1) if 1 in meanings else table.positive)
    ones, others = (times[own & ~np.isnan(times)] for own in (has_event, ~has_event))
    if not len(ones) or not len(others):
        return True
    return bool(ones.mean() - others.mean() < 2 * np.sqrt(ones.var() / len(ones) + others.var() / len(others)))
