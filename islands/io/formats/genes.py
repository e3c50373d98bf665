"""The Broad Institute's GCT and CLS files, and the genes-in-rows body that GCT shares with GEO."""

import numpy as np

from islands.errors import InputError
from islands.io.columns import typed
from islands.io.formats.delimited import delimited_grid
from islands.io.formats.files import Head
from islands.io.grid import Grid, without_empty_rows
from islands.io.numerals import Kind
from islands.io.source import Source, distinct
from islands.io.spelling import folded, match, spell_all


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


def read_gct(head: Head) -> Source:
    grid = without_empty_rows(delimited_grid(head))
    sizes = [int(cell) for cell in " ".join(grid.row(1)).split()] if len(grid) > 2 else []
    if len(sizes) not in (2, 4):
        raise InputError("A GCT file needs the numbers of genes and samples on its second line, then a header.")
    genes, samples, gene_fields, sample_fields = [*sizes, 1, 0][:4]
    source = genes_in_rows(grid.row(2), grid.rows(slice(3 + sample_fields, None)), 1 + gene_fields)
    if source.numbers.shape != (samples, genes):
        raise InputError(
            f"The second line promises {genes:,} genes and {samples:,} samples, but the table has "
            f"{len(source.names):,} and {source.rows:,}. Correct that line, or download the file again."
        )
    fields = list(map(grid.row, range(3, 3 + sample_fields)))
    for name, row in zip(distinct([row[0] for row in fields]), fields, strict=True):
        source.traits[name] = spell_all(row[1 + gene_fields :][:samples])
    source.targets = list(source.traits)
    return source


def read_cls(head: Head, order: str | None) -> Source:
    with head.open() as stream:
        lines = [line.strip() for line in stream if line.strip()]
    if lines[0].lower().startswith("#numeric"):
        return _numeric_cls(lines[1:])
    sizes = lines[0].split()
    if len(lines) < 3 or not sizes[0].isdigit() or not lines[1].startswith("#"):
        raise InputError("A CLS file has three lines: the counts, # and the class names, and a label for each sample.")
    classes, labels = lines[1][1:].split(), " ".join(lines[2:]).split()
    if len(labels) != int(sizes[0]):
        raise InputError(f"The first line promises {sizes[0]} labels, but there are {len(labels)}. Correct either.")
    names = _class_names(list(dict.fromkeys(labels)), classes, order)
    return labels_only("class", spell_all(names[label] for label in labels))


def _numeric_cls(lines: list[str]) -> Source:
    """Each outcome is a line with # and its name, and then a number for each sample."""
    parts = [part.partition("\n") for part in "\n".join(["", *lines]).split("\n#")[1:]]
    traits = {name.strip(): spell_all(numbers.split()) for name, _, numbers in parts}
    if len(lengths := set(map(len, traits.values()))) != 1:
        raise InputError("After #numeric, a CLS file needs a line with # and a name, and a number for each sample.")
    return Source(np.empty((lengths.pop(), 0)), [], traits=traits, targets=list(traits))


def _class_names(used: list[str], classes: list[str], order: str | None) -> dict[str, str]:
    """GenePattern takes a label for its class's number. GSEA gives out the names in the order that labels appear."""
    by_appearance = dict(zip(used, classes, strict=True)) if len(used) == len(classes) else None
    if by_appearance and order == "appearance":
        return by_appearance
    if min(found := match(used, classes)) >= 0:
        return {label: classes[at] for label, at in zip(used, found, strict=True)}
    by_label = _as_labelled(used, classes)
    if by_label and by_appearance and by_label != by_appearance and order is None:
        label = next(label for label in used if by_label[label] != by_appearance[label])
        raise InputError(
            f"It is ambiguous which class the label {label} is: {by_label[label]!r} going by the label itself, as in "
            f"GenePattern, or {by_appearance[label]!r} going by the order in which the labels appear, as in GSEA. "
            "Write the class names in place of the labels, or set data.cls_order to label or appearance."
        )
    if not (names := by_label or by_appearance):
        raise InputError(f"The second line names {len(classes)} classes, but {len(used)} are used. Name them all.")
    return names


def _as_labelled(used: list[str], classes: list[str]) -> dict[str, str] | None:
    """The classes that the labels number or abbreviate."""
    if all(label.removeprefix("-").isdecimal() for label in used):
        if all(0 <= int(label) < len(classes) for label in used):
            return {label: classes[int(label)] for label in used}
        return dict(zip(sorted(used, key=int), classes, strict=True)) if len(used) == len(classes) else None
    fitting = {label: [name for name in classes if folded(name).startswith(folded(label))] for label in used}
    names = {label: own[0] for label, own in fitting.items() if len(own) == 1}
    return names if len(set(names.values())) == len(used) else None


def labels_only(name: str, labels: np.ndarray) -> Source:
    return Source(np.empty((len(labels), 0)), [], traits={name: labels}, targets=[name])
