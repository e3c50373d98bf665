"""Weka's ARFF, dense or sparse, and KEEL's dialect of it."""

import re
from pathlib import Path

import numpy as np
from scipy import sparse

from islands.errors import InputError
from islands.io.formats.files import Head, extra, open_text
from islands.io.source import Source, dense, from_matrix
from islands.io.spelling import match, spell_all

ATTRIBUTE = re.compile(r"""@attribute\s+('(?:\\.|[^'])*'|"(?:\\.|[^"])*"|[^\s{]+)\s*(.*)""", re.IGNORECASE)
ROLES = re.compile(r"@(input|output)s?\s+(.*)", re.IGNORECASE)


def is_arff(head: Head) -> bool:
    first = next((line for line in head.lines if not line.lstrip().startswith("%")), "")
    return first.lstrip().lower().startswith("@relation")


def read_arff(path: Path) -> Source:
    arff = extra("arff", "liac-arff")
    with open_text(path) as stream:
        lines, names, roles = _standardised([line.strip() for line in stream])
    is_sparse = any(line.startswith("{") for line in lines)
    try:
        content = arff.load(lines, encode_nominal=True, return_type=arff.LOD if is_sparse else arff.DENSE)
    except arff.ArffException as error:
        raise InputError(f"This is not valid ARFF. {str(error)[:300]} Correct that line.") from None
    rows = content["data"] if is_sparse else [dict(enumerate(row)) for row in content["data"]]
    if not rows:
        raise InputError("The file has no rows after @data. Export the table again.")
    levels = {column: kind for column, (_, kind) in enumerate(content["attributes"]) if kind != "REAL"}
    for column in [column for column, kind in levels.items() if kind == "STRING"]:
        codes = {"": 0}
        for row in rows:
            row[column] = codes.setdefault(row.get(column) or "", len(codes))
        levels[column] = list(codes)
    matrix = sparse.csr_array(
        (
            np.array([value for row in rows for value in row.values()], dtype=float),
            [column for row in rows for column in row],
            np.cumsum([0, *map(len, rows)]),
        ),
        shape=(len(rows), len(names)),
    )
    source = from_matrix(matrix if is_sparse else matrix.toarray(), names)

    def spelling(column: int) -> np.ndarray:
        cells = dense(source.numbers[:, [column]])[:, 0]
        if column not in levels:
            return spell_all(cells)
        return spell_all([*levels[column], ""])[np.nan_to_num(cells, nan=-1).astype(int)]

    source.spelling = spelling
    source.text = {column for column, own in levels.items() if own != ["0", "1"]}
    if "output" in roles:
        source.targets = [source.require(name, "@outputs") for name in roles["output"]]
    if "input" in roles:
        source.unused = set(range(len(names))) - set(match(roles["input"] + roles.get("output", []), names))
    return source


def _standardised(lines: list[str]) -> tuple[list[str], list[str], dict[str, list[str]]]:
    """Lines that the library accepts, in their places; the attributes' names; and KEEL's inputs and outputs."""
    standard, names, roles = [], [], {}
    for line in lines:
        if attribute := ATTRIBUTE.fullmatch(line):
            name, kind = attribute.groups()
            names.append(re.sub(r"\\(.)", r"\1", name[1:-1]) if name[0] in "'\"" else name)
            kind = re.sub(r"(?i)^(real|integer|numeric)\b.*", "real", re.sub(r"(?i)^date\b.*", "string", kind))
            line = f"@attribute a{len(names)} {kind}"  # the library refuses repeated names
        elif role := ROLES.fullmatch(line):
            roles[role[1].lower()], line = [name.strip() for name in role[2].split(",")], ""
        elif line.lower().startswith("@relation"):
            line = "@relation table"
        standard.append(line.replace("<null>", "?"))
    return standard, names, roles
