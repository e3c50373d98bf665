"""Each feature's q-value, and the interactions, from a run's training rows.

Every column is tested as a line and as three curves: alone, and against the residuals of a stepwise model. Products of
two and three columns are tested against those residuals. A feature's p-value is its best test's, multiplied by the
number of tests that it had (a weighted Bonferroni bound), and Benjamini and Hochberg's method gives the q-values.
"""

import math
from dataclasses import dataclass

import numpy as np

from islands.discovery import products
from islands.discovery.scores import log_p_values, q_values, z_scores
from islands.discovery.stepwise import grown, residuals_of, retested, tested
from islands.discovery.terms import DEGREE, DEGREES, Sample, covariate_terms, curves, order_of, terms_of, values
from islands.parallel.plans import Plan, Task, call
from islands.prepare.encoding import EFFECT, Encoding
from islands.prepare.problem import Problem

_MOST_ROWS = 20_000
_SURE = 0.05  # an interaction is reported if a scan of noise would find one as strong less often than this
# How a feature's allowance for error is shared among its tests. Lines are the commonest effects, and get the most.
_CURVE_SHARES, _PRODUCT_SHARES = np.array([0.72, 0.1, 0.05, 0.03]), {2: 0.08, 3: 0.02}
_ALONE = 0.25  # the part of the lines' and curves' shares that goes to tests without the model
_PAIRS = math.comb(5000, 2)  # scanned at effort 1
_TRIPLES = math.comb(200, 3)  # at effort 1 and products.MOST_ROWS rows; fewer rows can confirm far fewer
_SCANNED_OUTPUTS = 3  # of a target with more, products are scanned for those with the most left to explain
# A category's effect is learnt from the labels of its other rows. By chance its scores then spread sqrt(2) times as
# widely, with a longer tail.
_EFFECT_SPREAD = 1.7
_RESCANNED = 3000  # columns
_CANDIDATES = 150  # terms that are offered to the model at a time
_BLOCK_CELLS = 1 << 21


@dataclass(frozen=True)
class Discoveries:
    q_values: np.ndarray  # (features,); 1 for one that was not tested
    interactions: np.ndarray  # (interactions, 3): their features, padded with -1, the surest first
    interaction_p: np.ndarray  # theirs, multiplied by the number of products scanned
    modelled: np.ndarray  # the features of the stepwise model, in their order of entry
    pair_share: float  # of all pairs, which the scan covered
    full_effort: float  # at which it would cover them all

    @property
    def seeds(self) -> list[np.ndarray]:
        """Subsets for the islands to start from, since breeding one feature at a time seldom finds an interaction."""
        return [*(own[own >= 0] for own in self.interactions), self.modelled] if len(self.interactions) else []


