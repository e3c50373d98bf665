"""The features' prices: their file, and the cheapest subset that they allow."""

import re
from pathlib import Path

import numpy as np

from islands.errors import InputError, suggest
from islands.io.annotation import probe_of
from islands.io.formats import read_source
from islands.io.formats.files import reading
from islands.io.numerals import GAPS, WITH_UNIT, Kind, read_words
from islands.io.source import Source, dense, matching
from islands.io.spelling import categorise, folded, listing, match
from islands.io.table import Table
from islands.search.space import Prices
from islands.search.subsets import costs
from islands.settings import DataSettings, Settings

_HEADERS = {
    "feature": r"(feature|test|variable|attribute)s?( ?name)?|name",
    "cost": r"(cost|price)s?",
    "group": r"groups?",
    "cost_in_group": r"(cost|price) ?in ?group",
}
_HIGHEST = 1e15


def _columns(source: Source) -> dict[str, int]:
    """Where each known column is. A file without a header has them in order."""
    if source.names[0] == "column1":
        return dict(zip(_HEADERS, range(len(source.names)), strict=False))
    # A unit in brackets may follow the name.
    titles = [re.sub(r"[\W_]+", " ", re.sub(r"[(\[#].*", "", folded(name))).strip() for name in source.names]
    found = {}
    for key, pattern in _HEADERS.items():
        places = [place for place, title in enumerate(titles) if re.fullmatch(pattern, title)]
        if len(places) > 1:
            raise InputError(f"{listing(source.names[place] for place in places)} could each be {key!r}. Keep one.")
        if places:
            found[key] = places[0]
    return found


def _amounts(source: Source, column: int, names: np.ndarray) -> np.ndarray:
    """A column of prices, with NaN for a blank."""
    cells = source.spelt(column)
    if column in source.text or column in source.doubts:
        values, kinds = read_words(cells.tolist())
        words = kinds == Kind.WORD
        if not words.any():
            source.check_numbers([column])
        # One word keeps the reader from settling the other cells' units and decimal marks, so it is blamed first.
        amountless = words & [not WITH_UNIT.fullmatch(cell) for cell in cells]
        unclear = next(filter(np.any, (amountless, words)), kinds == Kind.EITHER_COMMA)
    else:  # the reader has settled units and decimal marks
        values, unclear = dense(source.numbers[:, [column]])[:, 0].astype(float), np.zeros(len(cells), bool)
    faults = unclear | (values < 0) | (values > _HIGHEST)
    if faults.any():
        row = faults.argmax()
        raise InputError(
            f"{names[row]!r} has {'the negative price ' * bool(values[row] < 0)}{cells[row]!r} in "
            f"{source.names[column]!r}. Write each price as a plain number from 0 to {_HIGHEST:g}."
        )
    return values


def _listed_prices(source: Source) -> tuple[np.ndarray, Prices]:
    """The names in the file, and their prices."""
    columns = _columns(source)
    if "cost" not in columns or ("feature" not in columns and source.row_ids is None):
        raise InputError(
            f"A price file needs the columns 'feature' and 'cost', but this one has {listing(source.names)}. "
            "Rename them."
        )
    if ("group" in columns) != ("cost_in_group" in columns):
        raise InputError("The columns 'group' and 'cost_in_group' go together. Give both, or neither.")
    names = source.spelt(columns["feature"]) if "feature" in columns else np.array(source.row_ids, object)
    if any(nameless := source.spelt(columns["cost"])[names == ""]):
        raise InputError(f"The cost {max(nameless)!r} has no feature beside it. Name one, or remove the row.")
    alone = _amounts(source, columns["cost"], names)
    if "group" not in columns:
        return names, Prices(alone, np.zeros(len(names)), np.full(len(names), -1))
    cells = source.spelt(columns["group"])
    group = categorise(cells, {cell for cell in cells if cell.casefold() in GAPS})[0].astype(np.int64)
    shared = _amounts(source, columns["cost_in_group"], names)
    if (faults := (group < 0) & (shared > 0) & (shared < alone)).any():  # as merged cells in a workbook leave it
        raise InputError(
            f"{names[faults.argmax()]!r} has a lower cost_in_group, but no group. Name its group on its own row, "
            "or leave both blank."
        )
    own = np.where(group >= 0, shared, alone)
    if (faults := ~(own <= alone) & ~np.isnan(alone)).any():
        row = faults.argmax()
        raise InputError(
            f"{names[row]!r} is in group {cells[row]!r}, so it needs a cost_in_group of at most its cost, "
            f"{alone[row]:g}. Give what it costs once another test of the group is paid for."
        )
    return names, Prices(own, np.round(alone - own, 9), group)


