"""Weka's ARFF, dense or sparse, and KEEL's dialect of it.

The cells are split here, since liac-arff refuses tabs, comments after a row and weights, all of which Weka allows.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse

from islands.errors import InputError
from islands.io.formats.files import Head
from islands.io.source import UNUSED_WEIGHTS, Source, dense, from_matrix
from islands.io.spelling import match, spell_all

QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(\{{(?:{QUOTED}|[^}}])*\}}|[a-z]+).*", re.IGNORECASE)
ROLES = re.compile(r"@(input|output)s?\s+(.*)", re.IGNORECASE)
# A value, a brace, a comment, or the gap between two commas.
TOKENS = rf"{QUOTED}|[{{}}]|%.*|[^\s,{{}}%][^\s,{{}}ENDS]*|(?:^|(?<=,))(?=\s*(?:,|$))"
TOKEN = re.compile(TOKENS.replace("ENDS", "%"))
TOKEN_WITH_PERCENT = re.compile(TOKENS.replace("ENDS", ""))  # for files that write a level such as 10% without quotes
NEEDS_TOKENS = re.compile(r"""[\s'"{}%]""")
ABSENT = {"", "?", "<null>"}


@dataclass
class Header:
    names: list[str] = field(default_factory=list)
    levels: dict[int, dict[str, int]] = field(default_factory=dict)  # of each column that is not numeric
    growing: set[int] = field(default_factory=set)  # strings and dates, whose levels are not declared
    roles: dict[str, list[str]] = field(default_factory=dict)  # KEEL's inputs and outputs
    token: re.Pattern[str] = TOKEN


def is_arff(head: Head) -> bool:
    first = next((line for line in head.lines if not line.lstrip().startswith("%")), "")
    return first.lstrip().lower().startswith("@relation")


def read_arff(head: Head) -> Source:
    with head.open() as stream:
        lines = ((number, text) for number, line in enumerate(stream, 1) if (text := line.strip()) and text[0] != "%")
        header = _header(lines)
        rows = [(number, *_row(number, line, header)) for number, line in lines]
    if not rows:
        raise InputError("The file has no rows after @data. Export the table again.")
    numbers, columns, cells, weights = zip(*rows, strict=True)
    matrix = _matrix(header, numbers, columns, cells)
    source = from_matrix(matrix.toarray() if isinstance(columns[0], range) else matrix, header.names)

    def spelling(column: int) -> np.ndarray:
        values = dense(matrix[:, [column]])[:, 0]
        if column not in header.levels:
            return spell_all(values)
        return spell_all([*header.levels[column], ""])[np.nan_to_num(values, nan=-1).astype(int)]

    source.spelling, source.lines = spelling, np.array(numbers)
    source.text = {column for column, own in header.levels.items() if list(own) != ["0", "1"]}
    if set(weights) != {1}:
        source.notes.append(UNUSED_WEIGHTS)
    if "output" in header.roles:
        source.targets = [source.require(name, "@outputs") for name in header.roles["output"]]
    if "input" in header.roles:
        used = match(header.roles["input"] + header.roles.get("output", []), header.names)
        source.unused = set(range(len(header.names))) - set(used)
    return source


def _invalid(line: int, fault: str) -> InputError:
    return InputError(f"This is not valid ARFF: line {line} {fault}. Correct that line.")


def _unquoted(token: str) -> str:
    is_quoted = len(token) > 1 and token[0] == token[-1] and token[0] in "'\""
    return re.sub(r"\\(.)", lambda found: " " if found[1] in "tnr" else found[1], token[1:-1]) if is_quoted else token


def _header(lines: Iterator[tuple[int, str]]) -> Header:
    header = Header()
    for number, line in lines:
        if line.lower().startswith("@data"):
            return header
        if role := ROLES.fullmatch(line):
            header.roles[role[1].lower()] = [name.strip() for name in role[2].split(",")]
        elif attribute := ATTRIBUTE.fullmatch(line):
            column, kind = len(header.names), attribute[2]
            header.names.append(_unquoted(attribute[1]))
            if kind[0] == "{":
                tokens = list(filter(None, TOKEN_WITH_PERCENT.findall(kind[1:-1])))
                header.levels[column] = {word: at for at, word in enumerate(dict.fromkeys(map(_unquoted, tokens)))}
                if any("%" in token and token[0] not in "'\"" for token in tokens):
                    header.token = TOKEN_WITH_PERCENT
            elif kind.lower() in ("string", "date"):
                header.levels[column] = {"": 0}
                header.growing.add(column)
            elif kind.lower() not in ("numeric", "real", "integer"):
                raise InputError(f"Line {number} has an attribute of type {kind!r}, which is not read. Remove it.")
        elif line.lower().startswith("@attribute"):
            raise _invalid(number, "needs a name and a type")
    raise InputError("This is not valid ARFF: there is no @data line. Export the table again.")


def _row(number: int, line: str, header: Header) -> tuple[range | list[int], list[str], float]:
    """The columns that a line fills, their cells, and its weight."""
    width, weight = len(header.names), "1"
    tokens = header.token.findall(line) if NEEDS_TOKENS.search(line) else line.split(",")
    if tokens[-1].startswith("%"):
        tokens.pop()
    if tokens[3:] and tokens[-3] == "{" and tokens[-1] == "}":
        weight, tokens = tokens[-2], tokens[:-3]
    if len(tokens) != width or tokens[0] == "{":  # in Weka, commas in a row are one separator
        tokens = list(filter(None, tokens))
    try:
        if tokens[:1] != ["{"]:
            columns: range | list[int] = range(width)
        else:
            columns, tokens = list(map(int, tokens[1:-1:2])), tokens[2:-1:2]
            if len(set(columns)) < len(columns) or not all(0 <= column < width for column in columns):
                raise ValueError
        row = columns, tokens, float(weight)
    except ValueError:
        raise _invalid(number, "has a wrong index or weight in braces") from None
    if len(tokens) != len(columns):
        raise _invalid(number, f"has {len(tokens)} values for {len(columns)} attributes")
    return row


def _matrix(header: Header, lines: tuple[int, ...], columns: tuple, cells: tuple[list[str], ...]) -> sparse.csc_array:
    """Numbers, and indices into the levels. Each different cell of a column is read once."""
    starts = np.cumsum([0, *map(len, cells)])
    places = np.fromiter(chain.from_iterable(columns), np.int64)
    codes, words = pd.factorize(np.fromiter(chain.from_iterable(cells), object))
    # The numeric columns all read a word alike, so they count as one: -1.
    kinds = np.where(np.isin(places, list(header.levels)), places, -1)
    codes, pairs = pd.factorize(kinds * len(words) + codes)
    values = np.full(len(pairs), np.nan)
    for index, pair in enumerate(pairs.tolist()):
        column, code = divmod(pair, len(words))
        try:
            values[index] = _value(_unquoted(words[code]), column, header)
        except KeyError, ValueError:
            cell = np.argmax(codes == index)
            line, name = lines[np.searchsorted(starts, cell, "right") - 1], header.names[places[cell]]
            raise _invalid(line, f"has {words[code][:50]!r}, which {name!r} does not allow") from None
    return sparse.csr_array((values[codes], places, starts), shape=(len(lines), len(header.names))).tocsc()


def _value(word: str, column: int, header: Header) -> float:
    if word in ABSENT:
        return np.nan
    if column < 0:
        return float(word)
    levels = header.levels[column]
    return levels.setdefault(word, len(levels)) if column in header.growing else levels[word]
