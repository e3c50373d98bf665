"""Headers, encodings and the corners of each format: the awkward form gives the table that the clean one gives."""

import io
import struct

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import savemat

from islands.errors import InputError
from islands.io.read import read_new_rows, read_table
from islands.io.source import dense
from islands.job.schema import make_job
from islands.settings import DataSettings

X = np.random.default_rng(0).normal(size=(8, 4)).round(2)
LABELS = ["no", "yes"] * 4
CODES = [0, 1] * 4


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, *lines, encoding="utf-8"):
    with open(name, "w", encoding=encoding) as file:
        file.write("\n".join(lines) + "\n")
    return name


def read(path, **settings):
    return read_table(DataSettings(path=path, **settings))


def body(pattern="{},{},{},{},{label}", values=X):
    return [pattern.format(*row, label=LABELS[at], at=at) for at, row in enumerate(values)]


def check(table, names, target=None, values=X):
    assert (table.names, table.classes, table.labels.tolist()) == (names, ["no", "yes"], CODES)
    assert_array_equal(dense(table.values), values)
    assert target in (None, table.target)


def noted(table, words):
    return any(words in note for note in table.notes)


VISITS = ["Start dose", "Start weight", "End dose", "End weight"]
FIRST, LAST, NUMBERED = "{label},{},{},{},{}", "{},{},{},{},{label}", "{at},{},{},{},{},{label}"
HEADERS = {
    "merged": (["Cured,Start,,End,", ",dose,weight,dose,weight"], FIRST, VISITS),
    "label below": ([",Start,,End,", "Cured,dose,weight,dose,weight"], FIRST, VISITS),
    "label in both": (["Cured,Start,,End,", "Cured,dose,weight,dose,weight"], FIRST, VISITS),
    "label under a heading": (["Outcome,Start,,End,", "Cured,dose,weight,dose,weight"], FIRST, VISITS),
    "label above a remark": (["Cured,Start,,End,", "yes/no,dose,weight,dose,weight"], FIRST, VISITS),
    "label last and above": (["Start,,End,,Cured", "dose,weight,dose,weight,"], LAST, VISITS),
    "label last and below": (["Start,,End,,", "dose,weight,dose,weight,Cured"], LAST, VISITS),
    "repeated": (["Start,Start,End,End,Cured", "dose,weight,dose,weight,"], LAST, VISITS),
    "title": (["Trial 7,,,,", "Cured,Start,,End,", ",dose,weight,dose,weight"], FIRST, VISITS),
    "units": (["Cured,Start,,End,", ",dose,weight,dose,weight", ",mg,kg,mg,kg"], FIRST, VISITS),
    "pandas": ([",Start,Start,End,End,Cured", ",dose,weight,dose,weight,", "id,,,,,"], NUMBERED, VISITS),
    "different names": (
        ["Cured,Blood,,Urine,", ",hb,wbc,ph,sg"],
        FIRST,
        ["Blood hb", "Blood wbc", "Urine ph", "Urine sg"],
    ),
    "one group": (["Cured,a,b,Blood,", ",,,hb,wbc"], FIRST, ["a", "b", "Blood hb", "Blood wbc"]),
    "numbers": (["Cured,dose,,weight,", ",0,4,0,4"], FIRST, ["dose 0", "dose 4", "weight 0", "weight 4"]),
    "three rows": (["Cured,L,,R,", ",a,b,a,b", ",x,x,x,x"], FIRST, ["L a", "L b", "R a", "R b"]),
    "units alone": (["a,b,c,d,Cured", "mg,mg,kg,kg,"], LAST, list("abcd")),
    "units that look like Orange's": (["a,b,c,d,Cured", "s,d,s,t,", ""], LAST, list("abcd")),
}


@pytest.mark.parametrize("form", HEADERS)
def test_headers_of_several_rows(form):
    header, pattern, names = HEADERS[form]
    table = read(write("table.csv", *header, *body(pattern)), target="Cured")
    check(table, names, "Cured")
    rows = read_new_rows(DataSettings(path="table.csv"), names[2:], {}, "Cured")
    assert (rows.values.tolist(), rows.labels) == (X[:, 2:].tolist(), LABELS)


