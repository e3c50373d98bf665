"""The job's `select` section, checked against the table."""

import numpy as np

from islands.errors import InputError, suggest
from islands.io.table import Table
from islands.job.pricing import cheapest_subset, read_prices
from islands.job.together import Together
from islands.search.space import Constraints, Prices, unit_prices
from islands.settings import MOST_SIZE, SelectSettings, Settings

USUAL_MOST = 30  # features, where the job sets no size


def _indices(table: Table, together: Together, key: str, names: list[str]) -> np.ndarray:
    """A column that is together with others stands for them all."""
    index = dict(zip(table.names, together.owners(len(table.names)).tolist(), strict=True)) if names else {}
    index |= {name: feature for feature, name in together.names.items()}
    for name in names:
        if name not in index:
            raise InputError(f"select.{key} names {name!r}, which is not a feature. {suggest(name, list(index))}")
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


def _prices(table: Table, settings: Settings, together: Together, usable: np.ndarray) -> Prices:
    """Covariates are at hand anyway, so they cost nothing. Columns that are together cost their sum."""
    if settings.data.costs is None and settings.select.max_cost is not None:
        raise InputError("select.max_cost needs the features' prices. Name their file in data.costs.")
    if settings.data.costs is None:
        prices = unit_prices(len(table.names))
    else:
        prices = read_prices(table, settings, together.columns(usable))
        for feature, columns in together.members.items():
            if len(set(prices.group[columns].tolist()) - {-1}) > 1:
                name = together.names[feature]
                raise InputError(f"The columns of {name!r} in data.together are in several price groups. Use one.")
            prices.own[feature], prices.group[feature] = prices.own[columns].sum(), prices.group[columns].max()
            prices.overhead[feature] = prices.overhead[columns].max()
    prices.own[table.covariates], prices.overhead[table.covariates], prices.group[table.covariates] = 0, 0, -1
    return prices


def constrain(table: Table, settings: Settings, together: Together) -> Constraints:
    """The covariates are included in every subset, and count in its size here, though not for the user."""
    select = settings.select
    if select.fdr and (select.size != "auto" or select.max_cost is not None):
        key = "max_cost" if select.size == "auto" else "size"
        raise InputError(f"select.fdr takes every real feature, so it cannot go with select.{key}. Remove one of them.")
    include, exclude = (_indices(table, together, key, getattr(select, key)) for key in ("include", "exclude"))
    if len(both := np.intersect1d(include, exclude)):
        raise InputError(f"{table.names[both[0]]!r} is in both select.include and select.exclude. Take it out of one.")
    covariates = np.array(table.covariates, np.int32)
    if len(both := np.intersect1d(covariates, exclude)):
        raise InputError(f"{table.names[both[0]]!r} is in data.covariates and in select.exclude. Take it out of one.")
    include = np.setdiff1d(include, covariates)
    free = np.setdiff1d(together.owners(len(table.names)), [*include, *exclude, *covariates, *table.identifiers])
    usable = len(include) + len(free)
    if usable == 0:
        raise InputError(
            "No feature is left to choose: each is excluded, is a covariate, only identifies the rows, or restates the "
            "label. Exclude fewer, or name one in select.include."
        )
    least, most = (size + len(covariates) for size in _sizes(select, len(include), usable))
    prices = _prices(table, settings, together, np.union1d(include, free))
    include, free = np.union1d(include, covariates), free.astype(np.int32)
    if settings.data.costs is None:
        return Constraints(least, most, include, free, prices, np.inf, include)
    (cheapest, cost), max_cost = cheapest_subset(prices, include, free, least), select.max_cost
    if max_cost is not None and cost > max_cost:
        raise InputError(
            f"select.max_cost is {select.max_cost:g}, but the cheapest allowed subset costs {cost:g}. "
            "Raise it, or ask for fewer features in select.size and select.include."
        )
    return Constraints(least, most, include, free, prices, np.inf if max_cost is None else float(max_cost), cheapest)
