"""PLINK 1 binary genotypes: a .bed file, with its SNPs in a .bim file and its people in a .fam file."""

from pathlib import Path

import numpy as np
import pandas as pd

from islands.errors import InputError
from islands.io.formats.files import open_bytes
from islands.io.limits import check_shape
from islands.io.source import Source
from islands.io.table import GENOTYPES

_MAGIC = b"\x6c\x1b\x01"  # the last byte says that each SNP's genotypes stand together
# A byte holds four people, from its low bits up. Each gets their count of the first allele.
_COUNTS = np.array([2, np.nan, 1, 0], GENOTYPES)[np.arange(256)[:, None] >> np.arange(0, 8, 2) & 3]


def _six_columns(bed: Path, suffix: str) -> np.ndarray:
    path = bed.with_suffix(suffix)
    if not path.is_file():
        raise InputError(f"A PLINK .bed file needs {path.name} beside it. Copy the .bed, .bim and .fam files together.")
    try:
        cells = pd.read_csv(path, sep=r"\s+", header=None, dtype=str, keep_default_na=False).to_numpy(object)
    except ValueError:
        cells = np.empty((0, 0))
    if cells.shape[1] != 6 or (cells == "").any():
        raise InputError(f"Each line of {path.name} must have six fields. Write it again with plink --make-bed.")
    return cells


def _phenotypes(codes: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """1 is a control and 2 a case, with 0 and -9 for unknown. A file with a 0 and no 2 counts from 0 instead."""
    if not set(codes) <= {"0", "1", "2", "-9", "NA"}:
        return np.where(codes == "-9", "", codes), []
    control, case = "01" if "0" in codes and "2" not in codes else "12"
    notes = ["The .fam file has no phenotype 2, so 0 is read as a control and 1 as a case."] * (case == "1")
    return np.where(codes == case, "case", np.where(codes == control, "control", "")).astype(object), notes


def _is_counted(alleles: np.ndarray, others: np.ndarray) -> np.ndarray:
    """C or G is counted against A or T, and otherwise the allele that is later in the alphabet.

    Cohorts then agree whichever allele they list first and, but for A/T and C/G SNPs, whichever strand they typed.
    """
    is_strong, is_other_strong = (np.isin(side, ["C", "G"]) for side in (alleles, others))
    return np.where(is_strong == is_other_strong, alleles > others, is_strong)


def read_plink(path: Path) -> Source:
    with open_bytes(path) as stream:
        if stream.read(len(_MAGIC)) != _MAGIC:
            raise InputError("This is not a PLINK genotype file. Write one with plink --make-bed.")
        snps, people = _six_columns(path, ".bim"), _six_columns(path, ".fam")
        check_shape(len(people), len(snps))
        packed, width = np.frombuffer(stream.read(), np.uint8), -(-len(people) // 4)
    if len(packed) != width * len(snps):
        raise InputError(
            f"Its size does not fit the {len(snps):,} SNPs of the .bim file and the {len(people):,} people of the .fam "
            "file. Copy the three files together."
        )
    counts = _COUNTS[packed].reshape(len(snps), -1)[:, : len(people)]
    chromosomes, names, _, positions, first, second = snps.T
    np.subtract(2, counts, out=counts, where=_is_counted(second, first)[:, None])
    counts[(first == "0") | (second == "0")] = np.nan  # with one allele unknown, so is which of them is counted
    source = Source(np.asfortranarray(counts.T), np.where(names == ".", chromosomes + ":" + positions, names).tolist())
    families, persons, _, _, sexes, codes = people.T
    source.row_ids = (persons if len(set(persons)) == len(persons) else families + "_" + persons).tolist()
    phenotypes, notes = _phenotypes(codes)
    source.notes += notes
    source.traits = {"phenotype": phenotypes, "family": families, "sex": np.where(sexes == "0", "", sexes)}
    source.targets = ["phenotype"]
    return source