@given(st.integers(2, 6), st.integers(2, 6), st.booleans(), st.booleans(), st.booleans())
def test_any_groups_of_columns(groups, members, is_merged, is_first, is_above):
    values = np.random.default_rng(groups).normal(size=(8, groups * members)).round(3)
    pairs = [(f"visit {group}", f"test {member}") for group in range(groups) for member in range(members)]
    upper = ["" if is_merged and at % members else group for at, (group, _) in enumerate(pairs)]
    rows = [upper, [member for _, member in pairs], *values.tolist()]
    label = ["Cured" * is_above, "Cured" * (not is_above), *LABELS]
    lines = [
        ",".join(map(str, [cell, *row] if is_first else [*row, cell])) for cell, row in zip(label, rows, strict=True)
    ]
    check(read(write("table.csv", *lines), target="Cured"), list(map(" ".join, pairs)), values=values)


def test_merged_headings_in_a_workbook():
    book = openpyxl.Workbook()
    for row in [["Cured", "Start", None, "End"], [None, *["dose", "weight"] * 2], *zip(LABELS, *X.T, strict=True)]:
        book.active.append(row)
    for cells in ("A1:A2", "B1:C1", "D1:E1"):
        book.active.merge_cells(cells)
    book.save("book.xlsx")
    check(table := read("book.xlsx", target="Cured"), VISITS)
    assert noted(table, "put together from rows 1, 2")


def test_a_model_that_knows_the_names_of_one_row():
    path = write("table.csv", "Start,,End,,", "dose,weight,dose,weight,Cured", *body())
    assert_array_equal(read_new_rows(DataSettings(path=path), ["dose#2"], {}, "Cured").values, X[:, [2]])


def test_the_job_may_name_the_header():
    path = write("table.csv", "Start,,End,,Cured", "dose,weight,dose,weight,", *body())
    check(read(path, header=1), ["Start", "column2", "End", "column4"])
    check(read(path, header=2), ["dose", "weight", "dose#2", "weight#2"])
    check(read(write("table.csv", "7,3,9,5,1", *body()), header=1), ["7", "3", "9", "5"])
    assert len(read(write("table.csv", "a,a,b,a,no", *["b,b,a,b,no", "c,c,c,c,yes"] * 2), header=0).labels) == 5
    with pytest.raises(InputError, match="row 40 is empty"):
        read(path, header=40)


@pytest.mark.parametrize(
    ("header", "pattern"),
    [
        (["a,b,c,d,cured", "continuous,continuous,continuous,continuous,discrete", ",,,,class"], LAST),
        (["cured,a,b,c,d", "d,c,c,c,c", "c"], FIRST),
        (["cured,a,b,c,d", "yes no,c,c,,", "class,unit=mg,,,"], FIRST),
        (["a,b,c,d,cured", "c,c,c,c,d", ",,,,"], LAST),
        (["a,b,c,d,cured,n", "c,c,c,c,d,c", ",,,,,meta"], LAST + ",{at}"),
        (["cured,a,b,c,d,n,note,w", "d,c,c,c,c,c,string,c", "class,,,,,ignore,,weight"], FIRST + ",{at},{label},2"),
        (["cD#cured,C#a,b,C#c,C#d,mS#note"], FIRST + ",{label}"),
    ],
)
@pytest.mark.parametrize("separator", "\t,")
def test_orange(header, pattern, separator):
    table = read(write("table.tab", *(line.replace(",", separator) for line in header + body(pattern))))
    check(table, list("abcd"), "cured")
    assert noted(table, "weights") == ("weight" in header[-1])


def test_orange_declares_categories_and_letters_alone_are_no_header():
    table = read(write("table.tab", "grade\ty", "d\td", "\tclass", *(f"{at % 3}\t{y}" for at, y in enumerate(LABELS))))
    assert table.levels == {0: ["0", "1", "2"]}
    assert len(read(write("table.csv", "cap,stem,kind", *["c,d,c", "m,i,w", "c,d,w", "m,d,c"] * 2)).labels) == 8
    check(read(write("table.csv", "S#1,S#2,C#3,i#,y", *body())), ["S#1", "S#2", "C#3", "i#"])


