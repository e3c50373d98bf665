"""Labels from a second file, matched to the table's samples, which may be its rows or its columns."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from islands.errors import InputError
from islands.io.formats import read_sample_sheet
from islands.io.identifiers import ID_NAME, named_like_ids
from islands.io.numerals import Kind, read_words
from islands.io.reshaping import typed_cells
from islands.io.source import Source, dense
from islands.io.spelling import MISSING, counted, listing, match, spell_all
from islands.settings import DataSettings


def with_labels(source: Source, settings: DataSettings) -> Source:
    """The source with samples in rows, and the columns of a sample sheet or a list of labels as its traits."""
    path = Path(settings.labels or "")
    sheet = read_sample_sheet(path, settings)
    source.notes += [f"{path.name}: {note}" for note in sheet.notes]
    columns = {name: _settled(sheet, column) for column, name in enumerate(sheet.names)} | sheet.traits
    keys = _name_columns(sheet)
    places = [(False, cells.tolist()) for cells in _name_columns(source).values()] + [(True, source.names)]
    pairings = [(key, turn, _positions(names, keys[key].tolist())) for key in keys for turn, names in places]
    pairings = [(key, turn, found) for key, turn, found in pairings if _merit(keys[key], found)]
    if pairings:
        key, turn, found = max(pairings, key=lambda pairing: _merit(keys[pairing[0]], pairing[2]))
        if turn:
            samples = [column for column in _number_columns(source) if column or found[0] >= 0 or source.row_ids]
            source, found = turned(source, samples), found[samples]
        _check_one_row_each(keys[key], found, path)
        if unused := sheet.rows - len(set(found[found >= 0])):
            source.notes.append(f"{path.name} has {counted(unused, 'sample')} that the table lacks.")
    else:
        key = None
        source, found = _in_order(source, sheet, keys, path)
    traits = {name: np.where(found >= 0, cells[found], "") for name, cells in columns.items()}
    targets = [name for name in (columns if sheet.targets is None else sheet.targets) if name != key]
    return replace(source, traits=source.traits | traits, targets=targets)


def _settled(sheet: Source, column: int) -> np.ndarray:
    """A column's cells, with 1,234 and 1.234 written plainly if it takes the rest of the sheet to read them."""
    cells = sheet.spelt(column)
    if column in sheet.text or column in sheet.doubts or not re.search(r"[.,]\d{3}(?!\d)", " ".join(cells)):
        return cells
    alone, numbers = typed_cells("", cells), dense(sheet.numbers[:, [column]])
    is_clear = not alone.doubts and np.allclose(dense(alone.numbers), numbers, equal_nan=True)
    return cells if is_clear else spell_all(numbers[:, 0])


def turned_to(source: Source, features: list[str]) -> Source:
    """The source, turned if it has `features` in its rows."""
    if max(match(features, source.names), default=0) >= 0 or source.implied_zeros:
        return source
    samples = [column for column in _number_columns(source) if column or source.row_ids]
    return turned(source, samples) if max(match(features, _row_names(source, samples))) >= 0 else source


def turned(source: Source, samples: list[int]) -> Source:
    """A table with genes in rows, whose `samples` columns become the rows."""
    source.check_numbers(samples)
    numbers = source.numbers[:, samples].T
    return Source(
        np.ascontiguousarray(numbers) if isinstance(numbers, np.ndarray) else numbers.tocsc(),
        _row_names(source, samples),
        row_ids=[source.names[column] for column in samples],
        targets=[],
        notes=[*source.notes, "The file has features in rows and samples in columns."],
    )


def _row_names(source: Source, samples: Sequence[int] = ()) -> list[str]:
    """From the first column, or from the first of text if that one holds a sample."""
    column = min(source.text, default=None) if 0 in samples else 0
    names = source.row_ids or ([""] * source.rows if column is None else source.spelt(column).tolist())
    return [name or f"x{row}" for row, name in enumerate(names)]


def _number_columns(source: Source) -> list[int]:
    return [column for column in range(len(source.names)) if column not in source.text]


def _name_columns(source: Source) -> dict[str, np.ndarray]:
    """The columns that may hold the rows' names, being mostly different."""
    columns = {} if source.row_ids is None else {"": np.array(source.row_ids, dtype=object)}
    likely = sorted({*range(len(source.names))[:1], *source.text, *named_like_ids(source.names)})[:50]
    columns |= {source.names[column]: source.spelt(column) for column in likely} | source.traits
    if len(columns) == len(source.names) + len(source.traits) == 1:
        return {}
    return {name: cells for name, cells in columns.items() if len(set(cells) - MISSING) > source.rows / 2}


def _positions(names: list[str], keys: list[str]) -> np.ndarray:
    """Each name's place among `keys`, or -1. Programs rewrite punctuation: R saves the column 12-A as X12.A."""

    def as_in_r(words: list[str]) -> list[str]:
        return [re.sub(r"^(?=\d)", "X", re.sub(r"[\W_]", ".", word)) for word in words]

    found = np.array(match(names, keys))
    loose = as_in_r(keys)
    return np.where(found >= 0, found, match(as_in_r(names), loose)) if len(set(loose)) == len(keys) else found


def _merit(keys: np.ndarray, found: np.ndarray) -> float:
    """How many samples a pairing matches. Numbers match by chance, so most must, and names always beat them."""
    matched = set(keys[found[found >= 0]]) - MISSING
    if not _are_numbers(matched):
        return len(matched)
    return len(matched) / (max(len(keys), len(found)) + 1) if len(matched) > 0.8 * min(len(keys), len(found)) else 0


def _are_numbers(cells: Iterable[str]) -> bool:
    return not (read_words(list(cells))[1] == Kind.WORD).any()


def _check_one_row_each(keys: np.ndarray, found: np.ndarray, path: Path) -> None:
    counts = Counter(keys)
    if repeated := sorted({key for key in keys[found[found >= 0]] if counts[key] > 1}):
        raise InputError(f"{path.name} has more than one row for {listing(repeated)}. Keep one row for each sample.")


def _in_order(source: Source, sheet: Source, keys: dict[str, np.ndarray], path: Path) -> tuple[Source, np.ndarray]:
    """For labels without sample names, whose number alone says whether the samples are rows or columns."""
    named = [cells for name, cells in keys.items() if ID_NAME.fullmatch(name) or not _are_numbers(cells)]
    if named and (source.row_ids or 0 in source.text or named_like_ids(source.names)):
        raise InputError(
            f"The sample names in {path.name} ({listing(named[0], 3)}) are not among the table's columns "
            f"({listing(source.names, 3)}) or rows ({listing(_row_names(source), 3)}). Spell them alike in both files."
        )
    samples = _number_columns(source)
    if len(samples) == sheet.rows + 1 and samples[0] == 0 and source.row_ids is None:
        samples = samples[1:]  # genes with numbers for names
    can_turn = sheet.rows == len(samples) and source.targets is None
    if can_turn and sheet.rows == source.rows and (source.row_ids or samples[0]):
        raise InputError(
            f"The table has {sheet.rows} rows and as many columns, so {path.name} could label either. "
            "Use a sample sheet with the samples' names."
        )
    if sheet.rows != source.rows:
        if not can_turn:
            raise InputError(
                f"{path.name} has {counted(sheet.rows, 'label')}, but the table has {counted(source.rows, 'row')} and "
                f"{counted(len(samples), 'column')} of numbers. Give one label for each sample."
            )
        source = turned(source, samples)
    source.notes.append(f"The labels in {path.name} are taken in the order of the samples.")
    return source, np.arange(sheet.rows)
