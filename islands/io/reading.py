"""What was decided about each column in training, so that new rows are read the same way."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

DATES = ("date", "day-first", "month-first")  # the first is for dates that cannot be read in two ways
SPANS = ("hours", "minutes-seconds")  # the second reads 59:30 as under an hour
TICK = "tick"  # one value or blank
UNITS = dict.fromkeys(DATES, "days since 1970-01-01") | dict.fromkeys(SPANS, "hours")


def as_date(days: float) -> str:
    return str(np.datetime_as_string(np.datetime64(round(days * 86400), "s"), "auto")).replace("T", " ")


@dataclass(frozen=True)
class Reading:
    """The default decides nothing, as in format 1."""

    kinds: dict[int, str] = field(default_factory=dict)  # of the columns that are not plain numbers or categories
    bounds: np.ndarray | None = None  # (2, columns): outside these, a code such as -999 is a missing value
    missing: list[str] = field(default_factory=list)  # the job's data.missing
    ranked: list[str] = field(default_factory=list)  # the columns among which data.transform ranks
    transform: str | None = None  # the job's, for exports to name
    units: dict[int, str] = field(default_factory=dict)  # of the columns whose cells all carried one, such as kg

    @property
    def dates(self) -> set[int]:
        return {column for column, kind in self.kinds.items() if kind in DATES}

    @property
    def times(self) -> set[int]:
        """Dates, times of day and durations."""
        return {column for column, kind in self.kinds.items() if kind in UNITS}

    def of(self, columns: np.ndarray) -> Reading:
        """For a table that has only these columns."""
        kinds, units = (
            {place: words[int(columns[place])] for place in np.flatnonzero(np.isin(columns, list(words))).tolist()}
            for words in (self.kinds, self.units)
        )
        return replace(self, kinds=kinds, units=units, bounds=None if self.bounds is None else self.bounds[:, columns])

    def stored(self) -> dict[str, Any]:
        """Plain values, for the result file."""
        texts = {"missing": np.array(self.missing, object), "ranked": np.array(self.ranked, object)}
        kinds, units = ({str(column): word for column, word in words.items()} for words in (self.kinds, self.units))
        optional = {"bounds": self.bounds, "transform": self.transform, "units": units or None}
        return {"kinds": kinds} | texts | {name: value for name, value in optional.items() if value is not None}

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> Reading:
        kinds, units = ({int(at): word for at, word in stored.get(name, {}).items()} for name in ("kinds", "units"))
        missing, ranked = (list(stored.get(name, [])) for name in ("missing", "ranked"))
        return cls(kinds, stored.get("bounds"), missing, ranked, stored.get("transform"), units)
