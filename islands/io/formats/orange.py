"""Orange's headers: rows of names, types and flags, or one row of names such as cD#outcome."""

import re

import numpy as np

from islands.io.grid import Grid
from islands.io.layout import table_below
from islands.io.numerals import Kind
from islands.io.source import UNUSED_WEIGHTS, Source

TYPE = re.compile(r"[cdstn]?|continuous|discrete|string|time|numeric|categorical|text|\S+( \S+)+")  # last, the levels
FLAGS = re.compile(r"((class|meta|ignore|weight|[cmiw]|\S+=(\\ |\S)*)( +|$))*")
PREFIXED = re.compile(r"([cmiw]?[CDST]|[CDST]?[cmiw])#(.+)")


def orange_table(grid: Grid) -> Source | None:
    """None if the header is not Orange's."""
    if len(grid) < 2:
        return None
    names = grid.row(0)
    if _has_three_rows(grid):
        types, flags, start = grid.row(1), [cell.split() for cell in grid.row(2)], 3
    elif _has_prefixes(names):
        parts = [found.groups() if (found := PREFIXED.fullmatch(name)) else ("", name) for name in names]
        names, start = [name for _, name in parts], 1
        types = [prefix.strip("cmiw").lower() for prefix, _ in parts]
        flags = [list(prefix.strip("CDST")) for prefix, _ in parts]
    else:
        return None
    source = table_below(grid, names, start, int(grid.lengths[0]))
    roles = {name: {flag[0] for flag in own if "=" not in flag} for name, own in zip(names, flags, strict=True)}
    kinds = dict(zip(names, types, strict=True))
    for column, name in enumerate(source.names):
        kind, role = kinds.get(name, ""), roles.get(name, set())
        if kind in ("d", "discrete", "categorical") or " " in kind:
            source.text.add(column)
            source.doubts.pop(column, None)
        if role or kind in ("s", "string", "text"):
            source.unused.add(column)
        if "c" in role:
            source.targets = [*(source.targets or []), name]
        if "w" in role:
            source.notes.append(UNUSED_WEIGHTS)
    if source.targets is None and (features := sorted(set(range(len(source.names))) - source.unused)):
        last = source.names[features[-1]]
        source.targets = None if last == source.names[-1] else [last]
    return source


def _has_three_rows(grid: Grid) -> bool:
    """Letters such as c, d and m may also be units or categories, so something must bear them out."""
    if len(grid) < 4 or not all(map(TYPE.fullmatch, types := grid.row(1))):
        return False
    flags = grid.row(2)
    is_number = grid.rows(slice(3, 13)).kinds >= Kind.NUMBER
    spelt_out = {"continuous", "discrete"} & set(types) or "class" in flags
    return all(map(FLAGS.fullmatch, flags)) and bool(spelt_out or is_number[:, np.array(types) == "c"].any())


def _has_prefixes(names: list[str]) -> bool:
    """A name such as S#1 or C#4 is not enough."""
    prefixes = [found for name in names if "#" in name and (found := PREFIXED.fullmatch(name))]
    return any(len(found[1]) == 2 or (found[1] == "c" and found[2][0].isalpha()) for found in prefixes) or (
        len(prefixes) == len(names) and len({found[1] for found in prefixes}) > 1
    )
