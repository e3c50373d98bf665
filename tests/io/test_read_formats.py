"""Formats other than delimited text, sample sheets and expression data."""

import gzip
import subprocess
import sys

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import io, sparse

from islands.errors import InputError
from islands.io.read import read_new_rows, read_table
from islands.io.source import dense
from islands.settings import DataSettings

X = np.array([[1.5, 0, 3], [0, 2.5, 0], [4, 0, 0], [0, 0, 6], [7, 8, 0], [0, 9, 1]])
GENES = ["TP53", "EGFR", "MYC"]
SAMPLES = [f"S{sample}" for sample in range(6)]
LABELS = ["ill", "ok", "ok", "ill", "ok", "ok"]
CODES = [0, 1, 1, 0, 1, 1]
FRAME = pd.DataFrame(X, SAMPLES, GENES)
GENE_ROWS = FRAME.T.to_csv(sep="\t", index_label="gene")
SHEET = pd.DataFrame({"sample": SAMPLES, "state": LABELS, "donor": list("aabbcc")})[::-1].to_csv(index=False)
CLS = "6 2 1\n# ill ok\n0 1 1 0 1 1\n"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    with (gzip.open if name.endswith(".gz") else open)(name, "wt", encoding="utf-8") as file:
        file.write(text)
    return name


def read(path, **settings):
    return read_table(DataSettings(path=path, **settings))


def check(table, names=GENES, classes=("ill", "ok"), is_sparse=False):
    assert_array_equal(dense(table.values), X)
    assert (table.names, table.classes, table.labels.tolist()) == (names, list(classes), CODES)
    assert isinstance(table.values, sparse.csc_array) == is_sparse


def test_workbook_with_a_cover_a_title_and_merged_labels():
    book = openpyxl.Workbook()
    book.active.append(["About"])
    sheet = book.create_sheet("data")
    for row in [["Cohort"], [], [*GENES, "state"], *FRAME.assign(state=LABELS).to_numpy().tolist()]:
        sheet.append([None, *row])
    sheet.merge_cells("E5:E6")
    book.save("book.XLSX")
    check(read("book.XLSX"))


def test_parquet():
    FRAME.assign(state=pd.Categorical(LABELS)).to_parquet("table.parquet")
    check(table := read("table.parquet"))
    assert table.row_ids == SAMPLES


def test_arff():
    header = "% note\n@RELATION 'a b'\n@attribute 'body mass' NUMERIC\n@attribute grade {3,1}\n@attribute tag string\n"
    rows = "1.5,3,'a, b',ok\n?,1,c,ill\n2,?,c,ok\n3,3,?,ill\n4,3,c,?\n"
    table = read(write("table.arff", header + "@attribute class {ok, ill, unused}\n@data\n" + rows))
    assert (table.names, table.classes) == (["body mass", "grade", "tag"], ["ill", "ok"])
    assert table.levels == {1: ["1", "3"], 2: ["a, b", "c"]}
    assert_array_equal(table.values, [[1.5, 1, 0], [np.nan, 0, 1], [2, np.nan, 1], [3, 1, np.nan]])


def test_sparse_arff_implies_the_first_level():
    header = "@relation r\n@attribute size {small,big}\n@attribute x real\n@attribute class {no,yes}\n@data\n"
    table = read(write("table.arff", header + "{1 2.5}\n{0 big,2 yes}\n{}\n{1 ?,2 yes}\n"))
    assert (table.levels, table.labels.tolist()) == ({0: ["big", "small"]}, [0, 1, 0, 1])
    assert_array_equal(table.values.toarray(), [[1, 2.5], [0, 0], [1, 0], [1, np.nan]])


def test_keel():
    header = "@relation r\n@attribute kind{a,b}\n@attribute x real[0.0,9.0]\n@attribute z integer [1, 5]\n"
    rows = "a, 1.5, 1\nb, <null>, 2\na, 3, 1\nb, 2, 5\n"
    table = read(write("table.dat", header + "@inputs x\n@outputs kind\n@data\n" + rows))
    assert (table.target, table.names) == ("kind", ["x"])
    assert_array_equal(table.values[:, 0], [1.5, np.nan, 3, 2])


@pytest.mark.parametrize(("first", "start", "end"), [(0, "", "\n"), (1, "\ufeff", " \r\n")])
def test_libsvm(first, start, end):
    pairs = [" ".join(f"{index}:{value}" for index, value in enumerate(row, first) if value) for row in X]
    text = start + "".join(f"{2 * code - 1:+d} {row}{end}" for code, row in zip(CODES, pairs, strict=True))
    names = [f"x{index + first}" for index in range(3)]
    check(read(write("table.gz", text)), names, ["-1", "1"], is_sparse=True)


