"""GEO series matrices."""

from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

import numpy as np

from islands.errors import InputError
from islands.io.formats.delimited import numbered_rows
from islands.io.formats.files import Head, open_text
from islands.io.formats.genes import genes_in_rows
from islands.io.grid import grid_of, without_empty_rows
from islands.io.source import Source
from islands.io.spelling import listing, spell_all


def is_geo(head: Head) -> bool:
    return head.lines[0].lstrip('"').startswith(("!Series_", "!Sample_"))


def read_geo(path: Path) -> Source:
    with open_text(path, errors="replace") as stream:  # submitters' prose is not always UTF-8
        fields, skipped = _fields(stream)
        grid = without_empty_rows(grid_of(numbered_rows(stream, "\t", skipped + 1)))
    if not len(grid.codes) or grid.row(-1)[0] != "!series_matrix_table_end":
        raise InputError("The series matrix has no closing line, so it was cut short. Download it again.")
    samples = _samples(fields)
    if len(grid.codes) <= 2:
        files = [cells[0].rpartition("/")[2] for key, cells in fields if key == "!Series_supplementary_file"]
        raise InputError(
            f"The series matrix describes {samples.rows} samples, but its table of values is empty, as is usual for "
            "sequencing: GEO keeps those counts in supplementary files"
            + (f" ({listing(files)})" if files else "")
            + ". Download the counts as the data, and give this file with --labels."
        )
    source = genes_in_rows(grid.row(0), grid.rows(slice(1, -1)), first_sample=1)
    if source.row_ids != samples.row_ids:
        raise InputError("The table's columns are not the samples that !Sample_geo_accession lists. Download it again.")
    source.traits, source.targets = samples.traits, samples.targets
    return source


def read_geo_samples(path: Path) -> Source:
    with open_text(path, errors="replace") as stream:
        return _samples(_fields(stream)[0])


def _fields(lines: Iterator[str]) -> tuple[list[tuple[str, list[str]]], int]:
    """The lines above the table, and how many lines were read."""
    above = list(takewhile(lambda line: "!series_matrix_table_begin" not in line[:30], lines))
    rows = [[cell.strip().strip('"') for cell in line.rstrip().split("\t")] for line in above]
    return [(row[0], row[1:]) for row in rows if len(row) > 1], len(above) + 1


def _samples(fields: list[tuple[str, list[str]]]) -> Source:
    by_key = dict(fields)
    if not (accessions := by_key.get("!Sample_geo_accession")):
        raise InputError("The series matrix has no !Sample_geo_accession line. Download it again.")
    traits: dict[str, np.ndarray] = {}
    for line, cells in enumerate(cells for key, cells in fields if key.startswith("!Sample_characteristics")):
        # A sample that lacks one characteristic has the others on earlier lines, so each cell names its own.
        for sample, cell in enumerate(cells):
            name, colon, value = cell.partition(":")
            if cell:
                name, value = (name.strip(), value.strip()) if colon else (f"characteristic {line + 1}", cell)
                traits.setdefault(name, np.full(len(accessions), "", object))[sample] = value
    targets = [name for name, cells in traits.items() if len(set(cells)) > 1]
    for name in ("source_name_ch1", "title", "description"):
        if len(cells := by_key.get(f"!Sample_{name}", [])) == len(accessions):
            traits.setdefault(name.removesuffix("_ch1"), spell_all(cells))
    return Source(
        np.empty((len(accessions), 0)), [], traits=traits, targets=targets or list(traits), row_ids=accessions
    )
