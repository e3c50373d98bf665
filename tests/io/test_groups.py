"""data.groups: the rows that are found to belong together, and those that are left apart."""

import numpy as np
import pandas as pd
import pytest
from dependent_rows import labelled, noise, oversampled, replicates, table_of, with_first
from scipy import sparse
from sklearn import datasets

from islands.io.build import table_from_memory
from islands.io.describe import describe_text
from islands.io.read import read_table
from islands.settings import DataSettings

seeds = pytest.mark.parametrize("seed", range(2))


def are_same_groups(found, wanted):
    return found is not None and np.array_equal(pd.factorize(found)[0], pd.factorize(np.asarray(wanted))[0])


def loose_replicates(seed=0):
    """Too far apart to pass for near copies, so only an id can join them."""
    frame, who = replicates(np.random.default_rng(seed), spread=1.0)
    assert table_of(frame).groups is None
    return frame, who


SPELLINGS = {
    "text": lambda who: [f"P{number}" for number in who],
    "counted": lambda who: who + 1,
    "scattered": lambda who: (who * 7919 + 13) % 100_003,
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("name", ["patient_id", "Subject", "donor", "Sample ID", "PatientNo", "USUBJID", "id", "Kuh"])
def test_a_repeated_id_makes_the_groups(name, spelling):
    frame, who = loose_replicates()
    table = table_of(with_first(frame, name, SPELLINGS[spelling](who)))
    assert are_same_groups(table.groups, who)
    assert table.identifiers == ([] if (name, spelling) == ("Kuh", "scattered") else [0])  # it may be a measurement
    assert f"Rows with the same {name!r} stay together" in describe_text(table)


def test_an_id_counts_though_it_is_dropped_or_has_gaps_or_its_rows_differ_in_class():
    frame, who = loose_replicates()
    ids = np.array(SPELLINGS["text"](who), object)
    frame = with_first(labelled(frame, np.arange(180) % 2), "patient", np.where(who == 0, None, ids))
    assert are_same_groups(table_of(frame, drop="patient").groups, np.where(who == 0, -np.arange(180), who))


@pytest.mark.parametrize(
    "index",
    [
        lambda who: pd.Index(SPELLINGS["text"](who)),
        lambda who: pd.Index(who),
        lambda who: pd.Index([f"M{number}_rep{row % 3 + 1}" for row, number in enumerate(who)]),
        lambda who: pd.MultiIndex.from_arrays([who, np.arange(len(who)) % 3]),
    ],
)
def test_ids_in_the_index(index):
    frame, who = loose_replicates()
    assert are_same_groups(table_of(frame.set_axis(index(who))).groups, who)


def test_ids_in_a_sample_sheet(tmp_path):
    frame, who = loose_replicates()
    samples = [f"GSM{row}" for row in range(len(who))]
    frame.iloc[:, :-1].set_axis(samples).T.to_csv(tmp_path / "genes.csv", index_label="gene")
    sheet = pd.DataFrame({"sample": samples, "individual": who, "outcome": frame.outcome})
    sheet[::-1].to_csv(tmp_path / "sheet.csv", index=False)
    job = DataSettings(path=str(tmp_path / "genes.csv"), labels=str(tmp_path / "sheet.csv"), target="outcome")
    assert are_same_groups(read_table(job).groups, who)


def test_the_patient_wins_over_ids_that_cut_across_patients():
    frame, who = loose_replicates()
    frame = with_first(with_first(frame, "patient_id", who), "sample_no", np.arange(180) % 3)
    assert are_same_groups(table_of(with_first(frame, "doctor_id", np.arange(180) % 25)).groups, who)


@seeds
@pytest.mark.parametrize("jitter", [0, 0.001, 0.05])
def test_copies_make_the_groups(seed, jitter):
    frame, who = oversampled(np.random.default_rng(seed), jitter)
    groups = table_of(with_first(frame, "id", np.arange(len(who)))).groups
    assert len(set(zip(who, groups, strict=True))) == 150 and len(set(groups)) > 125


@seeds
@pytest.mark.parametrize(
    ("spread", "patients", "each", "columns"),
    [(0.2, 60, 3, 20), (0.5, 40, 3, 500), (0.02, 1000, 3, 10), (0.1, 30, 12, 8)],
)
def test_replicates_without_an_id_make_the_groups(seed, spread, patients, each, columns):
    frame, who = replicates(np.random.default_rng(seed), spread, patients, each, columns)
    groups = (table := table_of(frame)).groups
    assert table.order is None
    assert (
        len(set(zip(who, groups, strict=True))) < 1.02 * patients and len(set(groups)) > 0.8 * patients
    )  # joining two patients does no harm


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
def test_copies_among_many_categories(form):
    frame, who = oversampled(np.random.default_rng(0), columns=30)
    table = table_from_memory(form((frame.iloc[:, :-1] > 0.3).to_numpy(float)), frame.outcome, None, DataSettings())
    assert are_same_groups(table.groups, who)


@seeds
@pytest.mark.parametrize("rows", [60, 500, 5000])
@pytest.mark.parametrize(("columns", "levels"), [(2, 3), (6, 2), (12, 2), (6, 4), (3, 30)])
def test_equal_rows_of_a_few_categories_stay_apart(seed, rows, columns, levels):
    random = np.random.default_rng(seed)
    shared = random.normal(size=(rows, 1))
    codes = pd.DataFrame(np.digitize(shared + noise(random, rows, columns), np.linspace(-2, 2, levels + 1)[1:-1]))
    for frame in (codes.add_prefix("c"), pd.get_dummies(codes.astype(str), dtype=int)):
        assert table_of(labelled(frame, shared[:, 0] > 0)).groups is None


@seeds
def test_categories_and_measurements_are_not_ids(seed):
    random = np.random.default_rng(seed)
    age, code = random.integers(20, 80, 600), random.integers(60, size=600)
    aged = with_first(noise(random, 600).add(age / 5, axis=0), "age", age)
    postcodes = with_first(noise(random, 600), "postcode", [f"Z{number}" for number in code])
    words = {"patient": ["in", "out", "day"], "sample": [1, 2, 3], "site_id": range(6), "family": range(9)}
    named = noise(random, 600).assign(**{name: random.choice(levels, 600) for name, levels in words.items()})
    joined = pd.concat([noise(random, 300), noise(random, 300)])
    for frame, is_ill in ((aged, age > 50), (postcodes, code % 2), (named, code % 2), (joined, code % 2)):
        assert table_of(labelled(frame, is_ill)).groups is None


@seeds
@pytest.mark.parametrize(("rows", "columns", "clusters"), [(100, 3, 2), (300, 4, 6), (60, 200, 4), (300, 20, 15)])
def test_compact_classes_are_not_replicates(seed, rows, columns, clusters):
    x, cluster = datasets.make_blobs(rows, columns, centers=clusters, random_state=seed)
    assert table_from_memory(x, cluster if clusters > 6 else cluster % 2, None, DataSettings()).groups is None


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits"])
def test_nothing_is_found_in_the_examples(name):
    table = read_table(DataSettings(path=f"example:{name}"))
    assert table.groups is None and table.order is None


def test_the_job_overrides_what_would_be_found():
    frame, who = replicates(np.random.default_rng(0))
    frame = with_first(with_first(frame, "patient_id", who), "ward", who // 10)
    loose = table_of(frame, groups=None)
    assert loose.groups is None and loose.order is None
    assert are_same_groups(table_of(frame, groups="ward").groups, who // 10)
    given = table_from_memory(frame.iloc[:, :-1], frame.outcome, who // 5, DataSettings())
    assert are_same_groups(given.groups, who // 5)


def test_batches_that_go_with_the_class_are_noted():
    batch, mixed = np.arange(100) // 20, np.arange(100) % 2 == 0
    frame = with_first(noise(np.random.default_rng(0), 100), "batch", batch)
    confounded = table_of(labelled(frame, np.where(batch < 3, batch != 1, mixed)), groups="batch")
    assert "'batch' and the class go together: 3 of the 5 groups hold one class alone" in confounded.notes[-1]
    assert "go together" not in " ".join(table_of(labelled(frame, mixed), groups="batch").notes)


@pytest.mark.parametrize("form", ["TCGA-AB-{0:04}-0{1}A-11R", "p{0}_slice{1}.png", "rep{1}_P{0}", "P{0}_V{1}_rep1"])
def test_the_individual_is_part_of_a_longer_name(form):
    random = np.random.default_rng(0)
    patients = np.repeat(np.arange(60), 3)
    frame = noise(random, 60).iloc[patients].reset_index(drop=True) + 0.8 * noise(random, 180)
    names = [form.format(patient, row % 3) for row, patient in enumerate(patients)]
    frame = labelled(with_first(frame, "barcode", names), random.random(60)[patients] < 0.5)
    assert are_same_groups(table_of(frame).groups, patients)
    assert table_of(labelled(with_first(noise(random, 180), "barcode", names), random.random(180) < 0.5)).groups is None