@pytest.mark.parametrize("encoding", ["cp1252", "latin-1", "utf-16", "mac_roman"])
def test_encodings(encoding):
    names = ["dose µg", "âge", "c", "d"]
    path = write("table.csv", ",".join([*names, "cured"]), *body(), encoding=encoding)
    with pytest.raises(InputError, match=r"not UTF-8.*data\.encoding"):
        read(path)
    check(read(path, encoding=encoding), names)
    assert_array_equal(read_new_rows(DataSettings(path=path, encoding=encoding), names, {}, "cured").values, X)
    sheet = write("sheet.csv", "guéri", *LABELS, encoding=encoding)
    assert read(path, encoding=encoding, labels=sheet).target == "guéri"


@pytest.mark.parametrize("name", ["windows", "base64"])
def test_an_unknown_encoding(name):
    with pytest.raises(InputError, match=r"data\.encoding cannot be.*cp1252"):
        make_job(None, {"data.encoding": name})


GENES = ["TP53", "EGFR", "MYC", "KRAS"]
CLS = ["8 2 1", "# no yes", "0 1 0 1 0 1 0 1"]


@given(
    st.lists(st.integers(1, 99_999), min_size=8, max_size=8, unique=True),
    st.sampled_from([("gene,", True), ("ID_REF,", True), (",", True), ("", True), ("locus,", True), ("X1,", False)]),
    st.booleans(),
    st.sampled_from(["", ","]),
)
def test_samples_with_numbers_for_names(samples, corner, has_sheet, end):
    values = np.abs(X * 100).round().astype(int) if corner[1] else X
    rows = [",".join(map(str, [gene, *row])) for gene, row in zip(GENES, values.T, strict=True)]
    path = write(
        "table.csv", *(line + end * bool(corner[0]) for line in [corner[0] + ",".join(map(str, samples)), *rows])
    )
    sheet = ["sample,state", *(f"{name},{label}" for name, label in zip(samples, LABELS, strict=True))]
    labels = write("sheet.csv", sheet[0], *sheet[:0:-1]) if has_sheet else write("state.cls", *CLS)
    check(table := read(path, labels=labels), GENES, values=values)
    assert table.row_ids == list(map(str, samples))


@pytest.mark.parametrize(("corner", "names"), [("", ["7157", "1956", "4609", "3845"]), ("gene,about", GENES)])
def test_numbered_samples_beside_numbered_or_described_genes(corner, names):
    values = np.arange(32).reshape(8, 4) ** 2
    leads = [f"{name},the {name} gene" if corner else name for name in names]
    rows = [",".join(map(str, [lead, *row])) for lead, row in zip(leads, values.T, strict=True)]
    path = write("table.csv", f"{corner},52,14,73,22,99,33,8,61", *rows)
    check(read(path, labels=write("state.cls", *CLS)), names, values=values)


@pytest.mark.parametrize("values", [X, np.arange(32).reshape(8, 4) ** 2])
def test_a_first_gene_is_no_header(values):
    rows = [",".join(map(str, [gene, *row])) for gene, row in zip(GENES, values.T, strict=True)]
    check(read(write("table.csv", *rows), labels=write("state.cls", *CLS)), GENES, values=values)


@pytest.mark.parametrize(
    ("names", "labels", "doubt"),
    [
        ("no yes", "0 1", False),
        ("no yes", "1 2", False),
        ("no yes", "a b", False),
        ("yes no", "no yes", False),
        ("yes no", "No Yes", False),
        ("yes no", "1 0", True),
        ("yes no", "2 1", True),
        ("yes no", "1 -1", True),
        ("yes no", "N Y", True),
    ],
)
def test_cls_files_that_programs_read_differently(names, labels, doubt):
    path, cls = (
        write("table.csv", "a,b,c,d", *body("{},{},{},{}")),
        write("a.cls", "8 2 1", f"# {names}", f"{labels} " * 4),
    )
    if doubt:
        with pytest.raises(InputError, match=r"'no'.*GenePattern.*'yes'.*GSEA.*data\.cls_order"):
            read(path, labels=cls)
        assert read(path, labels=cls, cls_order="appearance").labels.tolist() == CODES[::-1]
    check(read(path, labels=cls, cls_order="label" if doubt else None), list("abcd"))


