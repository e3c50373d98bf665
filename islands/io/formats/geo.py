"""GEO series matrices."""

from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from islands.errors import InputError
from islands.io.formats.delimited import delimited_blocks
from islands.io.formats.files import Head
from islands.io.formats.genes import genes_in_rows
from islands.io.grid import grid_from, without_empty_rows
from islands.io.source import Source
from islands.io.spelling import listing, spell_all


def is_geo(head: Head) -> bool:
    return head.lines[0].lstrip('"').startswith(("!Series_", "!Sample_"))


def read_geo(head: Head) -> Source:
    with head.open(errors="replace") as stream:  # submitters' prose is not always UTF-8
        fields, skipped = _fields(stream)
        grid = without_empty_rows(grid_from(delimited_blocks(stream, "\t", skipped + 1)))
    if not len(grid) or grid.row(-1)[0] != "!series_matrix_table_end":
        raise InputError("The series matrix has no closing line, so it was cut short. Download it again.")
    samples = _samples(fields)
    if len(grid) <= 2:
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
    source.notes += samples.notes
    return source


def read_geo_samples(head: Head) -> Source:
    with head.open(errors="replace") as stream:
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
    source = Source(np.empty((len(accessions), 0)), [], row_ids=accessions)
    traits, targets = source.traits, []
    for name, versions in _characteristics(fields, len(accessions)).items():
        by_channel = len({channel for channel, _ in versions}) > 1
        named = {
            name + f":{channel}" * by_channel + f"#{repeat}" * (repeat > 1): cells
            for (channel, repeat), cells in versions.items()
        }
        varied = [own for own, cells in named.items() if len(set(cells)) > 1]
        traits |= named
        targets += varied
        if len(named) > 1:
            glimpses = (f"{own!r} ({listing(sorted(set(cells) - {''}), 3, False)})" for own, cells in named.items())
            source.notes.append(f"The characteristic {name!r} is given more than once: {listing(glimpses, 5, False)}.")
        if by_channel and len(varied) == 1:  # the other channel is a common reference
            traits[name] = named[varied[0]]
            source.notes[-1] += f" The name {name!r} stands for {varied[0]!r}, the only one that varies."
    for key in ("source_name_ch1", "source_name_ch2", "title", "description"):
        if len(cells := by_key.get(f"!Sample_{key}", [])) == len(accessions):
            traits.setdefault(key.removesuffix("_ch1").replace("_ch2", ":ch2"), spell_all(cells))
    source.targets = targets or list(traits)
    return source


def _characteristics(fields: list[tuple[str, list[str]]], samples: int) -> dict[str, dict[tuple[str, int], np.ndarray]]:
    """The cells under each name, by channel and by how often a sample has had that name in that channel."""
    found: dict[str, dict[tuple[str, int], np.ndarray]] = {}
    repeats: Counter[tuple[str, str, int]] = Counter()
    for line, (key, cells) in enumerate(field for field in fields if field[0].startswith("!Sample_characteristics")):
        channel = key.rpartition("_")[2]
        # A sample that lacks one characteristic has the others on earlier lines, so each cell names its own.
        for sample, cell in enumerate(cells):
            name, colon, value = cell.partition(":")
            if cell:
                name, value = (name.strip(), value.strip()) if colon else (f"characteristic {line + 1}", cell)
                repeats[name, channel, sample] += 1
                versions, version = found.setdefault(name, {}), (channel, repeats[name, channel, sample])
                if version not in versions:
                    versions[version] = np.full(samples, "", object)
                versions[version][sample] = value
    return found
