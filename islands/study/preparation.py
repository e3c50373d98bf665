"""What a run learns before its search: the encoding, each feature's relevance and q-value, and the space of subsets.

It reads no row but the run's training rows.
"""

from dataclasses import dataclass, replace

import numpy as np

from islands.compiled.randomness import derive
from islands.discovery.discover import Discoveries, discover
from islands.discovery.terms import covariate_terms
from islands.methods.method import Search
from islands.parallel.plans import Plan, Shared, call
from islands.prepare import relevance
from islands.prepare.encoding import Encoding
from islands.prepare.folds import independent_blocks, separable, units
from islands.prepare.preparation import encode_columns, learn_encoding
from islands.prepare.problem import Columns, Problem
from islands.prepare.sampling import shuffled
from islands.study.columns import encode
from islands.study.search_space import best_first, search_parts
from islands.study.study import Study
from islands.targets.regression import Regression
from islands.targets.target import Target

_TIMED_OUTPUTS = 10  # of many classes, so many show how long the outcome's memory is
_TIME_BLOCKS = 5  # few, since a row near a block's edge has its neighbours in training


@dataclass(frozen=True)
class Encoded(Shared):
    """A run's training rows, as far as a model needs them."""

    problem: Problem
    rows: np.ndarray  # of the table, in the problem's order
    encoding: Encoding
    seed: int  # for models


@dataclass(frozen=True)
class Fold(Encoded):
    """A run's training rows, prepared for its search."""

    search: Search
    allowed: np.ndarray  # every feature that the job permits: the covariates, and then by a plain F-test, best first
    discoveries: Discoveries


def _ordered(study: Study, rows: np.ndarray, number: int) -> tuple[np.ndarray, np.ndarray, Target]:
    """The rows in a problem's order, its groups and its target."""
    groups, target = units(study.table, rows, _TIME_BLOCKS), study.target.for_training(rows)
    order = shuffled(target.labels, groups, derive(study.settings.seed, number, "order"))
    return rows[order], rows[:0] if groups is None else separable(target.labels, groups)[order], target[order]


def _adjusted(problem: Problem, covariates: np.ndarray) -> tuple[Regression, np.ndarray]:
    """What the covariates leave of the outcome, and each feature's F-test for that.

    With several outputs it is the direction in which most is left.
    """
    target = problem.target
    left = target.residuals(covariate_terms(problem.columns, covariates, len(target))) / target.row_weights
    unexplained = Regression.of(np.linalg.eigh(left @ left.T)[1][:, -1] @ left, target.row_weights)
    return unexplained, np.nan_to_num(relevance.f_test(problem.columns, unexplained, unexplained.weights))


def _joined(study: Study, rows: np.ndarray, encoding: Encoding) -> tuple[Encoding, Columns]:
    """The search's view of `data.together`: the columns again, each with the feature that it belongs to."""
    owners = study.together.owners(len(study.table.names))
    order = np.argsort(owners[encoding.feature], kind="stable")
    encoding = Encoding(*(field[order] for field in encoding))
    columns, features = encode_columns(study.table, rows, encoding), owners[encoding.feature]
    of_feature = np.searchsorted(features, np.arange(len(owners) + 1))
    return encoding._replace(feature=features), columns._replace(of_feature=of_feature)


def _for_tests(study: Study, times: np.ndarray, rows: np.ndarray, target: Target) -> np.ndarray:
    """The groups of rows in time order, as the q-values see them. The search's few blocks could prove nothing."""
    blocks = independent_blocks(times[rows], target.values[:, : min(target.outputs, _TIMED_OUTPUTS)])
    groups = units(study.table, rows, max(blocks, _TIME_BLOCKS))
    return rows[:0] if groups is None else separable(target.labels, groups)


def prepare(study: Study, rows: np.ndarray, number: int) -> Plan[Fold]:
    """`number` is the run's, which seeds it."""
    rows, groups, target = yield from call(_ordered, study, rows, number)
    allowed, covariates, seed = study.constraints.allowed, np.array(study.table.covariates, int), study.settings.seed
    encoding, columns, f_test, weighted = yield from encode(study, rows, target)
    problem = Problem(columns, target, groups, weighted)
    if len(covariates):
        unexplained, adjusted = yield from call(_adjusted, problem, covariates)
        problem, f_test = Problem(columns, target, groups, adjusted, unexplained), adjusted + 0 * f_test  # keeps NaN
    for_models, searched = problem, encoding
    if study.together.members:
        searched, columns = yield from call(_joined, study, rows, encoding)
        f_test, best = (study.together.best_of(scores) for scores in (f_test, problem.relevance))
        problem = replace(problem, columns=columns, relevance=best)
    varying = np.setdiff1d(allowed[~np.isnan(f_test[allowed])], covariates)
    times = study.table.order
    tested = groups if times is None else (yield from call(_for_tests, study, times, rows, target))
    found, discoveries = yield [
        relevance.with_trees(problem, varying, derive(seed, number, "trees")),
        discover(replace(problem, groups=tested), searched, varying, covariates, study.settings.budget.effort),
    ]
    found[discoveries.interactions[discoveries.interactions >= 0]] = found.max()
    problem = replace(problem, relevance=found)
    space, prepared, is_small = yield from call(
        search_parts, study, problem, rows, number, f_test, discoveries.q_values
    )
    search = Search(problem, space, study.settings, number, prepared, is_small, discoveries.seeds)
    scores = np.where(np.isin(np.arange(len(f_test)), covariates), np.inf, np.nan_to_num(f_test, nan=-1))
    return Fold(
        for_models, rows, encoding, derive(seed, number, "model"), search, best_first(allowed, scores), discoveries
    )


def encode_features(study: Study, rows: np.ndarray, number: int, features: np.ndarray) -> Encoded:
    """As `prepare` would, but with columns for these features alone."""
    (rows, groups, target), table = _ordered(study, rows, number), study.table.of_features(features)
    encoding = (
        learn_encoding(table, rows, study.settings.data)
        if len(features)
        else Encoding(*[features] * len(Encoding._fields))
    )
    columns, every = encode_columns(table, rows, encoding), np.arange(len(study.table.names) + 1)
    encoding = encoding._replace(feature=features[encoding.feature])
    problem = Problem(columns._replace(of_feature=np.searchsorted(encoding.feature, every)), target, groups, every[:0])
    return Encoded(problem, rows, encoding, derive(study.settings.seed, number, "model"))