ARFF = ["@relation r", *(f"@attribute {name} numeric" for name in "abcd"), "@attribute cured {yes,no}", "@data"]


@given(
    st.sampled_from([",", "\t", " ", ", ", " ,\t"]),
    st.sampled_from(["", " % it's {checked}, twice", "%x", "\t"]),
    st.sampled_from(["", ",{2}", ", { 0.5 }", " {3}"]),
    st.sampled_from(["{label}", "'{label}'", '"{label}"']),
    st.booleans(),
)
def test_arff_as_weka_reads_it(separator, comment, weight, label, is_sparse):
    cells = ["{}"] * 4 + [label]
    pattern = (
        "{{" + separator.join(map("{} {}".format, range(5), cells, strict=False)) + "}}"
        if is_sparse
        else separator.join(cells)
    )
    header = [line.replace(" ", "\t").replace(",", separator) + comment for line in ARFF]
    table = read(write("table.arff", *header, *(line + weight + comment for line in body(pattern))))
    check(table, list("abcd"))
    assert noted(table, "weights. They are not used") == bool(weight)


def test_arff_keeps_percent_signs_braces_and_empty_cells():
    header = ["@relation r", "@attribute a {5%,10%}", "@attribute b string", "@attribute c real", *ARFF[-2:]]
    table = read(write("table.arff", *header, *["5%,'{1} % \\'a\\'',,no % x", "10%,plain,2,yes"] * 2))
    assert table.levels == {0: ["10%", "5%"], 1: ["plain", "{1} % 'a'"]}
    assert_array_equal(table.values[:2], [[1, 1, np.nan], [0, 0, 2]])


@pytest.mark.parametrize(
    "header",
    [
        ["@relation r", '@attribute day date "yyyy-MM-dd"', *ARFF[-2:]],
        ["day,cured", "time,discrete", ",class"],
    ],
)
def test_declared_dates_are_numbers(header):
    table = read(write("table.txt", *header, *(f"1970-01-{1 + at * 3 % 8:02},{y}" for at, y in enumerate(LABELS))))
    assert table.values[:, 0].tolist() == [0, 3, 6, 1, 4, 7, 2, 5]
    assert (table.levels, table.identifiers) == ({}, [])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1,2,3,yes", "line 8 has 4 values for 5"),
        ("1,2,3,4,maybe", "line 8 has 'maybe', which 'cured'"),
        ("1,two,3,4,no", "line 8 has 'two', which 'b'"),
        ("{0 1,9 2}", "line 8 has a wrong index"),
        ("{0 1,1 2", "line 8 has"),
        ("1,2,3,4,no,{heavy}", "line 8 has a wrong index or weight"),
    ],
)
def test_bad_arff(line, message):
    with pytest.raises(InputError, match=message):
        read(write("table.arff", *ARFF, line, *body()))


def series(*characteristics):
    samples = [f"GSM{at}" for at in range(8)]
    rows = [["!Sample_geo_accession", *samples]]
    rows += [
        [f"!Sample_characteristics_{channel}", *(f"kind: {cell}" for cell in cells)]
        for channel, cells in characteristics
    ]
    rows += [
        ["!series_matrix_table_begin"],
        ["ID_REF", *samples],
        *zip(GENES, *X, strict=True),
        ["!series_matrix_table_end"],
    ]
    return write("series.txt", *("\t".join(map(str, row)) for row in rows))


@pytest.mark.parametrize(("own", "other"), [("ch1", "ch2"), ("ch2", "ch1")])
def test_geo_with_a_reference_channel(own, other):
    path = series(*sorted([(own, LABELS), (other, ["pool"] * 8)]))
    for target in (None, "kind", f"kind:{own}"):
        check(table := read(path, target=target), GENES)
        assert noted(table, f"'kind:{own}' (no, yes)") and noted(table, f"'kind:{other}' (pool)")


