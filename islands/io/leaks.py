"""What the labels show about a table: classes that are too small, and columns that give the outcome away."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy.special import gammaln

from islands.io.follow_up import censoring_notes, follow_up_columns
from islands.io.notes import leak_notes
from islands.io.restating import BY_CHANCE, restating_classes, restating_numbers
from islands.io.small_classes import learnable, small_class_notes
from islands.io.source import Source, dense
from islands.io.spelling import listing
from islands.io.table import Table
from islands.settings import DataSettings

STRAY_ROWS = 2  # a value with no more rows than this may be a slip of the pen


def checked_against_labels(
    table: Table, source: Source, rows: np.ndarray, settings: DataSettings, declared: Collection[int]
) -> Table:
    """`rows` is the mask of the source's rows that the table has, and `declared` the columns of data.categorical."""
    studied = learnable(table, settings)
    exempt = {source.names[column] for column in declared} | {
        table.names[feature] for feature in (*table.identifiers, *table.covariates)
    }
    has_classes = table.task != "regression" and np.ptp(table.labels) > 0
    texts = [feature for feature in table.levels if has_classes and table.names[feature] not in exempt]
    suspects, tried = texts, len(texts)
    if has_classes and table.task == "survival":  # no measurement foretells just which rows get censored
        numbers = [at for at in restating_classes(table) if at not in table.levels and table.names[at] not in exempt]
        suspects, tried = texts + numbers, len(table.names)
    restating = [
        feature
        for feature in suspects
        if _chance_of_match(dense(studied.values[:, [feature]])[:, 0], studied.labels) * tried < BY_CHANCE
    ]
    notes = small_class_notes(table, settings, source.lines, rows) + censoring_notes(table)
    if restating:
        notes.append(
            f"Never chosen, as they restate the label with one value for each class: "
            f"{listing(table.names[feature] for feature in restating)}. select.include overrides this."
        )
    times = set(follow_up_columns(table, source, rows))
    if table.task == "survival":
        times |= set(restating_numbers(table))
    if times := times.difference(table.identifiers, table.covariates):
        names = listing(table.names[feature] for feature in sorted(times))
        notes.append(
            f"Never chosen, as they restate the time or are further outcomes: {names}. select.include overrides this."
            if table.task == "survival"
            else f"Never chosen, as a follow-up time is part of the outcome: {names}. To study the time until the "
            "event, name it with --time. select.include overrides this."
        )
    identifiers = sorted([*table.identifiers, *restating, *times])
    notes += leak_notes(replace(studied, identifiers=identifiers))
    return replace(table, identifiers=identifiers, notes=table.notes + notes)


def _chance_of_match(codes: np.ndarray, labels: np.ndarray) -> float:
    """How likely shuffled rows are to map one to one to the classes, or 1 if these do not.

    Blanks and stray values are passed over, unless a blank is itself the value of one class.
    """
    values, classes = np.nan_to_num(codes, nan=-1).astype(np.intp) + 1, int(labels.max()) + 1
    sizes = np.bincount(values)
    usual = sizes > (STRAY_ROWS if np.count_nonzero(sizes[1:]) > classes else 0)
    usual[0] &= usual.sum() == classes
    kept = usual[values]
    if usual.sum() != classes or kept.mean() < 0.5 or sizes[1:][~usual[1:]].sum() > len(labels) / 10:
        return 1
    values, labels = values[kept], labels[kept]
    value_of = np.full(classes, -1)
    value_of[labels] = values
    if value_of.min() < 0 or (value_of[labels] != values).any():
        return 1
    counts = np.bincount(labels)
    swaps = gammaln(np.unique(counts, return_counts=True)[1] + 1).sum()  # classes of one size may trade values
    return float(np.exp(swaps + gammaln(counts + 1).sum() - gammaln(len(labels) + 1)))
