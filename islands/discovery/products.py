"""Scanning all pairs, and all triples, of some columns for products that go with the residuals.

The scores of a block of pairs are one matrix product, (U r) U'. Only the best are kept, to be tested properly.
"""

import math
from dataclasses import dataclass

import numpy as np

from islands.discovery.terms import Sample, factors, terms_of
from islands.parallel import halting
from islands.parallel.plans import Plan, Shared, Task, allocate

MOST_ROWS = 4000  # of a scan
_KEPT = 100  # products, from a block and from a whole scan
_BLOCK = 1024  # columns along each side of a block of pairs
_TRIPLE_WORK = 4e9  # multiply-adds in one task


@dataclass(frozen=True)
class _Scan(Shared):
    factors: np.ndarray  # (columns, rows)
    residuals: np.ndarray  # (outputs, rows), of length 1


def _best(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places and sizes of a matrix's largest scores. Only each row's best is looked at, which is far quicker."""
    np.abs(scores, out=scores)
    partners = scores.argmax(axis=1)
    sizes = scores[np.arange(len(scores)), partners]
    rows = np.argsort(-sizes, kind="stable")[:_KEPT]
    rows = rows[sizes[rows] > 0]
    return np.column_stack([rows, partners[rows]]), sizes[rows]


def _among(factors: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return _best(np.triu((factors * weights) @ factors.T, 1))


def _pairs(scan: _Scan, first: int, second: int) -> list[tuple[np.ndarray, np.ndarray]]:
    ours, theirs = scan.factors[first : first + _BLOCK], scan.factors[second : second + _BLOCK]
    found = [_among(ours, own) if first == second else _best((ours * own) @ theirs.T) for own in scan.residuals]
    return [(places + np.array([first, second]), sizes) for places, sizes in found]


def _triples(scan: _Scan, leads: range) -> list[tuple[np.ndarray, np.ndarray]]:
    found = []
    for lead in leads:
        halting.check()
        for own in scan.residuals:
            places, sizes = _among(scan.factors[lead + 1 :], own * scan.factors[lead])
            found.append((np.column_stack([np.full(len(places), lead), places + lead + 1])[:3], sizes[:3]))
    return found


def _factors(sample: Sample, columns: np.ndarray, rows: int) -> tuple[np.ndarray, None]:
    return factors(sample, columns, rows), None


def best_products(sample: Sample, columns: np.ndarray, order: int, residuals: np.ndarray) -> Plan[np.ndarray]:
    """The most promising terms among all products of `order` of these columns, which are ascending."""
    count, rows = len(columns), min(sample.rows, MOST_ROWS)
    if count < order:
        return terms_of(columns[:0, None])
    table, starts = (yield from allocate((count, rows), np.float32)), range(0, count, _BLOCK)
    yield [Task(_factors, (sample, columns[at : at + _BLOCK], rows), into=table[at : at + _BLOCK]) for at in starts]
    residuals = residuals[:, :rows] - residuals[:, :rows].mean(axis=1, keepdims=True)
    scan = _Scan(table, residuals / (np.linalg.norm(residuals, axis=1, keepdims=True) + 1e-12))
    if order == 2:
        tasks = [Task(_pairs, (scan, first, second)) for first in starts for second in starts if first <= second]
    else:
        parts = min(math.ceil(count**3 / 3 * residuals.size / _TRIPLE_WORK), count - 2)
        tasks = [Task(_triples, (scan, range(part, count - 2, parts))) for part in range(parts)]
    places, sizes = map(np.concatenate, zip(*(found for block in (yield tasks) for found in block), strict=True))
    return np.unique(terms_of(columns[places[np.argsort(-sizes, kind="stable")[:_KEPT]]]), axis=0)
