"""Column names that take more than one row, and header rows that hold numbers."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import accumulate, groupby

import numpy as np

from islands.io.grid import Grid

# What stands above the features' names in a table with samples in columns.
CORNER = re.compile(
    r"(?i)#?((gene|probe(.?set)?|feature|transcript|protein|peptide|metabolite|compound|marker|mirna|otu|asv|taxon|"
    r"snp|cpg|ensembl|entrez|hugo|hgnc|variable|analyte|sample|symbol|name|id(entifier)?|ref|accession)s?[\W_]*)*"
)
UNLIKELY = 1e-4  # how seldom a row of data may pass for a header


def stacked_names(rows: list[list[str]], chosen: int, expected: Collection[str]) -> tuple[list[str], list[int]]:
    """Names from header rows such as `Week 1, , Week 4,` above `dose, weight, dose, weight`, and the rows they took.

    `chosen` is the row that looks most like names. Another is taken only if it fills blanks or tells repeats apart.
    """
    while chosen + 1 < len(rows) and heads_groups(rows[chosen], rows[chosen + 1]):
        chosen += 1
    names, taken = rows[chosen], [chosen]
    for row in reversed(range(chosen)):
        joined = _joined(rows[row], names, expected)
        if len(set(joined) - {""}) > len(set(names) - {""}):
            names, taken = joined, [row, *taken]
    return names, taken


def _joined(upper: list[str], lower: list[str], expected: Collection[str]) -> list[str]:
    groups, repeats = _spanned(upper), Counter(filter(None, lower))
    sizes, names = Counter(groups), []
    for column, (cell, group, name) in enumerate(zip(upper, groups, lower, strict=True)):
        # A label often comes last, with nothing above it, after groups that repeat their names.
        follows_groups = column == len(lower) - 1 and not cell and repeats.total() > len(repeats)
        if name in ("", group):
            names.append(name or cell)
        elif repeats[name] == 1 and (name in expected or follows_groups):
            names.append(name)
        elif repeats[name] == 1 and sizes[group] == 1:
            names.append(cell if cell in expected else name)
        else:
            names.append(f"{group} {name}".strip())
    return names


def heads_groups(upper: list[str], lower: list[str]) -> bool:
    """Whether cells of `lower` share their heading in `upper` with a neighbour, as units would not."""
    headings = [group for group, cell in zip(_spanned(upper), lower, strict=True) if cell and cell != group]
    shared = [size for _, run in groupby(headings) if (size := len(list(run))) > 1]
    return len(shared) > 1 or sum(shared) > len(headings) / 2


def _spanned(cells: list[str]) -> list[str]:
    """A heading also stands above the blank cells to its right, as a merged cell does."""
    return list(accumulate(cells, lambda left, cell: cell or left, initial=""))[1:]


def numbers_samples(table: Grid, numeric: np.ndarray) -> bool:
    """Whether a first row of numbers names the columns, as in `gene, 5012, 1044, 7310`."""
    first = max(1, int(numeric.argmax()))  # a description may follow the name
    corner, cells = (row := table.row(0))[0], row[first:]
    if not cells or not numeric[first:].all() or len(set(cells)) < len(cells):
        return False
    below, are_whole = table.column(0)[1:].tolist(), all(map(str.isdecimal, cells))
    if not numeric[0]:
        if len(set(below)) <= len(below) / 2:  # classes, not names
            return False
        is_a_count = are_whole and len(cells) > 3 and (np.diff(table.values[0, first:]) == 1).all()
        if CORNER.fullmatch(corner) or is_a_count or (are_whole and _stands_out(corner, below)):
            return True
    elif not corner and all(map(str.isdecimal, below)) and len(set(below)) == len(below):
        return are_whole
    whole = np.array([sum(map(str.isdecimal, table.column(at)[1:])) for at in range(first, table.width)[:50]])
    return are_whole and np.prod((whole + 1) / (len(below) + 2)) < UNLIKELY


def _stands_out(word: str, others: list[str]) -> bool:
    """Whether a word is unlike the names below it, as `locus` is above TP53 and MYC, or `Item` above P1 and P2."""
    if word.isalpha() and all(re.search(r"\d", other) for other in others):
        return True
    return not word.isupper() and all(map(str.isupper, others))
