"""Delimited text as people save it."""

import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from islands.errors import InputError
from islands.io import limits
from islands.io.describe import describe, describe_text
from islands.io.read import read_table
from islands.settings import DataSettings

CLEAN = """age,dose,colour,class
61,1.5,red,sick
47,0.25,blue,well
55,,red,well
38,1200.75,,sick
70,2.125,blue,well
52,-3.5,red,well
"""
VALUES = [[61, 1.5, 1], [47, 0.25, 0], [55, np.nan, 1], [38, 1200.75, np.nan], [70, 2.125, 0], [52, -3.5, 1]]
HEADER, *BODY = CLEAN.splitlines(keepends=True)
SEMICOLONS = CLEAN.replace(",", ";")


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **settings):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(DataSettings(path=str(tmp_path / name), **settings))

    return read


def csv_of(**columns):
    return "".join(",".join(map(str, row)) + "\n" for row in [columns, *zip(*columns.values(), strict=True)])


def noted(table, words):
    return any(words in note for note in table.notes)


SAVED = {
    "clean": CLEAN,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",,", ",NA,").replace(",", "   "),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200.75", '"1,200.75"'),
    "thousands spaces": SEMICOLONS.replace(".", ",").replace("1200", "1\xa0200"),
    "minus sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "brackets": CLEAN.replace("-3.5", "(3.5)"),
    "padded": CLEAN.replace(",", " , "),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "title": "Trial of 2024, final\n\n" + CLEAN,
    "padded title": "Trial,,,\nRows:,6,,\n,,,\n" + CLEAN,
    "title as wide as the table": "Trial, ward 3, final, draft\n\n" + CLEAN,
    "export details": "Site,Leeds,north\nRows,6,\n" + CLEAN,
    "comments": "# checked, twice\n" * 60 + SEMICOLONS,
    "sep line": "sep=;\n" + SEMICOLONS,
    "numpy header": "# " + CLEAN,
    "units row": HEADER + "years,mg,,\n" + "".join(BODY),
    "group names": "patient,patient,patient,result\n" + CLEAN,
    "empty rows": CLEAN.replace("55,", "\n , ,,\n55,") + ",,,\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator below the header": HEADER + "".join(BODY).replace("\n", ",\n"),
    "total and remark": CLEAN + "Total,1201.125,,\nSource: the ward\n",
    "repeated header": CLEAN.replace("38,", HEADER + "38,"),
    "markers": CLEAN.replace("55,,", "55,?,").replace("75,,", "75,NA,"),
    "infinity": CLEAN.replace("55,,", "55,inf,"),
    "letter case": CLEAN.replace("blue,well\n52", "blue,Well\n52").replace("1.5,red", "1.5,RED"),
    "unit in cells": HEADER + "".join(line.replace(",", " yr,", 1) for line in BODY),
    "pandas index": "," + HEADER + "".join(f"{row},{line}" for row, line in enumerate(BODY)),
    "r row names": HEADER + "".join(f"s{row},{line}" for row, line in enumerate(BODY)),
}


@pytest.mark.parametrize("way", SAVED)
def test_ways_of_saving_agree(read, way):
    table = read(SAVED[way])
    assert table.names == ["age", "dose", "colour"]
    assert_array_equal(table.values, VALUES)
    assert table.levels == {2: ["blue", "red"]}
    assert (table.classes, table.labels.tolist(), table.positive) == (["sick", "well"], [0, 1, 1, 0, 1, 1], 0)
    assert table.identifiers == []