def test_new_libsvm_rows_may_end_before_a_feature():
    rows = read_new_rows(DataSettings(path=write("new", "1 2:5\n")), ["x9", "x2"], {}, "label")
    assert (rows.values.tolist(), rows.labels) == ([[0, 5]], ["1"])


@pytest.mark.parametrize("matrix", [X, X.T, sparse.csc_array(X)])
def test_matlab(matrix):
    io.savemat("table.mat", {"study": {"X": matrix, "Y": np.array(LABELS, object), "genes": GENES}})
    check(read("table.mat"), is_sparse=sparse.issparse(matrix))


def test_matlab_in_hdf5():
    with h5py.File("table.mat", "w", userblock_size=512) as file:
        file["X"], file["Y"] = X.T, [CODES]
        file["X"].attrs["MATLAB_class"] = file["Y"].attrs["MATLAB_class"] = np.bytes_("double")
    with open("table.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    check(read("table.mat"), ["x0", "x1", "x2"], "01")


def test_numpy():
    np.savez("table.npz", X=X, y=LABELS, feature_names=GENES)
    check(read("table.npz"))
    np.save("table.npy", np.column_stack([X, CODES]))
    check(read("table.npy"), ["x0", "x1", "x2"], "01")
    sparse.save_npz("sparse.npz", sparse.csr_array(X))
    np.save("y.npy", LABELS)
    check(read("sparse.npz", labels="y.npy"), ["x0", "x1", "x2"], is_sparse=True)


def test_pickles_are_refused():
    np.savez("table.npz", X=X, y=np.array(LABELS, object))
    with pytest.raises(InputError, match="pickled"):
        read("table.npz")


def test_hdf5():
    with h5py.File("table.h5", "w") as file:
        file["set/data"], file["set/labels"], file["feature_names"] = X.astype("f4"), LABELS, GENES
    check(table := read("table.h5"))
    assert table.values.dtype == np.float32


def test_a_huge_array_is_refused_unread():
    with h5py.File("table.h5", "w") as file:
        file.create_dataset("X", (1_000_000, 1_000_000), "f4", chunks=True)
    with pytest.raises(InputError, match="the limit is"):
        read("table.h5")


def test_anndata():
    matrix = sparse.csr_array(X)
    with h5py.File("cells.h5ad", "w") as file:
        file["X/data"], file["X/indices"], file["X/indptr"] = matrix.data, matrix.indices, matrix.indptr
        file["X"].attrs.update({"encoding-type": "csr_matrix", "shape": X.shape})
        file["var/_index"], file["obs/_index"], file["obs/depth"] = GENES, SAMPLES, X.sum(axis=1)
        file["obs/state/codes"], file["obs/state/categories"] = CODES, ["ill", "ok"]
        file["obs"].attrs.update({"_index": "_index", "column-order": ["depth", "state"]})
        file["var"].attrs["_index"] = "_index"
    check(read("cells.h5ad"), is_sparse=True)


def series_matrix(table):
    def line(key, cells):
        return "\t".join([key, *(f'"{cell}"' for cell in cells)]) + "\n"

    first = [f"state: {label}" for label in LABELS[:5]] + ["sex: F"]
    second = ["sex: M", "sex: F", "sex: M", "sex: F", "", "state: ok"]
    return (
        line("!Series_title", ["A study"])
        + line("!Sample_geo_accession", SAMPLES)
        + line("!Sample_characteristics_ch1", first)
        + line("!Sample_characteristics_ch1", second)
        + f"!series_matrix_table_begin\n{table}!series_matrix_table_end\n"
    )


def test_geo():
    path = write("GSE1_series_matrix.txt.gz", series_matrix(GENE_ROWS))
    check(read(path, target="state"))
    with pytest.raises(InputError, match=r"candidates are: 'state'.*'sex'"):
        read(path)
    with pytest.raises(InputError, match="cut short"):
        read(write("cut.txt", series_matrix(GENE_ROWS)[:-40]), target="state")


def test_empty_geo_explains_itself_and_labels_the_counts():
    path = write("GSE2_series_matrix.txt", series_matrix(GENE_ROWS.splitlines(keepends=True)[0]))
    with pytest.raises(InputError, match=r"empty.*supplementary"):
        read(path)
    check(read(write("counts.tsv", GENE_ROWS), labels=path, target="state"))


def test_gct():
    body = FRAME.T.assign(Description="na")[["Description", *SAMPLES]].to_csv(sep="\t", index_label="Name")
    check(read(write("old.gct", "#1.2\n3\t6\n" + body), labels=write("state.cls", CLS)))
    states = "\t".join(["state", "na", *LABELS])
    check(read(write("new.gct", "#1.3\n3\t6\t1\t1\n" + body.replace("\n", f"\n{states}\n", 1))))
    with pytest.raises(InputError, match="--labels"):
        read("old.gct")
    with pytest.raises(InputError, match="promises 4 genes"):
        read(write("cut.gct", "#1.2\n4\t6\n" + body), labels="state.cls")


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("labels.cls", CLS),
        ("labels.cls", "6 2 1\n#ok ill\n" + " ".join(LABELS)),
        ("labels.txt", "\n".join(LABELS)),
        ("labels.txt", "\n".join(["state", *LABELS])),
        ("labels.csv", "".join(f"{sample},{label}\n" for sample, label in zip(SAMPLES, LABELS, strict=True))),
    ],
)
@pytest.mark.parametrize("text", [GENE_ROWS, FRAME.to_csv()])
def test_labels_for_samples_in_columns_or_rows(text, name, labels):
    check(read(write("table.txt", text), labels=write(name, labels)))