@pytest.mark.parametrize(("channel", "names"), [("ch1", ["kind", "kind#2"]), ("ch2", ["kind:ch1", "kind:ch2"])])
def test_geo_offers_both_uses_of_a_name(channel, names):
    path = series(("ch1", LABELS), (channel, ["6h"] * 4 + ["24h"] * 4))
    with pytest.raises(InputError, match=rf"'{names[0]}' \(no, yes\), '{names[1]}' \(24h, 6h\)"):
        read(path)
    check(read(path, target=names[0]), GENES)
    assert read(path, target=names[1]).classes == ["24h", "6h"]
    if channel == "ch2":
        with pytest.raises(InputError, match="one of 'kind:ch1', 'kind:ch2'"):
            read(path, target="kind")


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(state):
    frame = pd.DataFrame(X, columns=GENES).assign(cured=LABELS)
    with pd.ExcelWriter("book.xlsx") as writer:
        pd.concat([frame] * 20).to_excel(writer, sheet_name="old", index=False)
        frame.to_excel(writer, sheet_name="new", index=False)
        writer.book["old"].sheet_state, writer.book.active = state, 1
    check(table := read("book.xlsx"), GENES)
    assert noted(table, "the hidden 'old'")
    assert len(read("book.xlsx", sheet="old", header=1).labels) == 160
    with pytest.raises(InputError, match="Did you mean 'old'"):
        read("book.xlsx", sheet="olde")


UNRELATED = {
    "note": "made on Monday",
    "blank": "",
    "empty": np.empty((0, 0)),
    "no_fields": {},
    "options": {"name": "a", "label": "b", "data": np.eye(2), "inner": {"none": np.empty((0, 3))}},
    "runs": np.array([(1, "a"), (2, "b")], [("seed", object), ("name", object)]),
    "cells": np.array([{"a": 1}, np.eye(2), "c", sparse.eye_array(2).tocsc()], object),
    "words": np.array([["a", "b"], ["c", "d"]], object),
    "cube": np.ones((2, 2, 2)),
    "root": 1j,
    "data": 3,
}


def matlab_string(name):
    """The element that MATLAB writes for a variable of its class `string`."""

    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    savemat(inner := io.BytesIO(), {"a": np.ones((6, 1), np.uint32)})
    words = b"".join(element(1, word) for word in (name.encode(), b"MCOS", b"string"))
    return element(14, element(6, struct.pack("<II", 17, 0)) + words + inner.getvalue()[128:])


@given(st.sets(st.sampled_from(sorted(UNRELATED))), st.sampled_from(["X", "expression"]), st.booleans())
def test_matlab_passes_over_unrelated_variables(names, matrix, has_string):
    savemat("table.mat", {matrix: X, "y": np.array(LABELS, object)} | {name: UNRELATED[name] for name in sorted(names)})
    with open("table.mat", "ab") as file:
        file.write((matlab_string("author") + matlab_string("place")) * has_string)
    check(read("table.mat"), ["x0", "x1", "x2", "x3"])


def test_labels_that_only_matlab_reads():
    savemat("table.mat", {"X": X})
    with open("table.mat", "ab") as file:
        file.write(matlab_string("labels"))
    with pytest.raises(InputError, match=r"'labels'.*cellstr"):
        read("table.mat")


def test_matlab_in_hdf5_passes_over_unrelated_variables():
    with h5py.File("table.mat", "w", userblock_size=512) as file:

        def put(name, data, kind, **attributes):
            file.create_dataset(name, data=data).attrs.update(MATLAB_class=np.bytes_(kind), **attributes)
            return file[name].ref

        words = [put(f"#refs#/{word}", [[ord(letter)] for letter in word], "char") for word in ("no", "yes")]
        put("X", X.T, "double")
        put("y", np.array([words * 4], h5py.ref_dtype), "cell")
        put("blank", np.zeros(2, "u8"), "char", MATLAB_empty=1)
        put("no_cells", np.zeros(2, "u8"), "cell", MATLAB_empty=1)
        put("author", np.ones((1, 6), "u4"), "string", MATLAB_object_decode=3)
        put("mixed", np.array([[file.create_group("#refs#/struct").ref]], h5py.ref_dtype), "cell")
        file["runs/name"] = np.array([words], h5py.ref_dtype)
        file.create_group("zeros").attrs["MATLAB_sparse"] = 3
    with open("table.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    check(read("table.mat"), ["x0", "x1", "x2", "x3"])
