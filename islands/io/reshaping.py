"""A Source with fewer rows, with one column alone, or with some of its traits as columns."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from islands.io.columns import typed
from islands.io.grid import grid_of
from islands.io.source import Source, dense, with_columns
from islands.io.table import as_floats


def typed_cells(name: str, cells: np.ndarray, lines: np.ndarray | None = None) -> Source:
    """A source of one column."""
    numbers = range(1, len(cells) + 1) if lines is None else lines.tolist()
    return typed(grid_of((line, [cell]) for line, cell in zip(numbers, cells, strict=True)), [name])


def column_alone(source: Source, name: str) -> Source:
    """A column or a trait as a source of its own, in double precision."""
    if name in source.traits:
        return typed_cells(name, source.traits[name])
    column = source.names.index(name)
    return Source(
        dense(source.numbers[:, [column]]).astype(float),
        [name],
        text={0} if column in source.text else set(),
        spelling=lambda _: source.spelt(column),
        doubts={0: source.doubts[column]} if column in source.doubts else {},
        units={name: source.units[name]} if name in source.units else {},
    )


def with_traits_as_columns(source: Source, names: Sequence[str]) -> Source:
    """Those of `names` that are traits become the last columns, unless a column has that name already."""
    traits = {name: cells for name, cells in source.traits.items() if name not in names}
    added = [column_alone(source, name) for name in source.traits if name in names and name not in source.names]
    if not added:
        return replace(source, traits=traits)
    width = len(source.names)
    block = np.hstack([dense(own.numbers) for own in added]).astype(as_floats(source.numbers[:0]).dtype)
    return replace(
        source,
        numbers=np.hstack([source.numbers, block])
        if isinstance(source.numbers, np.ndarray)
        else sparse.hstack([source.numbers, sparse.csc_array(block)], format="csc"),
        names=source.names + [own.names[0] for own in added],
        text=source.text | {column for column, own in enumerate(added, width) if own.text},
        spelling=lambda column: source.spelt(column) if column < width else added[column - width].spelt(0),
        doubts=source.doubts | {column: own.doubts[0] for column, own in enumerate(added, width) if own.doubts},
        traits=traits,
        notes=source.notes + [note for own in added for note in own.notes],
        units=source.units | {name: unit for own in added for name, unit in own.units.items()},
    )


def of_rows(source: Source, kept: np.ndarray) -> Source:
    """As if the file had only the rows of this mask: a column whose words were all in the others holds numbers."""
    rows = np.flatnonzero(kept)
    part = replace(
        source,
        numbers=source.numbers[rows],
        text={*source.text},
        spelling=lambda column: source.spelt(column)[rows],
        doubts={**source.doubts},
        traits={name: cells[rows] for name, cells in source.traits.items()},
        row_ids=source.row_ids and [source.row_ids[row] for row in rows],
        lines=None if source.lines is None else source.lines[rows],
        notes=[*source.notes],
        units={**source.units},
    )
    numbers = {}
    for column in {*source.text, *source.doubts}:
        name, cells = source.names[column], source.spelt(column)
        if not re.search(r"\d", "".join(set(cells))):
            continue
        whole, own = typed_cells(name, cells), typed_cells(name, cells[rows], part.lines)
        if whole.text or (whole.doubts and column in source.doubts):  # else the format declares the categories
            part.doubts.pop(column, None)
            part.doubts |= {column: own.doubts[0]} if own.doubts else {}
            part.text = part.text | {column} if own.text else part.text - {column}
            part.units |= own.units
            numbers[column] = own.numbers[:, 0]
    return replace(part, numbers=with_columns(part.numbers, numbers))


def row_named(source: Source, among: np.ndarray) -> str:
    """The first row of the mask, as its user would find it."""
    row = int(among.argmax())
    if source.row_ids:
        return f"the row {source.row_ids[row]!r}"
    return f"row {row + 1 if source.lines is None else source.lines[row]}"