def _scan_block(sample: Sample, columns: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    found = [
        log_p_values(z_scores(x, residuals, sample.groups) / sample.spread[columns, None] ** degree)
        for degree, x in zip(DEGREES, curves(sample, columns), strict=True)
    ]
    return np.column_stack(found)


def _scan(sample: Sample, columns: np.ndarray, residuals: np.ndarray) -> Plan[np.ndarray]:
    """(columns, degrees): each line's and curve's log p-value, over its share."""
    cells = min(int(sample.columns.starts[-1]), len(columns) * sample.rows)
    blocks = np.array_split(columns, min(cells // _BLOCK_CELLS + 1, len(columns)))
    found = yield [Task(_scan_block, (sample, block, residuals)) for block in blocks]
    return np.vstack(found) - np.log(_CURVE_SHARES)


def _rescan(sample: Sample, alone: np.ndarray, residuals: np.ndarray) -> Plan[np.ndarray]:
    """As `_scan`, of the columns that do best alone. The others are not tested again."""
    scanned, places = np.full_like(alone, np.inf), np.sort(np.argsort(alone.min(axis=1), kind="stable")[:_RESCANNED])
    scanned[places] = yield from _scan(sample, sample.tested[places], residuals)
    return scanned


def _offer_curves(sample: Sample, model: np.ndarray, scanned: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    places, degrees = np.unravel_index(np.argsort(scanned, axis=None, kind="stable")[:_CANDIDATES], scanned.shape)
    terms = terms_of(sample.tested[places, None])
    terms[:, DEGREE] = np.array(DEGREES)[degrees]
    return grown(sample, model, terms, np.log(len(sample.tested) / _CURVE_SHARES[degrees]))


def _affordable(products: float, order: int, most: int) -> int:
    """The most columns of which there are no more than so many products."""
    count = min(most, int((products * math.factorial(order)) ** (1 / order)) + order)
    while count and math.comb(count, order) > products:
        count -= 1
    return count


def _is_mixed(sample: Sample, terms: np.ndarray) -> np.ndarray:
    """Whether each product's columns all belong to different features."""
    features = np.append(sample.owners, -1)[terms[:, :DEGREE]]
    return (features[:, 0] != features[:, 1]) & (features[:, 1] != features[:, 2])


def _conclude(
    sample: Sample, model: np.ndarray, alone: np.ndarray, scanned: np.ndarray, terms: np.ndarray, widths: dict[int, int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each tested feature's log p-value; and the model's products, with their own."""
    order, kept = order_of(model), retested(sample, model)
    places, degrees = np.searchsorted(sample.tested, model[order == 1, 0]), model[order == 1, DEGREE] - 1
    scanned = scanned.copy()
    scanned[places, degrees] = kept[order == 1] - np.log(_CURVE_SHARES[degrees])
    best = np.minimum(alone - np.log(_ALONE), scanned - np.log(1 - _ALONE)).min(axis=1)
    residuals = residuals_of(sample, values(sample, model))
    found = np.append(kept[order > 1], tested(sample, terms, values(sample, terms), residuals))
    for term, log_p in zip(np.vstack([model[order > 1], terms]), found, strict=True):
        columns = term[:DEGREE][term[:DEGREE] >= 0]
        partners = math.comb(widths[len(columns)] - 1, len(columns) - 1)
        places = np.searchsorted(sample.tested, columns)
        best[places] = np.minimum(best[places], log_p + np.log(partners / _PRODUCT_SHARES[len(columns)]))
    _, firsts, counts = np.unique(sample.owners[sample.tested], return_index=True, return_counts=True)
    tries = [math.log(math.comb(widths[own], own)) for own in order[order > 1].tolist()]
    return np.minimum.reduceat(best, firsts) + np.log(counts), model[order > 1], kept[order > 1] + tries


def _sample(problem: Problem, encoding: Encoding, features: np.ndarray, covariates: np.ndarray) -> Sample:
    target = problem.target[:_MOST_ROWS]
    known = covariate_terms(problem.columns, covariates, len(target))
    spread = np.where(encoding.level <= EFFECT, _EFFECT_SPREAD, 1.0)
    tested, groups = np.flatnonzero(np.isin(encoding.feature, features)), problem.groups[:_MOST_ROWS]
    return Sample(problem.columns, tested, encoding.feature, spread, target, known, groups)


def discover(
    problem: Problem, encoding: Encoding, features: np.ndarray, covariates: np.ndarray, effort: float
) -> Plan[Discoveries]:
    """Among these features, which must not be constant, for what they add to the covariates."""
    q, sample = np.ones(len(problem.relevance)), _sample(problem, encoding, features, covariates)
    if len(features) == 0:
        return Discoveries(q, np.empty((0, DEGREE), int), q[:0], features, 1.0, 0.0)
    model, count = terms_of(sample.tested[:0, None]), len(sample.tested)
    residuals = yield from call(residuals_of, sample, values(sample, model))
    alone = scanned = yield from _scan(sample, sample.tested, residuals)
    outputs = min(len(residuals), _SCANNED_OUTPUTS)
    scarcity = min(sample.rows / products.MOST_ROWS, 1) ** 2
    budgets = {2: effort * _PAIRS / outputs, 3: effort * _TRIPLES * scarcity / outputs}
    widths, offered = {order: _affordable(budget, order, count) for order, budget in budgets.items()}, [model]

    def fit_curves() -> Plan[None]:
        """Where the model grows, the other columns are tested again, since less noise is left."""
        nonlocal model, residuals, scanned
        size, (model, residuals) = len(model), (yield from call(_offer_curves, sample, model, scanned))
        if len(model) > size:
            scanned = yield from _rescan(sample, alone, residuals)

    yield from fit_curves()
    yield from fit_curves()
    promise, before = np.minimum(alone, scanned).min(axis=1), len(model)
    for order, width in widths.items():
        promise[np.isin(sample.tested, model[:, :DEGREE])] = -np.inf
        columns = np.sort(sample.tested[np.argsort(promise, kind="stable")[:width]])
        leading = np.argsort(-np.einsum("ij,ij->i", residuals, residuals), kind="stable")[:outputs]
        terms = yield from products.best_products(sample, columns, order, residuals[leading])
        if len(terms := terms[_is_mixed(sample, terms)]):
            tries = np.full(len(terms), math.log(math.comb(width, order) / _PRODUCT_SHARES[order]))
            model, residuals = yield from call(grown, sample, model, terms, tries)
            offered.append(terms)
    if len(model) > before:
        scanned = yield from _rescan(sample, alone, residuals)
    log_p, found, found_p = yield from call(_conclude, sample, model, alone, scanned, np.vstack(offered), widths)
    owners, surest = np.append(sample.owners, -1), np.argsort(found_p, kind="stable")
    q[np.sort(features)], surest = q_values(log_p), surest[found_p[surest] < np.log(_SURE)]
    # Two text features may interact through several pairs of their columns.
    surest = surest[np.sort(np.unique(owners[found[surest, :DEGREE]], axis=0, return_index=True)[1])]
    entered = owners[model[:, :DEGREE]].ravel()
    return Discoveries(
        q,
        owners[found[surest, :DEGREE]],
        np.exp(found_p[surest]),
        np.array(list(dict.fromkeys(entered[entered >= 0].tolist())), int),
        math.comb(widths[2], 2) / math.comb(count, 2) if count > 1 else 1.0,
        math.comb(count, 2) * outputs / _PAIRS,
    )