@pytest.mark.parametrize(("suffix", "library"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_compressed(read, suffix, library):
    assert_array_equal(read(library.compress(CLEAN.encode()), f"table.csv.{suffix}").values, VALUES)


def test_zipped(tmp_path):
    with zipfile.ZipFile(tmp_path / "table.zip", "w") as archive:
        archive.writestr("table.csv", CLEAN)
    assert_array_equal(read_table(DataSettings(path=str(tmp_path / "table.zip"))).values, VALUES)


def test_no_header(read):
    table = read("".join(BODY))
    assert (table.names, table.target) == (["column1", "column2", "column3"], "column4")
    assert_array_equal(table.values, VALUES)


@pytest.mark.parametrize("header", ["", "first,second,party\n", "Votes, 1984, all\n\nfirst,second,party\n\n"])
def test_header_of_a_table_of_words(read, header):
    assert len(read(header + "y,n,left\nn,n,right\ny,y,left\nn,y,right\n" * 2).labels) == 8


@pytest.mark.parametrize("names", [[0, 1, 2], [400, 410, "class"], list(range(400, 520, 10))])
def test_header_of_numbers(read, names):
    rows = np.random.default_rng(0).normal(size=(8, len(names)))
    rows[:, -1] = [0, 1] * 4
    table = read("\n".join(",".join(map(str, row)) for row in [names, *rows]))
    assert table.names == [str(name) for name in names[:-1]]
    assert_array_equal(table.values, rows[:, :-1])


def test_blocks_of_rows_join_up(read, monkeypatch):
    monkeypatch.setattr("islands.io.grid.BLOCK_CELLS", 7)
    assert_array_equal(read(CLEAN).values, VALUES)


@pytest.mark.parametrize("classes", [["01", "02"], ["-1", "+1"], ["Mild", "None"], ["false", "true"], ["2", "10"]])
def test_labels_keep_their_spelling(read, classes):
    assert read(csv_of(x=[3, 1, 4, 1], y=classes * 2)).classes == classes


def test_na_is_no_label_unless_named(read):
    text = csv_of(x=[3, 1, 4, 1, 5, 9, 2], y=["EU", "AS", "NA"] * 2 + [""])
    table = read(text)
    assert table.classes == ["AS", "EU"]
    assert noted(table, "3 rows without a label") and noted(table, "data.classes")
    assert read(text, classes=["NA", "EU"]).classes == ["EU", "NA"]


def test_genotypes_stay_apart(read):
    assert read(csv_of(x=["AA", "Aa", "aa"] * 2, y=[0, 1] * 3)).levels == {0: ["AA", "Aa", "aa"]}


def test_repeated_names_stay_apart(read):
    assert read(CLEAN.replace("dose", "age")).names == ["age", "age#2", "colour"]


def test_settings(read):
    text = csv_of(
        Status=list("abcabcab"), ward=[1, 1, 2, 2, 3, 3, "", ""], code=[2, 10] * 4, ctl_a=[0] * 8, ctl_b=[0] * 8
    )
    table = read(
        text, target="status", groups="ward", drop="ctl_*", categorical="code", classes=["a", "b"], positive="a"
    )
    assert (table.target, table.names, table.levels) == ("Status", ["code"], {0: ["10", "2"]})
    assert (table.classes, table.positive, table.groups.tolist()) == (["a", "b"], 0, [0, 0, 1, 2, 3, 4])


ROWS = 40
NOISE = np.random.default_rng(0).normal(size=ROWS).round(3)
SHUFFLED = np.random.default_rng(1).permutation(ROWS)
SORTED_LABELS = ["a"] * 20 + ["b"] * 20


@pytest.mark.parametrize(
    ("name", "cells", "is_identifier"),
    [
        ("tag", [f"P{row}" for row in SHUFFLED], True),
        ("tag", [f"1_{row}" for row in SHUFFLED], True),
        ("n", range(1, ROWS + 1), True),
        ("n", SHUFFLED, True),
        ("n", [5001 + row + row // 3 for row in range(ROWS)], True),
        ("PatientID", SHUFFLED * 977 + 13, True),
        ("Sample code number", SHUFFLED * 977 + 13, True),
        ("subject", SHUFFLED // 4, True),
        ("age", range(25, 25 + ROWS), False),
        ("body mass index", SHUFFLED * 3 + 17, False),
        ("ID2", SHUFFLED * 977 + 13, False),
        ("BID", SHUFFLED * 977 + 13, False),
        ("NO", NOISE, False),
        ("site_id", SHUFFLED % 3, False),
        ("income", np.arange(ROWS) * 977 + 13, False),
    ],
)
def test_identifiers(read, name, cells, is_identifier):
    table = read(csv_of(**{name: cells}, x=NOISE, y=SORTED_LABELS))
    assert table.names == [name, "x"]
    assert table.identifiers == ([0] if is_identifier else [])
    assert describe(table)["features"] == 2 - is_identifier


def test_leaks_are_pointed_out(read):
    table = read(csv_of(x=NOISE, stage=[0] * 20 + [1, 2] * 10, ticket=np.arange(ROWS) ** 2, y=SORTED_LABELS))
    assert noted(table, "'stage' may only restate") and noted(table, "'ticket' rises")
    assert not noted(table, "'x'")


def test_description(read):
    table = read(CLEAN)
    facts = describe(table)
    assert [facts[key] for key in ("samples", "features", "target", "missing")] == [6, 3, "class", 2]
    assert facts["classes"] == {"sick": 2, "well": 4}
    assert facts["columns"] == {"age": "number", "dose": "number", "colour": "text"}
    assert "sick (2), well (4)" in describe_text(table) and "the last column" in describe_text(table)


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ("", {}, "empty"),
        (" \n\n", {}, "empty"),
        (HEADER, {}, "no rows"),
        (bytes(range(256)) * 4, {}, "not UTF-8"),
        (CLEAN.encode("utf-16"), {}, "not UTF-8"),
        (CLEAN.replace("red", "r\xf6d").encode("latin-1"), {}, "not UTF-8"),
        (gzip.compress(CLEAN.encode())[:-20], {"name": "table.csv.gz"}, "cut short"),
        (CLEAN, {"name": "table.pkl"}, "not read"),
        (CLEAN, {"name": "table.xlsx"}, "not what its name says"),
        (CLEAN, {"target": "clas"}, "Did you mean 'class'"),
        (CLEAN, {"drop": "agee"}, "Did you mean 'age'"),
        (CLEAN, {"drop": "*"}, "No features"),
        (CLEAN, {"positive": "ill"}, "no class 'ill'"),
        (CLEAN, {"groups": "class"}, "is the target"),
        (CLEAN.replace("sick", "well"), {}, "only one class"),
        (HEADER + "".join(BODY[:2]), {}, "at least 4"),
        (CLEAN.replace("0.25", "0,25"), {}, "Line 3 has 5 cells"),
        (CLEAN[:-10], {}, "Line 7 has 2 cells"),
        (CLEAN.replace("red,well", 'red,"well', 1), {}, "Line 4 opens a quot"),
        (csv_of(y=SORTED_LABELS, x=NOISE), {}, "continuous.*such as 'y'"),
        (csv_of(x=NOISE, id=SHUFFLED), {}, "only names or numbers the rows"),
        (csv_of(x=NOISE, tag=[f"P{row}" for row in SHUFFLED]), {}, "too many to be classes"),
        (csv_of(x=["<0.01", *NOISE[1:]], y=SORTED_LABELS), {}, "row 2 has '<0.01'"),
        ("x;y\n1,234;a\n2,500;b\n7;a\n9;b\n", {}, "three decimals or a thousands"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_input(read, content, settings, message):
    with pytest.raises(InputError, match=message):
        read(content, **settings)


@pytest.mark.parametrize(("name", "message"), [("absent.csv", "no such file"), ("", "directory")])
def test_bad_path(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        read_table(DataSettings(path=str(tmp_path / name)))


def test_size_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 20)
    with pytest.raises(InputError, match="the limit is 20"):
        read(CLEAN)


def test_only_empty_rows_within_the_table_are_noted(read):
    assert not noted(read("\n" + CLEAN + ",,,\n\n"), "empty")
    assert noted(read("".join([HEADER, *BODY[:2], "\n", ",,,\n", *BODY[2:]])), "empty: row 4, 5.")


def test_an_example_needs_no_note():
    assert read_table(DataSettings(path="example:iris")).notes == []
