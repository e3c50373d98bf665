"""Gene symbols for probe ids. A name keeps its probe, as in `TP53 [201746_at]`, so new data needs no annotation."""

import re
from pathlib import Path

from islands.errors import InputError
from islands.io.formats import read_grid
from islands.io.spelling import MISSING, listing

SYMBOL_HEADER = re.compile(r"(gene|hgnc|mgi)?[\W_]?symbol|(external_)?gene[\W_]?name|gene", re.IGNORECASE)


def symbols_for(probes: list[str], path: Path, encoding: str) -> list[str]:
    """Each probe's symbol, or an empty string."""
    grid = read_grid(path, encoding, comments=("#", "!", "^"))
    headers = [
        (column, name)
        for row in range(min(5, len(grid)))
        for column, name in enumerate(grid.row(row))
        if SYMBOL_HEADER.fullmatch(name)
    ]
    width = grid.width
    if width < 2 or (not headers and width > 2):
        raise InputError(f"data.annotation: {path.name} needs a column named 'symbol' beside the probe ids.")
    symbol, _ = max(headers, key=lambda header: ("symbol" in header[1].lower(), header[0]), default=(1, ""))
    wanted = set(probes)
    ids = max(
        (grid.column(column) for column in range(width) if column != symbol),
        key=lambda cells: len(wanted.intersection(cells)),
    )
    symbols = {
        probe: name.split("//")[0].strip()  # Affymetrix lists further genes after slashes
        for probe, name in zip(ids, grid.column(symbol), strict=False)
        if probe in wanted and name not in MISSING and name != "---"
    }
    if not symbols:
        raise InputError(
            f"data.annotation: {path.name} has a symbol for none of the features ({listing(probes, 3)}). "
            "Use the annotation of the platform that the data comes from."
        )
    return [symbols.get(probe, "") for probe in probes]


def annotated(probe: str, symbol: str) -> str:
    return f"{symbol} [{probe}]" if symbol else probe


def probe_of(name: str) -> str:
    parts = re.fullmatch(r".+? \[(.+)\]", name)
    return parts[1] if parts else name
