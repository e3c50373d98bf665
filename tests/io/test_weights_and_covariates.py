"""Row weights, and the columns that are in every model."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from islands.errors import InputError
from islands.io.build import table_from_memory
from islands.io.digest import digest
from islands.io.read import read_new_rows, read_table
from islands.io.source import dense
from islands.settings import DataSettings

ROWS = 120
RANDOM = np.random.default_rng(1)
GENES = pd.DataFrame(RANDOM.poisson(50, (ROWS, 4)), [f"S{row}" for row in range(ROWS)], ["g1", "g2", "g3", "g4"])
WEIGHTS = RANDOM.integers(1, 5, ROWS) / 2
ILL, IS_MALE = RANDOM.integers(2, size=(2, ROWS))
AGE = RANDOM.integers(30, 80, ROWS)
SHEET = pd.DataFrame({"age": AGE, "sex": np.where(IS_MALE, "male", "female"), "ill": ILL}, GENES.index)
TABLE = GENES.join(SHEET)


@pytest.fixture
def files(tmp_path):
    def files(frame, sheet=None, **settings):
        frame.to_csv(path := tmp_path / "table.csv")
        if sheet is not None:
            sheet.to_csv(labels := tmp_path / "sheet.csv", sep=";", decimal=",", index_label="sample")
            settings["labels"] = str(labels)
        return DataSettings(path=str(path), **settings)

    return files


def test_weights_are_no_feature(files):
    table = read_table(files(TABLE.assign(w=WEIGHTS), weights="w"))
    assert (table.target, table.names) == ("ill", list(TABLE)[:-1])
    assert_array_equal(table.weights, WEIGHTS)
    plain, equal = read_table(files(TABLE)), read_table(files(TABLE.assign(w=3), weights="w"))
    assert equal.weights is None and digest(equal) == digest(plain) != digest(table)


def test_weights_in_a_sheet_that_lacks_a_sample(files):
    table = read_table(files(GENES.T, SHEET.assign(w=WEIGHTS)[:0:-1], weights="w", target="ill"))
    assert_array_equal(table.weights, WEIGHTS[1:])


@pytest.mark.parametrize("settings", [{"target": "ill"}, {"target": "g1"}, {"target": "ill", "time": "g1"}])
def test_rows_of_weight_zero_change_nothing(files, settings):
    clean = TABLE.assign(w=WEIGHTS, patient=np.arange(ROWS))
    junk = clean[:40].assign(w=0, g1=-5, g2="failed", g3=1e9, sex="other", ill=7).rename(index="junk{}".format)
    mixed = pd.concat([junk[:20], clean, junk[20:]])
    ours, theirs = (read_table(files(frame, weights="w", **settings)) for frame in (mixed, clean))
    assert digest(ours) == digest(theirs)
    assert (ours.row_ids, ours.identifiers) == (theirs.row_ids, theirs.identifiers)
    assert_array_equal(ours.reading.bounds, theirs.reading.bounds)


@pytest.mark.parametrize("X", [sparse.csr_array(GENES), GENES.assign(dose=pd.Categorical(["5 mg", "10 mg"] * 60))])
def test_rows_of_weight_zero_in_memory(X):
    weights, groups, settings = np.where(AGE < 40, 0, WEIGHTS), np.arange(ROWS) // 4, DataSettings()
    kept = weights > 0
    table = table_from_memory(X, np.where(kept, ILL, 2), groups, settings, weights)
    assert digest(table) == digest(table_from_memory(X[kept], ILL[kept], groups[kept], settings, weights[kept]))


def test_the_weights_follow_the_rows_of_a_small_class_out():
    table = table_from_memory(GENES, np.append(2, ILL[1:]), None, DataSettings(), WEIGHTS)
    assert_array_equal(table.weights, WEIGHTS[1:])


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.append(-1, WEIGHTS[1:]), "negative, but the row 'S0' has -1"),
        (np.append(np.nan, WEIGHTS[1:]), "missing or infinite in 1 row"),
        (0 * WEIGHTS, "all zero"),
        (["heavy"] * ROWS, "numbers"),
    ],
    ids=["negative", "missing", "zero", "words"],
)
def test_bad_weights(files, weights, message):
    with pytest.raises(InputError, match=message):
        read_table(files(TABLE.assign(w=weights), weights="w"))
    with pytest.raises(InputError, match=message):
        table_from_memory(GENES, ILL, None, DataSettings(), weights)


def test_covariates_from_the_table_or_the_sheet(files):
    settings = {"covariates": ["Age", "sex"], "transform": "log-cpm"}
    table = read_table(files(TABLE, **settings))
    assert (table.names[4:], table.covariates, table.levels) == (["age", "sex"], [4, 5], {5: ["female", "male"]})
    assert_array_equal(table.values[:, 4:].T, [AGE, IS_MALE])
    assert_array_equal(table.values[:, :4], read_table(files(GENES.assign(ill=ILL), transform="log-cpm")).values)
    assert digest(table) == digest(read_table(files(GENES.T, SHEET[::-1], **settings)))
    assert digest(read_table(files(TABLE, covariates="age"))) != digest(read_table(files(TABLE)))

    model = (["g2", "age", "sex"], {2: table.levels[5]}, "ill", table.classes, table.reading.of(np.array([1, 4, 5])))
    for frame, sheet in ((TABLE, None), (GENES.T, SHEET[::-1]), (GENES.T, SHEET[["age", "sex"]])):
        rows = read_new_rows(files(frame, sheet, **settings), *model)
        assert_array_equal(rows.values, table.values[:, [1, 4, 5]])
    assert rows.labels is None
    with pytest.raises(InputError, match=r"lacks: 'age', 'sex'.*--labels"):
        read_new_rows(files(GENES.T, **settings), *model)


def test_covariates_beside_a_sparse_table(tmp_path):
    (tmp_path / "x.svm").write_text("".join(f"{ill} 1:{count}\n" for ill, count in zip(ILL, GENES.g1, strict=True)))
    SHEET.to_csv(tmp_path / "sheet.csv", index=False)
    job = DataSettings(path=str(tmp_path / "x.svm"), labels=str(tmp_path / "sheet.csv"), covariates=["age", "s*"])
    assert_array_equal(dense(read_table(job).values).T, [GENES.g1, AGE, IS_MALE])


@pytest.mark.parametrize("groups", ["auto", "patient_id"])
def test_a_covariate_is_never_an_identifier(files, groups):
    frame = TABLE.assign(patient_id=np.arange(ROWS) // 3, ward=np.where(ILL, "A", "B"))
    table = read_table(files(frame, covariates=["patient_id", "ward"], groups=groups))
    assert (table.covariates, table.identifiers, table.groups.max()) == ([6, 7], [], ROWS // 3 - 1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": "age"}, "is the target"),
        ({"time": "age"}, "also in data.time"),
        ({"weights": "age"}, "also in data.weights"),
        ({"drop": "a*"}, "also in data.drop"),
        ({"drop": ["g*", "s*"]}, "No features are left"),
        ({"covariates": "agee"}, "Did you mean 'age'"),
        ({"covariates": "stage"}, "'stage' is empty"),
    ],
)
def test_bad_covariates(files, settings, message):
    with pytest.raises(InputError, match=message):
        read_table(files(TABLE.assign(stage=np.nan)[["stage", *TABLE]], **{"covariates": "age"} | settings))


def test_a_sheet_keeps_its_decimal_mark(files):
    sheet = SHEET.assign(w=WEIGHTS, price=[f"{age}.250" for age in AGE])
    assert_array_equal(read_table(files(GENES, sheet, target="price")).outcome, 1000 * AGE + 250)


@pytest.mark.parametrize(
    ("outcome", "time", "cause"),
    [
        ({"y": IS_MALE ^ (RANDOM.random(ROWS) < 0.2)}, None, "sex"),
        ({"y": AGE + RANDOM.normal(0, 20, ROWS)}, None, "age"),
        ({"y": RANDOM.random(ROWS) < 0.8, "days": RANDOM.exponential(np.where(IS_MALE, 1, 4))}, "days", "sex"),
    ],
    ids=["classification", "regression", "survival"],
)
def test_a_sheets_column_that_goes_with_the_outcome_is_named(files, outcome, time, cause):
    def notes(**settings):
        table = read_table(files(GENES.T, SHEET.assign(**outcome), target="y", time=time, **settings))
        return [note for note in table.notes if "data.covariates" in note]

    [note] = notes()
    assert f"closely with {cause!r}." in note and not notes(covariates=cause)
