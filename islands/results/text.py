"""Users' names, tables and paragraphs for a terminal."""

import textwrap

_WIDTH = 110


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def rounded(number: float) -> str:
    """To three digits."""
    return f"{float(f'{number:.3g}'):,.10g}"


def wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(text, _WIDTH, subsequent_indent=indent)


def aligned(rows: list[list[str]]) -> str:
    rows = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  " + "   ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in rows)


def listed(names: list[str], most: int = 8) -> str:
    return printable(", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else ""))
