"""What a source's cells mean: which are missing, and which columns are dates, durations or ticks."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy import sparse

from islands.errors import InputError
from islands.io.columns import NUMBERS_PER_STRAY, typed
from islands.io.grid import grid_of
from islands.io.identifiers import named_like_ids
from islands.io.missing_codes import coded_cells, extremes, learn_bounds, of_cells, owners_of
from islands.io.numerals import Kind, read_words
from islands.io.reading import DATES, SPANS, TICK, UNITS, Reading
from islands.io.source import Source, dense, with_columns
from islands.io.spelling import counted, folded, listing, spell
from islands.io.table import as_floats, stored
from islands.io.times import Times, read_times
from islands.io.transform import BY_ROW, measured_columns
from islands.settings import DataSettings

_TRUTH = {"false": "0", "true": "1"}
_FEW_WORDS = 32  # so few different words serve as categories, if some of them are not times


def interpreted(
    source: Source, settings: DataSettings, target: str, barred: set[int], declared: set[int]
) -> tuple[Source, Reading]:
    """A source whose times are numbers and whose codes are missing. `declared` columns stay categories."""
    source, kinds = _with_times(without_named(source, settings.missing, barred), settings.dates, barred, declared)
    is_number, ranges = np.ones(len(source.names), bool), extremes(source.numbers)
    is_number[[*barred, *declared, *source.text]] = False
    wanted, pooled = is_number & settings.missing_codes, np.zeros_like(is_number)
    if settings.transform in BY_ROW:
        pooled = wanted & measured_columns(source, settings, target, kinds)
    bounds = learn_bounds(source.numbers, ranges, wanted, pooled)
    if ((ranges[0] < bounds[0]) | (ranges[1] > bounds[1])).any():
        source = _without_codes(source, bounds)
    is_number[list(kinds)] = False
    constant = np.flatnonzero(is_number & (ranges[0] == ranges[1]) & (ranges[0] != 0) & settings.missingness)
    block = source.numbers[:, constant]
    if ticks := np.unique(constant[owners_of(block, np.isnan(stored(block)))]).tolist():
        source.notes.append(f"Read as yes or no, as they hold one value or none: {_names(source, ticks)}.")
    units = {column: source.units[name] for column, name in enumerate(source.names) if name in source.units}
    kinds |= dict.fromkeys(ticks, TICK)
    return source, Reading(kinds, bounds, settings.missing, transform=settings.transform, units=units)


def as_in_training(source: Source, reading: Reading, columns: dict[int, int], order: str) -> Source:
    """With numbers in the `columns` of the numeric features, by their places in `reading`. `order` is data.dates."""
    changed = {}
    for feature, column in columns.items():
        kind = reading.kinds.get(feature)
        if kind in UNITS:
            changed[column] = _known_times(source, column, order if {kind, order} <= set(DATES) else kind)
        elif column in source.text:
            changed[column] = _known_numbers(source.spelt(column), source.names[column])
        else:
            source.check_numbers([column])
            _check_unit(source, source.names[column], reading.units.get(feature))
        if kind == TICK:  # a second cohort may write 0 for blank
            cells = changed.get(column, dense(source.numbers[:, [column]])[:, 0])
            changed[column] = np.where(cells == 0, np.nan, cells)
    return _as_numbers(source, changed)


def without_known_codes(source: Source, known: np.ndarray, columns: dict[int, int], pooled: np.ndarray) -> Source:
    """By the features' `known` bounds, which the `pooled` columns share."""
    bounds = np.tile([[-np.inf], [np.inf]], len(source.names))
    if shared := [feature for feature, column in columns.items() if pooled[column]]:
        bounds[:, pooled] = known[:, shared[:1]]
    bounds[:, list(columns.values())] = known[:, list(columns)]
    return _without_codes(source, bounds)


def _names(source: Source, columns: Collection[int]) -> str:
    return listing(source.names[column] for column in sorted(columns))


def _as_numbers(source: Source, columns: dict[int, np.ndarray]) -> Source:
    """A copy in which these columns hold these numbers. Dates need double precision."""
    numbers = with_columns(source.numbers.astype(float), columns) if columns else source.numbers
    doubts = {column: doubt for column, doubt in source.doubts.items() if column not in columns}
    return replace(source, numbers=numbers, text=source.text - columns.keys(), doubts=doubts, notes=[*source.notes])


def _blanked(source: Source, cells: np.ndarray, advice: str) -> Source:
    """A copy without the stored cells that the mask marks, and with a note of them."""
    if not cells.any():
        return source
    numbers = as_floats(source.numbers).copy()
    codes = listing((spell(code + 0) for code in np.unique(stored(numbers)[cells])), quoted=False)
    owners = owners_of(numbers, cells)
    stored(numbers)[cells] = np.nan
    where = _names(source, np.flatnonzero(np.bincount(owners)).tolist())
    note = f"Read {codes} as missing, in {counted(len(owners), 'cell')} of {where}{advice}."
    return replace(source, numbers=numbers, notes=[*source.notes, note])


