"""The job's `select` section, checked against the table."""

import numpy as np

from islands.errors import InputError, suggest
from islands.io.table import Table
from islands.job.pricing import cheapest_subset, read_prices
from islands.search.space import Constraints, unit_prices
from islands.settings import MOST_SIZE, Settings

USUAL_MOST = 30  # features, where the job sets no size


def _indices(table: Table, key: str, names: list[str]) -> np.ndarray:
    index = {name: position for position, name in enumerate(table.names)} if names else {}
    for name in names:
        if name not in index:
            raise InputError(f"select.{key} names {name!r}, which is not a feature. {suggest(name, table.names)}")
    return np.unique(np.array([index[name] for name in names], np.int32))


def constrain(table: Table, settings: Settings) -> Constraints:
    select = settings.select
    if select.fdr and (select.size != "auto" or select.max_cost is not None):
        key = "max_cost" if select.size == "auto" else "size"
        raise InputError(f"select.fdr takes every real feature, so it cannot go with select.{key}. Remove one of them.")
    include, exclude = _indices(table, "include", select.include), _indices(table, "exclude", select.exclude)
    if len(both := np.intersect1d(include, exclude)):
        raise InputError(f"{table.names[both[0]]!r} is in both select.include and select.exclude. Take it out of one.")
    free = np.setdiff1d(np.arange(len(table.names)), [*include, *exclude, *table.identifiers]).astype(np.int32)
    usable = len(include) + len(free)
    if usable == 0:
        raise InputError(
            "No feature is left to choose: each is excluded, only identifies the rows, or restates the label. "
            "Exclude fewer, or name one in select.include."
        )
    usual = MOST_SIZE if select.fdr else USUAL_MOST + len(include)
    if isinstance(select.size, int):
        if select.size > usable:
            raise InputError(f"select.size is {select.size}, but only {usable} feature(s) can be chosen. Lower it.")
        if select.size > (select.max_size or select.size):
            raise InputError(f"select.size is {select.size}, above select.max_size {select.max_size}. Change one.")
        least, most, key = select.size, select.size, "size"
    else:
        least, most, key = max(1, len(include)), select.max_size or usual, "max_size"
    if len(include) > most:
        raise InputError(f"select.include names {len(include)} features, but select.{key} is {most}. Raise it.")
    if settings.data.costs is None:
        if select.max_cost is not None:
            raise InputError("select.max_cost needs the features' prices. Name their file in data.costs.")
        return Constraints(least, min(most, usable), include, free, unit_prices(len(table.names)), np.inf, include)
    prices, max_cost = read_prices(table, settings, np.union1d(include, free)), select.max_cost
    if max_cost is None:
        return Constraints(least, min(most, usable), include, free, prices, np.inf, include)
    cheapest, cost = cheapest_subset(prices, include, free, least)
    if cost > max_cost:
        raise InputError(
            f"select.max_cost is {max_cost:g}, but the cheapest allowed subset costs {cost:g}. "
            "Raise it, or ask for fewer features in select.size and select.include."
        )
    return Constraints(least, min(most, usable), include, free, prices, float(max_cost), cheapest)
