"""The job's `data.together`: columns that are chosen or left as one feature.

The search knows such a feature by the number of its last column. Models still take the columns themselves.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from islands.errors import InputError, suggest
from islands.io.table import Table
from islands.settings import Settings


@dataclass(frozen=True)
class Together:
    members: dict[int, np.ndarray] = field(default_factory=dict)  # by feature: its columns, ascending
    names: dict[int, str] = field(default_factory=dict)  # by feature

    def owners(self, count: int) -> np.ndarray:
        """The feature of each of the table's columns."""
        owners = np.arange(count)
        for feature, columns in self.members.items():
            owners[columns] = feature
        return owners

    def columns(self, features: Sequence[int] | np.ndarray) -> np.ndarray:
        """Those of these features, ascending."""
        wanted = np.asarray(features, int)
        joined = [self.members[feature] for feature in wanted[np.isin(wanted, list(self.members))].tolist()]
        return np.unique(np.concatenate([wanted, *joined]))

    def best_of(self, scores: np.ndarray) -> np.ndarray:
        """From a score for each column, with each feature's best in its place. NaN counts as none."""
        scores = scores.copy()
        for feature, columns in self.members.items():
            scores[feature] = np.fmax.reduce(scores[columns])
        return scores

    def feature_names(self, table: Table) -> list[str]:
        return [self.names.get(at, name) for at, name in enumerate(table.names)] if self.names else table.names


def _members(table: Table, name: str, patterns: list[str]) -> np.ndarray:
    from islands.io.source import matching  # it loads pandas, which only the master needs

    columns: set[int] = set()
    for pattern in patterns:
        if not (found := matching(pattern, table.names) - set(table.identifiers)):
            raise InputError(f"data.together: no feature matches {pattern!r}. {suggest(pattern, table.names)}")
        columns |= found
    if not columns:
        raise InputError(f"data.together: {name!r} has no columns. List their names or patterns.")
    if known := columns & set(table.covariates):
        raise InputError(f"{table.names[min(known)]!r} is in data.together and in data.covariates. Take it out of one.")
    if name in table.names and table.names.index(name) not in columns:
        raise InputError(f"data.together: {name!r} is the name of another column. Choose a name of its own.")
    return np.array(sorted(columns))


def together_in(table: Table, settings: Settings) -> Together:
    together, taken = Together(), dict[int, str]()
    for name, patterns in settings.data.together.items():
        columns = _members(table, name, patterns)
        together.members[int(columns[-1])], together.names[int(columns[-1])] = columns, name
        for column in columns.tolist():
            if (other := taken.setdefault(column, name)) != name:
                raise InputError(
                    f"data.together: {table.names[column]!r} is in both {other!r} and {name!r}. Take it out of one."
                )
    if taken and settings.referee != "elm":
        raise InputError(f"The referee {settings.referee!r} cannot keep columns together. Set referee to elm.")
    return together
