"""Things about a table that would spoil a study unless the user knows them."""

import re
from itertools import compress

import numpy as np

from islands.io.identifiers import ORDERED_ROWS, is_ordered, starting_in_order
from islands.io.missingness import missing_by_class, p_values
from islands.io.quantities import quarters
from islands.io.reading import TICK
from islands.io.restating import restating_classes, restating_numbers, restating_ranges
from islands.io.source import dense
from islands.io.spelling import listing
from islands.io.table import Table, as_floats, stored

MANY_GENES = 500
_NOTED = 0.001  # the chance of a note on a table whose cells are missing at random


def leak_notes(table: Table) -> list[str]:
    notes = []
    if table.task == "regression" and (names := _names(table, [*restating_numbers(table), *restating_ranges(table)])):
        notes.append(
            f"{listing(names)} may only restate the target: it ranks the rows alike, or cuts the target into ranges. "
            "Unless it is known before the target is, list it in data.drop."
        )
    if table.task != "regression" and np.ptp(table.labels) > 0 and (names := _names(table, restating_classes(table))):
        notes.append(
            f"{listing(names)} may only restate the label: each value occurs in one class alone. "
            "Unless it is known before the label is, list it in data.drop."
        )
    if names := _names(table, _following_row_order(table)):
        notes.append(
            f"{listing(names)} rises or falls from row to row, and the rows are sorted by {_what(table)}. "
            "If it numbers the rows, list it in data.drop."
        )
    family = re.match(r"(class|label|target)[\W_]*(?=.)", table.target, re.IGNORECASE)
    if family and (names := _names(table, [i for i, name in enumerate(table.names) if name.startswith(family[0])])):
        notes.append(f"{listing(names, 2)} may be further labels; if so, add '{family[0]}*' to data.drop.")
    return notes


def transform_notes(table: Table) -> list[str]:
    """A suggestion, for what looks like expression data on its raw scale."""
    if len(table.names) - len(table.levels) < MANY_GENES:
        return []
    cells = stored(as_floats(table.values[:: max(1, len(table.labels) // 4), :20_000][:, 1:]))
    cells = cells[np.isfinite(cells) & (cells != 0)]
    if not cells.size:
        return []
    middle, high = np.quantile(cells, [0.5, 0.999])
    counts = cells.min() > 0 and not (cells % 1).any()
    if high < max(20 if counts else 100, 10 * middle):
        return []
    if counts:
        return ["The values look like raw counts; for sequencing data, set data.transform to log-cpm."]
    return ["The values look like raw intensities; for expression data, set data.transform to log2."]


def _names(table: Table, columns: list[int]) -> list[str]:
    return [table.names[column] for column in dict.fromkeys(columns) if column not in table.identifiers]


def _following_row_order(table: Table) -> list[int]:
    strata = table.labels if table.outcome is None else quarters(table.outcome)
    if len(strata) < ORDERED_ROWS or np.count_nonzero(np.diff(strata)) > strata.max():
        return []
    columns = starting_in_order(table.values)
    return list(compress(columns, is_ordered(dense(table.values[:, columns]))))


def missingness_notes(table: Table) -> list[str]:
    """Name the features whose gaps follow the classes more than chance allows in a table of so many."""
    columns, missing = missing_by_class(table.values, table.labels)
    rows_per_group = 1 if table.groups is None else len(table.groups) / len(np.unique(table.groups))
    chances = p_values(missing, table.labels, rows_per_group) * len(columns)
    ticks = [feature for feature, kind in table.reading.kinds.items() if kind == TICK]
    ticks += [feature for feature, levels in table.levels.items() if len(levels) == 1]
    chances[np.isin(columns, [*ticks, *table.identifiers])] = 1
    found = np.argsort(chances, kind="stable")[: np.count_nonzero(chances < _NOTED)]
    if not len(found):
        return []
    names, shares = [table.names[column] for column in columns[found]], missing[:, found[0]] / np.bincount(table.labels)
    most, least = (f"{shares[label]:.0%} of {_stratum(table, label)}" for label in (shares.argmax(), shares.argmin()))
    return [
        f"Being measured or missing predicts the {_what(table)}, whatever the value, for {listing(names)}: "
        f"{names[0]!r} is missing in {most} and {least}. "
        "A model that uses this holds only where the same rows get measured."
    ]


def _what(table: Table) -> str:
    return "class" if table.outcome is None else "outcome"


def _stratum(table: Table, label: int | np.integer) -> str:
    if table.outcome is None:
        return repr(table.classes[label])
    if table.task == "survival":
        return "the rows with an event" if label else "the censored rows"
    own = table.outcome[table.labels == label]
    return f"the rows from {own.min():.4g} to {own.max():.4g}"