def test_sample_sheet_is_matched_by_name():
    numbered = FRAME.set_axis(["7157", "1956", "4609"], axis=1).T.to_csv(index_label="entrez")
    table = read(
        write("table.csv", numbered), labels=write("sheet.csv", SHEET + "S9,ok,d\n"), groups="donor", target="state"
    )
    check(table, ["7157", "1956", "4609"])
    assert (table.groups.tolist(), table.row_ids) == ([0, 0, 1, 1, 2, 2], SAMPLES)


def test_sample_names_that_r_has_rewritten():
    sheet = write("sheet.csv", SHEET.replace("S", "7-"))
    check(read(write("table.txt", GENE_ROWS.replace("S", "X7.")), labels=sheet, target="state"))


def test_samples_missing_from_the_sheet_are_counted():
    table = read(write("table.txt", GENE_ROWS), labels=write("sheet.csv", SHEET.replace("S2,", "S7,")), target="state")
    assert table.row_ids == ["S0", "S1", "S3", "S4", "S5"]
    assert "Left out 1 row without a label." in table.notes


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        (SHEET.replace("S", "T"), "Spell them alike"),
        (SHEET + "S1,ill,a\n", "more than one row for 'S1'"),
        (SHEET, "candidates are: 'state'"),
        ("ok\nill\nok\nill\nok\n", "5 labels"),
    ],
)
def test_bad_sample_sheet(sheet, message):
    with pytest.raises(InputError, match=message):
        read(write("table.txt", GENE_ROWS), labels=write("sheet.csv", sheet))


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize(
    ("transform", "expected"), [("log2", np.log2(X + 1)), ("log-cpm", np.log2(X / X.sum(1, keepdims=True) * 1e6 + 1))]
)
def test_transforms(transform, expected, is_sparse):
    io.savemat("table.mat", {"X": sparse.csc_array(X) if is_sparse else X, "y": CODES})
    assert_allclose(dense(read("table.mat", transform=transform).values), expected)


def test_counts_suggest_a_transform():
    counts = np.random.default_rng(0).lognormal(3, 2, (6, 600)).astype(int)
    np.savez("table.npz", X=counts, y=CODES)
    assert any("log-cpm" in note for note in read("table.npz").notes)
    assert not any("transform" in note for note in read("table.npz", transform="log-cpm").notes)


def test_new_samples_need_neither_the_annotation_nor_labels(tmp_path):
    platform = "#ID = probe\n!platform_table_begin\nID\tTitle\tGene Symbol\nTP53\ta\tp53 /// other\nMYC\tb\t---\n"
    job = DataSettings(
        path=write("table.txt", GENE_ROWS),
        labels=write("state.cls", CLS),
        annotation=write("platform.annot", platform),
        transform="log-cpm",
    )
    table = read_table(job)
    assert table.names == ["p53 [TP53]", "EGFR", "MYC"]
    assert read_table(job.model_copy(update={"drop": ["p5*"]})).names == ["EGFR", "MYC"]
    (tmp_path / "platform.annot").unlink()
    new = job.model_copy(update={"path": write("new.csv", FRAME[4:5].T[::-1].to_csv()), "labels": None})
    rows = read_new_rows(new, table.names[:2], {}, table.target)
    assert_allclose(rows.values, table.values[4:5, :2])
    assert (rows.row_ids, rows.labels) == (["S4"], None)
    write("new.csv", FRAME[GENES[:2]].to_csv())
    with pytest.raises(InputError, match="total count"):
        read_new_rows(new, table.names[:2], {}, table.target)


def test_heavy_libraries_load_only_for_their_formats():
    script = "import sys, islands.io.read; print({'numba', 'mpi4py', 'sklearn', 'h5py'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
