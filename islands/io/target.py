"""Which column is the target, where the job names none."""

import re
from collections.abc import Collection

import numpy as np

from islands.errors import InputError
from islands.io.identifiers import find_identifiers
from islands.io.reshaping import column_alone
from islands.io.source import Source, dense
from islands.io.spelling import categorise, listing

LABEL_NAME = re.compile(r"class(es)?|labels?|targets?|outcome|diagnosis|y", re.IGNORECASE)
_EVENT_NAME = re.compile(r"event|(?:vital.?)?status|died|dead|death", re.IGNORECASE)


def default_target(
    source: Source, apart: Collection[str], task: str, remedy: str = "Name the label with --target"
) -> tuple[str, list[str]]:
    """`apart` are the columns that the job uses otherwise."""
    if source.targets is None:
        free = [name for name in source.names if name not in apart] or source.names
        if task == "survival" and len(events := events_among(free)) == 1:
            return events[0], [f"The target is {events[0]!r}, going by its name; --target names another."]
        target = free[-1]
        which = "the last column" + ("" if target == source.names[-1] else " that has no other use")
        notes = [f"The target is {target!r}, {which}; --target names another."]
        if not LABEL_NAME.fullmatch(target) and (rivals := list(filter(LABEL_NAME.fullmatch, free))):
            notes.append(f"Going by its name, {rivals[0]!r} may be the label; it is used as a feature.")
        return target, notes
    offered = [name for name in source.targets if name not in apart]
    if not offered:
        raise InputError("The file holds no labels. Give a CLS file or a sample sheet with --labels.")
    if len(offered) == 1:
        return offered[0], []
    if task == "survival":
        offered = events_among(offered) or offered
    candidates = {} if task == "regression" else _candidates(source, offered)
    candidates = candidates or {name: repr(name) for name in offered if _varies_as_a_number(source, name)}
    if len(candidates) == 1:
        [target] = candidates
        return target, [f"The target is {target!r}, the only label that comes with the data."]
    if not candidates:
        raise InputError(
            f"None of {listing(offered, 12)} divides the samples into classes or measures them. "
            "Give the labels with --labels."
        )
    raise InputError(f"{remedy}. The candidates are: {listing(candidates.values(), 20, False)}.")


def events_among(names: list[str]) -> list[str]:
    return list(filter(_EVENT_NAME.fullmatch, names))


def _varies_as_a_number(source: Source, name: str) -> bool:
    column = column_alone(source, name)
    return not column.text and not find_identifiers(column) and len(categorise(column.spelt(0))[1]) > 1


def _numbers_in(source: Source, name: str) -> int:
    """How many different ones a column of numbers has. They are counted far faster than they are spelt."""
    numbers = dense(source.numbers[:, list(source.columns_named(name) - source.text)])
    return len(np.unique(numbers[~np.isnan(numbers)]))


def _candidates(source: Source, names: list[str]) -> dict[str, str]:
    """Those of `names` that could hold classes, each with a glimpse of them."""
    most = max(2, min(source.rows // 2, 50))
    levels = {name: categorise(source.cells(name))[1] for name in names if _numbers_in(source, name) <= most}
    return {name: f"{name!r} ({listing(own, 3, False)})" for name, own in levels.items() if 2 <= len(own) <= most}


def rival_labels(source: Source, target: str) -> list[str]:
    """Other columns that are named like a label, and could hold classes."""
    return list(_candidates(source, [name for name in filter(LABEL_NAME.fullmatch, source.names) if name != target]))


def advice(source: Source, target: str) -> str:
    """For an error about a target that the job did not name."""
    names = [name for name in dict.fromkeys(source.names[:50] + source.names[-50:]) if name != target]
    worded = [name for name in names if source.names.index(name) in source.text]
    names.sort(key=lambda name: (not LABEL_NAME.fullmatch(name), name not in worded))
    candidates = list(_candidates(source, names))
    return (
        "It was taken because it is the last column: name another with --target"
        + (f", such as {listing(candidates, 3)}" if candidates else "")
        + ". If the samples are in columns, give their labels with --labels."
    )
