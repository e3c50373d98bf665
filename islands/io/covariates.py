"""The columns that are in every model, and those of a sample sheet that perhaps should be."""

import numpy as np
from scipy.special import chdtrc

from islands.errors import InputError
from islands.io.resemblance import evenly, ranked
from islands.io.reshaping import typed_cells
from islands.io.source import Source, dense, matching
from islands.io.spelling import MISSING, categorise, listing
from islands.io.table import Table

_CLOSE = 0.25  # a correlation; a factor of two groups that doubles the hazard has about this
_BY_CHANCE = 0.01  # for the whole sheet
_MOST_LEVELS = 50
_FEW_NUMBERS = 10
_ROWS_PER_LEVEL = 3
_MOST_ROWS = 3000  # of a larger table, an even sample shows what is close


def covariates_in(source: Source, patterns: list[str]) -> list[str]:
    """The columns and traits that data.covariates names, as the source spells them."""
    known, names = [*source.names, *source.traits], []
    for pattern in patterns:
        names += [known[at] for at in sorted(matching(pattern, known))] or [source.require(pattern, "data.covariates")]
    return list(dict.fromkeys(names))


def check_filled(source: Source, covariates: set[int], rows: np.ndarray) -> None:
    """An empty column would adjust for nothing, and nobody would notice."""
    for column in sorted(covariates):
        if MISSING.issuperset(source.spelt(column)[rows]):
            raise InputError(f"data.covariates: {source.names[column]!r} is empty. Fill it in, or name another column.")


def sheet_notes(table: Table, source: Source, rows: np.ndarray, used: set[str]) -> list[str]:
    """Name the traits, other than the `used`, that go closely with the outcome. `rows` are the table's."""
    names = [name for name in source.traits if name not in used]
    if table.covariates or not names:
        return []
    sample = evenly(np.arange(len(rows)), _MOST_ROWS)
    outcome = _outcome_scores(table, sample)
    independent = len(sample if table.groups is None else np.unique(table.groups[sample]))
    found = {}
    for name in names:
        scores, present = _trait_scores(name, source.traits[name][rows[sample]])
        strength, chance = _association(scores, outcome[present], independent * present.mean())
        if strength >= _CLOSE and chance * len(names) < _BY_CHANCE:
            found[name] = strength
    if not found:
        return []
    return [
        f"Among the facts about the samples, the outcome goes closely with "
        f"{listing(sorted(found, key=found.__getitem__, reverse=True), 10)}. A chosen feature may be a mere proxy. "
        "To choose features for what they add to such a column, list it in data.covariates."
    ]


def _outcome_scores(table: Table, rows: np.ndarray) -> np.ndarray:
    """(rows, scores): the classes, a number's ranks, or the log-rank test's events less those expected."""
    if table.outcome is None:
        return np.eye(len(table.classes))[table.labels[rows]]
    if table.task == "regression":
        return ranked(table.outcome[rows, None])
    _, places, counts = np.unique(table.outcome, return_inverse=True, return_counts=True)
    hazard = np.cumsum(np.bincount(places, table.labels) / np.cumsum(counts[::-1])[::-1])
    return (table.labels - hazard[places])[rows, None]


def _trait_scores(name: str, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(rows that have a value, scores), and the mask of those rows. A few numbers, such as batches, are categories."""
    column, (codes, levels, _) = typed_cells(name, cells), categorise(cells)
    if len(levels) <= min(_MOST_LEVELS if column.text else _FEW_NUMBERS, len(cells) / _ROWS_PER_LEVEL):
        return np.eye(len(levels))[codes[codes >= 0]], codes >= 0
    numbers = dense(column.numbers)
    present = np.isfinite(numbers[:, 0]) & (not column.text)
    return ranked(numbers[present]), present


def _association(ones: np.ndarray, others: np.ndarray, independent: float) -> tuple[float, float]:
    """The root of Pillai's trace less what chance gives, and its p-value.

    That is Spearman's correlation for two rankings, and the root of chi-squared over the rows for two categories.
    """
    if len(ones) < 2:
        return 0.0, 1.0
    bases = [np.linalg.svd(scores - scores.mean(axis=0), full_matrices=False) for scores in (ones, others)]
    left, right = (vectors[:, sizes > 1e-8] for vectors, sizes, _ in bases)
    trace, freedom = np.sum((left.T @ right) ** 2), left.shape[1] * right.shape[1]
    if not freedom:
        return 0.0, 1.0
    return float(np.sqrt(max(trace - freedom / len(ones), 0))), float(chdtrc(freedom, independent * trace))
