"""The columns that a job uses for something other than features to choose from."""

from dataclasses import dataclass

from islands.errors import InputError, suggest
from islands.io.covariates import covariates_in
from islands.io.dependence import row_columns
from islands.io.source import Source, matching
from islands.settings import DataSettings


@dataclass(frozen=True)
class Roles:
    """All names are as the source spells them."""

    named: dict[str, str]  # the groups, the order, the time and the weights, by job key
    covariates: list[str]

    @property
    def never_targets(self) -> list[str]:
        return [*self.covariates, *(self.named[key] for key in ("data.time", "data.weights") if key in self.named)]

    def barred(self, source: Source, target: str | None, dropped: set[int]) -> set[int]:
        """The columns that must not be features. A covariate may also be the groups or the order."""
        for key, name in [*self.named.items(), *(("data.covariates", name) for name in self.covariates)]:
            if name == target:
                raise InputError(f"{key}: {name!r} is the target. Name another column, or another target.")
        others = {source.names[column]: "data.drop" for column in dropped}
        others |= {name: key for key, name in self.named.items() if key in ("data.time", "data.weights")}
        if clashes := [name for name in self.covariates if name in others]:
            raise InputError(f"data.covariates: {clashes[0]!r} is also in {others[clashes[0]]}. Remove it from one.")
        barred = dropped | source.unused | source.columns_named(target, *self.named.values())
        return barred - source.columns_named(*self.covariates)


def expected_names(settings: DataSettings) -> list[str]:
    names = (settings.target, settings.time, settings.weights, *settings.row_columns.values(), *settings.covariates)
    return [name for name in names if name]


def roles_in(source: Source, settings: DataSettings) -> Roles:
    names = {"data.time": settings.time, "data.weights": settings.weights}
    named = {key: source.require(name, key) for key, name in names.items() if name is not None}
    return Roles(row_columns(source, settings) | named, covariates_in(source, settings.covariates))


def selected(patterns: list[str], key: str, source: Source, *aliases: list[str]) -> set[int]:
    """The columns that `patterns` fit, by their own names or by any of their `aliases`."""
    columns: set[int] = set()
    for pattern in patterns:
        found = set().union(*(matching(pattern, names) for names in (source.names, *aliases)))
        if not found and source.find(pattern) is None:
            raise InputError(f"{key}: no column matches {pattern!r}. {suggest(pattern, source.names)}")
        columns |= found
    return columns
