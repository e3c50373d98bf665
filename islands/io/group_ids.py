"""Ids that several rows share: in a column, a sample sheet, or the rows' names."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from islands.io.identifiers import ID_NAME
from islands.io.resemblance import MOST_FEATURES, cells_at, evenly, label_agreement, ranked, usable_features
from islands.io.source import Source
from islands.io.spelling import categorise
from islands.io.table import Table

_INDIVIDUAL = r"patient|subject|subj|participant|person|individual|donor|volunteer|proband|speaker|animal|mouse|mrn"
_SAMPLE = r"sample|specimen|biopsy|case|customer|user"
_IF_NUMBERED = r"p|pt|pat|usubj|family|household|litter|rat|client|student|child|player"  # alone, these may be measured
_NUMBER = r"id|identifier|no|nr|nbr|num|number|name|code|barcode|key|#"


def _naming(units: str, numbered_units: str) -> re.Pattern[str]:
    return re.compile(
        rf"{units}|(?:.+[\W_])?(?:{numbered_units})[\W_]?(?:{_NUMBER})\.?|id[\W_]?(?:{numbered_units})", re.IGNORECASE
    )


_NAMES_AN_INDIVIDUAL = _naming(_INDIVIDUAL, f"{_INDIVIDUAL}|{_IF_NUMBERED}")
_NAMES_A_SAMPLE = _naming(_SAMPLE, _SAMPLE)
_REPLICATE_SUFFIX = re.compile(r"[\W_]+[a-z]*\d*\W*$|(?<=\d)[a-z]$", re.IGNORECASE)  # of P01_rep2, P01.1 and P01b
_REPLICATE_PREFIX = re.compile(r"^[^\W_]+")
_MOST_PARTS = 3  # of a stem
LEAST_GROUPS = 3  # one to test, and two for the search to validate across
_LEAST_UNNAMED = 10  # fewer values under an ordinary name are a category
_MOST_CATEGORIES = 20  # and so are this many words without a digit, or values of an id such as `site_id`
_EDGE_COLUMNS = 3  # numbers under an ordinary name are tried as ids only so near the table's edges
_FEW_ROWS = 8
_MOST_TRIED = 20
_PAIRS = 500


class GroupId(NamedTuple):
    name: str | None  # None for the rows' names
    codes: np.ndarray  # (rows,), -1 where it is missing
    is_measured: bool = False  # it may be a measurement of the individual, so it stays a feature


def repeated_ids(table: Table, source: Source, rows: np.ndarray) -> Iterator[GroupId]:
    """The surest first. `rows` are the source's rows that the table has.

    An individual's or a sample's id is known by its name. Without one, the first other id that repeats is taken, or
    else the first column whose rows prove to belong together.
    """
    words = [name for name in (*source.traits, *source.names) if not name[-1:].isdigit() and name != table.target]
    named = [name for pattern in (_NAMES_AN_INDIVIDUAL, _NAMES_A_SAMPLE) for name in filter(pattern.fullmatch, words)]
    sure: list[GroupId] = []
    unsure: list[GroupId] = []
    for name in dict.fromkeys([*named, *filter(ID_NAME.fullmatch, words)][:_MOST_TRIED]):
        codes, levels = _coded(source.cells(name)[rows])
        if len(levels) < LEAST_GROUPS or any(re.fullmatch(r"-?\d*\.\d*[1-9]\d*", level) for level in levels):
            continue
        has_digits = all(re.search(r"\d", level) for level in levels)
        is_bare_sample = re.fullmatch(_SAMPLE, name, re.IGNORECASE) and len(levels) <= 5
        is_sure = len(levels) > _MOST_CATEGORIES or (name in named and has_digits and not is_bare_sample)
        if is_sure and (name in named or not sure):
            sure.append(GroupId(name, codes))
        else:
            unsure.append(GroupId(name, codes))
    codes, levels = _coded(np.array(table.row_ids or [], object))
    if levels:  # numbers also repeat in the index of two frames that were joined, and dates in a panel's
        is_sure = all(re.fullmatch(r"[^\W\d].*\d.*", level) for level in levels)
        (sure if is_sure else unsure).append(GroupId(None, codes))
    yield from sure
    if not sure:
        candidates = [*unsure, *(one for one in _unnamed(table, source, rows) if one.codes.max() + 1 >= _LEAST_UNNAMED)]
        yield from next(([one] for one in candidates if _belong_together(table, one)), [])


def _coded(cells: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """As `categorise`, but with no levels unless a value repeats."""
    if len(pd.unique(cells)) < len(cells):
        codes, levels, _ = categorise(cells)
        if len(levels) < np.count_nonzero(codes >= 0):
            return codes, levels
    return np.full(len(cells), -1), []


def _stems(names: list[str]) -> Iterator[list[str]]:
    """What replicates' names may share: their first parts, as in TCGA-AB-1234-01A, or all but a suffix or a prefix."""
    parts = len(re.findall(r"[^\W_]+", names[0]))
    cuts = [re.compile(rf"^((?:[\W_]*[^\W_]++){{{kept}}}).*") for kept in range(1, min(parts - 1, _MOST_PARTS + 1))]
    for cut in cuts:
        yield [found[1] if (found := cut.match(name)) else name for name in names]
    for extra in [_REPLICATE_SUFFIX, _REPLICATE_PREFIX][:parts]:
        yield [extra.sub("", name) for name in names]


