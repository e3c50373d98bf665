"""The job's `select` section, checked against the table."""

import numpy as np

from islands.errors import InputError, suggest
from islands.io.table import Table
from islands.job.pricing import cheapest_subset, read_prices
from islands.search.space import Constraints, Prices, unit_prices
from islands.settings import MOST_SIZE, SelectSettings, Settings

USUAL_MOST = 30  # features, where the job sets no size


def _indices(table: Table, key: str, names: list[str]) -> np.ndarray:
    index = {name: position for position, name in enumerate(table.names)} if names else {}
    for name in names:
        if name not in index:
            raise InputError(f"select.{key} names {name!r}, which is not a feature. {suggest(name, table.names)}")
    return np.unique(np.array([index[name] for name in names], np.int32))


def _sizes(select: SelectSettings, included: int, usable: int) -> tuple[int, int]:
    """The least and the most features, covariates aside."""
    if isinstance(select.size, int):
        if select.size > usable:
            raise InputError(f"select.size is {select.size}, but only {usable} feature(s) can be chosen. Lower it.")
        if select.size > (select.max_size or select.size):
            raise InputError(f"select.size is {select.size}, above select.max_size {select.max_size}. Change one.")
        least, most, key = select.size, select.size, "size"
    else:
        usual = MOST_SIZE if select.fdr else USUAL_MOST + included
        least, most, key = max(1, included), select.max_size or usual, "max_size"
    if included > most:
        raise InputError(f"select.include names {included} features, but select.{key} is {most}. Raise it.")
    return least, min(most, usable)


def _prices(table: Table, settings: Settings, usable: np.ndarray) -> Prices:
    """Covariates are at hand anyway, so they cost nothing."""
    if settings.data.costs is None and settings.select.max_cost is not None:
        raise InputError("select.max_cost needs the features' prices. Name their file in data.costs.")
    prices = unit_prices(len(table.names)) if settings.data.costs is None else read_prices(table, settings, usable)
    prices.own[table.covariates], prices.overhead[table.covariates], prices.group[table.covariates] = 0, 0, -1
    return prices


def constrain(table: Table, settings: Settings) -> Constraints:
    """The covariates are included in every subset, and count in its size here, though not for the user."""
    select = settings.select
    if select.fdr and (select.size != "auto" or select.max_cost is not None):
        key = "max_cost" if select.size == "auto" else "size"
        raise InputError(f"select.fdr takes every real feature, so it cannot go with select.{key}. Remove one of them.")
    include, exclude = _indices(table, "include", select.include), _indices(table, "exclude", select.exclude)
    if len(both := np.intersect1d(include, exclude)):
        raise InputError(f"{table.names[both[0]]!r} is in both select.include and select.exclude. Take it out of one.")
    covariates = np.array(table.covariates, np.int32)
    if len(both := np.intersect1d(covariates, exclude)):
        raise InputError(f"{table.names[both[0]]!r} is in data.covariates and in select.exclude. Take it out of one.")
    include = np.setdiff1d(include, covariates)
    free = np.setdiff1d(np.arange(len(table.names)), [*include, *exclude, *covariates, *table.identifiers])
    usable = len(include) + len(free)
    if usable == 0:
        raise InputError(
            "No feature is left to choose: each is excluded, is a covariate, only identifies the rows, or restates the "
            "label. Exclude fewer, or name one in select.include."
        )
    least, most = (size + len(covariates) for size in _sizes(select, len(include), usable))
    prices = _prices(table, settings, np.union1d(include, free))
    include, free = np.union1d(include, covariates), free.astype(np.int32)
    if select.max_cost is None:
        return Constraints(least, most, include, free, prices, np.inf, include)
    cheapest, cost = cheapest_subset(prices, include, free, least)
    if cost > select.max_cost:
        raise InputError(
            f"select.max_cost is {select.max_cost:g}, but the cheapest allowed subset costs {cost:g}. "
            "Raise it, or ask for fewer features in select.size and select.include."
        )
    return Constraints(least, most, include, free, prices, float(select.max_cost), cheapest)