def _features_of(names: list[str], table: Table, settings: Settings) -> np.ndarray:
    """Each name's feature, or -1 for a column that the job drops."""
    features = np.array(match(names, table.names))
    if settings.data.annotation:
        features = np.where(features >= 0, features, match(names, list(map(probe_of, table.names))))
    strangers = [name for name, feature in zip(names, features, strict=True) if feature < 0]
    dropped = set().union(*(matching(pattern, strangers) for pattern in settings.data.drop))
    if unknown := [name for place, name in enumerate(strangers) if place not in dropped]:
        raise InputError(
            f"There is a price for {listing(unknown)}, but no such feature. {suggest(unknown[0], table.names)}"
        )
    if len(twice := np.flatnonzero(np.bincount(features[features >= 0]) > 1)):
        raise InputError(f"There is more than one price for {listing(table.names[at] for at in twice)}. Keep one.")
    return features


def read_prices(table: Table, settings: Settings, usable: np.ndarray) -> Prices:
    """From the file in data.costs. Every usable feature must have a price."""
    path, count = Path(settings.data.costs or ""), len(table.names)
    source = read_source(path, DataSettings(encoding=settings.data.encoding), [*_HEADERS, "price"])
    with reading(path):
        names, listed = _listed_prices(source)
        rows = np.flatnonzero(~np.isnan(listed.overhead + listed.own))
        features = _features_of(names[rows].tolist(), table, settings) if len(rows) else rows
        if len(unpriced := np.setdiff1d(usable, features)):
            raise InputError(
                f"There is no price for {listing(table.names[at] for at in unpriced)}. Give each feature one "
                f"(0 if it is free), or list it in select.exclude. {' '.join(source.notes)}".strip()
            )
    prices = Prices(np.zeros(count), np.zeros(count), np.full(count, -1))
    for whole, part in zip(prices, listed, strict=True):
        whole[features[features >= 0]] = part[rows[features >= 0]]
    return prices


def _offers(prices: Prices, members: np.ndarray, paid: float, most: int) -> tuple[np.ndarray, np.ndarray]:
    """For 1 to `most` members of a group, which are in order of own price: their least cost, and its overhead."""
    overheads = prices.overhead[members]
    least, ceilings = np.full((2, min(most, len(members))), np.inf)
    for ceiling in np.unique(overheads):
        totals = np.cumsum(prices.own[members[overheads <= ceiling][:most]]) + max(ceiling - paid, 0)
        better = np.flatnonzero(totals < least[: len(totals)])
        least[better], ceilings[better] = totals[better], ceiling
    return least, ceilings


def cheapest_subset(prices: Prices, include: np.ndarray, free: np.ndarray, size: int) -> tuple[np.ndarray, float]:
    """The cheapest subset of this size that holds `include`, as ascending int32, and its cost.

    Overheads defeat a greedy choice, so this solves a knapsack: how many features to take from each group.
    """
    wanted, chosen = size - len(include), [include]
    free = free[np.lexsort((prices.own[free], prices.group[free]))]
    groups = np.split(free, np.flatnonzero(np.diff(prices.group[free])) + 1) if wanted else []
    best, steps = np.append(0, np.full(wanted, np.inf)), []  # the least cost of each count, from the groups so far
    for members in groups:
        paid = prices.overhead[include[prices.group[include] == prices.group[members[0]]]].max(initial=0)
        least, ceilings = _offers(prices, members, paid, wanted)
        before, taken = best.copy(), np.zeros(wanted + 1, np.int16)
        for count, cost in enumerate(least, 1):
            better = np.flatnonzero(before[:-count] + cost < best[count:])
            best[better + count], taken[better + count] = before[better] + cost, count
        if taken.any():
            steps.append((members, ceilings, taken))
    for members, ceilings, taken in reversed(steps):
        if count := int(taken[wanted]):
            chosen.append(members[prices.overhead[members] <= ceilings[count - 1]][:count])
            wanted -= count
    subset = np.sort(np.concatenate(chosen)).astype(np.int32)
    return subset, float(costs(prices, subset[None])[0])