def _unnamed(table: Table, source: Source, rows: np.ndarray) -> Iterator[GroupId]:
    if table.row_ids and not table.row_ids[0].isdigit():
        for stems in _stems(table.row_ids):  # a few stems are tissues or treatments
            if min(len(rows) / 4, _MOST_CATEGORIES) <= len(set(stems)) <= len(rows) - _LEAST_UNNAMED:
                yield GroupId(None, pd.factorize(np.array(stems, object), sort=True)[0])
    for name in [name for name in source.traits if name not in (table.target, table.time)][:_MOST_TRIED]:
        yield GroupId(name, _coded(source.cells(name)[rows])[0])
    texts = [feature for feature, levels in table.levels.items() if _LEAST_UNNAMED <= len(levels) < len(rows)]
    every = range(len(table.names))
    for feature in dict.fromkeys([*texts[:_MOST_TRIED], *every[:_EDGE_COLUMNS], *every[-_EDGE_COLUMNS:]]):
        cells = cells_at(table, np.arange(len(rows)), np.array([feature]))[:, 0]
        if table.names[feature] != table.target and not (cells > np.floor(cells)).any():
            codes, values = pd.factorize(cells, sort=True)
            is_measured = len(values) > 0 and values[-1] - values[0] >= 2 * len(values)
            yield GroupId(table.names[feature], codes, bool(is_measured))


def _belong_together(table: Table, candidate: GroupId) -> bool:
    """Whether rows of one value share their label, and are closer than rows of that class with the next value.

    The next value, and not any other, so that a measurement such as age does not pass for an id. Words that have a
    few rows each and always one label need not be closer: they would give the label away by themselves.
    """
    codes, labels = candidate.codes, table.labels
    rows = np.flatnonzero(codes >= 0)
    rows = rows[np.lexsort((np.random.default_rng(0).random(len(rows)), codes[rows]))]
    pairs = evenly(np.flatnonzero(np.diff(codes[rows]) == 0), _PAIRS)
    if len(pairs) < _LEAST_UNNAMED or (agreement := label_agreement(labels, rows[pairs], rows[pairs + 1])) < 0.8:
        return False
    is_text = candidate.name in {table.names[feature] for feature in table.levels}
    if is_text and agreement == 1 and _MOST_CATEGORIES <= codes.max() >= len(rows) / _FEW_ROWS:
        return True
    keys = labels * (codes.max() + 1) + codes
    by_class = rows[np.argsort(keys[rows], kind="stable")]
    strangers = by_class[np.searchsorted(keys[by_class], keys[rows[pairs]], side="right") % len(rows)]
    trios = np.array([rows[pairs], rows[pairs + 1], strangers])[:, labels[strangers] == labels[rows[pairs]]]
    features = evenly(usable_features(table), MOST_FEATURES)
    features = features[[table.names[feature] != candidate.name for feature in features]]
    if trios.shape[1] < _LEAST_UNNAMED or not len(features):
        return False
    own, mate, stranger = np.split(ranked(cells_at(table, trios.ravel(), features)), 3)
    near, far = np.sum((own - mate) ** 2, axis=1), np.sum((own - stranger) ** 2, axis=1)
    return bool(near.mean() < 0.8 * far.mean() and (far - near).mean() > 4 * (far - near).std() / np.sqrt(len(far)))