def _without_codes(source: Source, bounds: np.ndarray) -> Source:
    advice = ", being far outside the other values. Set data.missing_codes to false if they are real"
    return _blanked(source, coded_cells(source.numbers, bounds), advice)


def without_named(source: Source, missing: list[str], apart: Collection[int]) -> Source:
    """Without the cells that data.missing names. A column that then holds only numbers is read as such."""
    source = replace(source, notes=[*source.notes])
    if not missing:
        return source
    words, original, found = set(map(folded, missing)), source, []
    retyped: dict[int, np.ndarray] = {}

    def spelling(column: int) -> np.ndarray:
        cells = original.spelt(column)
        if column in apart:
            return cells
        named = {cell for cell in set(cells.tolist()) if folded(cell) in words}
        return np.array(["" if cell in named else cell for cell in cells], object) if named else cells

    for column in sorted({*source.text, *source.doubts}.difference(apart)):
        cells, before = spelling(column), source.spelt(column)
        if removed := list(set(before[cells != before])):
            found.append(column)
            if np.isnan(read_words(removed)[0]).any():
                own = typed(grid_of((row, [cell]) for row, cell in enumerate(cells, 1)), [source.names[column]])
                retyped |= {} if own.text or own.doubts else {column: own.numbers[:, 0]}
    source = replace(_as_numbers(source, retyped), spelling=spelling)
    if found:
        source.notes.append(f"Read the words of data.missing as missing in {_names(source, found)}.")
    codes, is_number = read_words(missing)[0], np.ones(len(source.names), bool)
    is_number[[*apart, *source.text]] = False
    if 0 in codes and sparse.issparse(source.numbers):
        raise InputError("data.missing: 0 cannot mean missing in a sparse table. Remove it, or give a dense table.")
    cells = stored(as_floats(source.numbers))
    named = np.isin(cells, codes.astype(cells.dtype)) & of_cells(source.numbers, is_number)
    return _blanked(source, named, ", as data.missing says")


def _with_times(source: Source, order: str, barred: set[int], declared: set[int]) -> tuple[Source, dict[int, str]]:
    if order == "text":
        return source, {}
    found: dict[int, Times] = {}
    for column in sorted(source.text - declared):
        times = read_times(source.spelt(column), order=order.replace("auto", "date"))
        if times and not named_like_ids([source.names[column]]):
            different = len(np.unique(times.values))
            if not times.strays or different > max(_FEW_WORDS, NUMBERS_PER_STRAY * len(times.strays)):
                found[column] = times
    if len(shown := {times.kind for times in found.values()} & set(DATES[1:])) == 1:
        for column in [column for column, times in found.items() if times.kind == "date"]:
            found[column] = read_times(source.spelt(column), *shown) or found[column]
    source = _as_numbers(source, {column: times.values for column, times in found.items()})
    for column, times in found.items():
        if doubt := _doubt(source.names[column], times):
            source.doubts[column] = f"{doubt}, or list the column in data.categorical or data.drop."
    for kinds, what in (
        (DATES[:1], "dates"),
        (DATES[1:2], "dates with the day first"),
        (DATES[2:], "dates with the month first"),
        (SPANS, "times or durations, in hours"),
    ):
        if columns := [column for column, times in found.items() if times.kind in kinds and column not in barred]:
            source.notes.append(f"Read as {what}, which count as numbers: {_names(source, columns)}. See data.dates.")
    return source, {column: times.kind for column, times in found.items()}


def _doubt(name: str, times: Times) -> str | None:
    if times.strays:
        what = "times or durations" if times.kind in SPANS else f"{times.kind} dates".removeprefix("date ")
        return f"Column {name!r} should hold {what}, but has {times.strays[0]!r}. Correct or empty such cells"
    if times.doubt:
        return (
            f"In column {name!r}, {times.doubt!r} may have the day or the month first. "
            "Write dates as 2020-12-31, or set data.dates to day-first or month-first"
        )
    return None


def _check_unit(source: Source, name: str, known: str | None) -> None:
    unit = source.units.get(name)
    if unit and known and folded(unit).removesuffix("s") != folded(known).removesuffix("s"):  # day and days
        raise InputError(f"Column {name!r} was in {known!r} in training, but here it is in {unit!r}. Convert it.")


def _known_times(source: Source, column: int, kind: str) -> np.ndarray:
    times = read_times(source.spelt(column), kind)
    assert times is not None
    if doubt := _doubt(source.names[column], times):
        raise InputError(f"{doubt}.")
    return times.values


def _known_numbers(cells: np.ndarray, name: str) -> np.ndarray:
    values, kinds = read_words([_TRUTH.get(cell.casefold()) or cell for cell in cells])
    if (wrong := np.isin(kinds, [Kind.WORD, Kind.EITHER_COMMA])).any():
        raise InputError(
            f"Column {name!r} held numbers in training, but here it has {cells[wrong][0]!r}. Correct or empty it."
        )
    return values
