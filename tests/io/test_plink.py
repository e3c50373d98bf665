import numpy as np
import pytest

from islands import InputError
from islands.io.formats.plink import read_plink
from islands.io.read import read_table
from islands.settings import DataSettings

G_COUNTS = np.array([[0, 2, 1], [1, 2, 0], [2, np.nan, 0], [1, 0, 2], [0, 1, 1], [2, 2, 0], [0, 0, 1]])


def write(folder, phenotypes, first="G"):
    """As PLINK's manual describes the files."""
    bits = {2: "00", 1: "10", 0: "11"}
    content = bytearray(b"\x6c\x1b\x01")
    for snp in (G_COUNTS if first in "GC" else 2 - G_COUNTS).T:
        pairs = [bits.get(count, "01") for count in snp]
        content += bytes(int("".join(pairs[at : at + 4][::-1]), 2) for at in range(0, len(pairs), 4))
    (folder / "study.bed").write_bytes(content)
    alleles = {"G": "G\tA", "A": "A\tG", "C": "C\tT", "T": "T\tC"}[first]
    (folder / "study.bim").write_text("".join(f"7\t{name}\t0\t500\t{alleles}\n" for name in ("rs1", "rs2", ".")))
    (folder / "study.fam").write_text("".join(f"0 p{at} 0 0 1 {code}\n" for at, code in enumerate(phenotypes.split())))
    return DataSettings(path=str(folder / "study.bed"))


@pytest.mark.parametrize("first", "GACT")
@pytest.mark.parametrize("phenotypes", ["2 1 2 1 1 2 0", "1 0 1 0 0 1 -9"])
def test_genotypes_do_not_depend_on_which_allele_is_first_or_on_the_strand(tmp_path, first, phenotypes):
    table = read_table(write(tmp_path, phenotypes, first))
    np.testing.assert_array_equal(table.values, G_COUNTS[:6])
    assert table.names == ["rs1", "rs2", "7:500"] and table.row_ids == [f"p{at}" for at in range(6)]
    assert (table.labels == table.positive).tolist() == [True, False, True, False, False, True]
    assert table.classes[table.positive] == "case"


@pytest.mark.parametrize(
    ("suffix", "content", "message"),
    [
        (".bim", None, "needs study.bim beside it"),
        (".fam", b"0 p0 0 0 1 2\n", "does not fit the 3 SNPs"),
        (".fam", b"0 p0 0 0 1 2\n0 p1\n", "six fields"),
        (".bed", b"chr1\t100\t200\n", "not a PLINK genotype file"),
    ],
)
def test_a_broken_set_of_files_is_named(tmp_path, suffix, content, message):
    settings, path = write(tmp_path, "2 1 2 1 1 2 1"), tmp_path / f"study{suffix}"
    path.write_bytes(content) if content else path.unlink()
    with pytest.raises(InputError, match=message):
        read_table(settings)


def test_a_cohort_of_controls_alone_has_no_case(tmp_path):
    write(tmp_path, "1 1 1 1 1 1 -9")
    assert read_plink(tmp_path / "study.bed").traits["phenotype"].tolist() == ["control"] * 6 + [""]
