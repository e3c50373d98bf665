"""The Broad Institute's GCT and CLS files, and the genes-in-rows body that GCT shares with GEO."""

from pathlib import Path

import numpy as np

from islands.errors import InputError
from islands.io.columns import typed
from islands.io.formats.delimited import delimited_grid
from islands.io.formats.files import Head, open_text
from islands.io.grid import Grid, without_empty_rows
from islands.io.numerals import Kind
from islands.io.source import Source
from islands.io.spelling import spell_all


def genes_in_rows(header: list[str], body: Grid, first_sample: int) -> Source:
    end = max(column for column, name in enumerate(header) if name) + 1
    cells = body.columns(slice(first_sample, end))
    if (wrong := np.argwhere(cells.kinds == Kind.WORD)).size:
        row, column = wrong[0]
        raise InputError(f"Line {cells.lines[row]} has {cells.row(row)[column]!r} for a number. Correct or empty it.")
    samples = typed(cells, header[first_sample:end])
    samples.check_numbers(samples.doubts)
    genes = [name or f"row{line}" for name, line in zip(body.column(0), body.lines, strict=True)]
    return Source(np.ascontiguousarray(samples.numbers.T), genes, row_ids=samples.names, targets=[])


def is_gct(head: Head) -> bool:
    return head.lines[0].strip(' \t,;"') in ("#1.2", "#1.3")


def read_gct(path: Path, head: Head) -> Source:
    grid = without_empty_rows(delimited_grid(path, head))
    sizes = [int(cell) for cell in " ".join(grid.row(1)).split()] if len(grid.codes) > 2 else []
    if len(sizes) not in (2, 4):
        raise InputError("A GCT file needs the numbers of genes and samples on its second line, then a header.")
    genes, samples, gene_fields, sample_fields = [*sizes, 1, 0][:4]
    source = genes_in_rows(grid.row(2), grid.rows(slice(3 + sample_fields, None)), 1 + gene_fields)
    if source.numbers.shape != (samples, genes):
        raise InputError(
            f"The second line promises {genes:,} genes and {samples:,} samples, but the table has "
            f"{len(source.names):,} and {source.rows:,}. Correct that line, or download the file again."
        )
    for row in map(grid.row, range(3, 3 + sample_fields)):
        source.traits[row[0]] = spell_all(row[1 + gene_fields :][:samples])
    source.targets = list(source.traits)
    return source


def read_cls(path: Path) -> Source:
    with open_text(path) as stream:
        lines = [line.strip() for line in stream if line.strip()]
    if lines[0].lower().startswith("#numeric"):
        raise InputError("These labels are continuous, and only classes can be predicted. Cut them into ranges.")
    sizes = lines[0].split()
    if len(lines) < 3 or not sizes[0].isdigit() or not lines[1].startswith("#"):
        raise InputError("A CLS file has three lines: the counts, # and the class names, and a label for each sample.")
    classes, labels = lines[1][1:].split(), " ".join(lines[2:]).split()
    if len(labels) != int(sizes[0]):
        raise InputError(f"The first line promises {sizes[0]} labels, but there are {len(labels)}. Correct either.")
    used = list(dict.fromkeys(labels))
    if set(used) <= set(classes):
        names = {label: label for label in used}
    elif all(label.isdigit() and int(label) < len(classes) for label in used):
        names = {label: classes[int(label)] for label in used}
    elif len(used) == len(classes):  # GSEA names other symbols in the order of their first appearance
        names = dict(zip(used, classes, strict=True))
    else:
        raise InputError(f"The second line names {len(classes)} classes, but {len(used)} are used. Name them all.")
    return labels_only("class", spell_all(names[label] for label in labels))


def labels_only(name: str, labels: np.ndarray) -> Source:
    return Source(np.empty((len(labels), 0)), [], traits={name: labels}, targets=[name])
