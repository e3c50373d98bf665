"""What a run learns before its search: the encoding, each feature's relevance and q-value, and the space of subsets.

It reads no row but the run's training rows.
"""

from dataclasses import dataclass, replace

import numpy as np

from islands.archipelago.island import referee_of
from islands.compiled.randomness import derive
from islands.discovery.discover import Discoveries, discover
from islands.discovery.terms import covariate_terms
from islands.errors import InputError
from islands.methods import kinds
from islands.methods.method import Search
from islands.parallel.plans import Plan, Shared, call
from islands.prepare import copies, relevance
from islands.prepare.encoding import Encoding
from islands.prepare.folds import separable, units
from islands.prepare.preparation import encode_columns, learn_encoding
from islands.prepare.problem import Columns, Problem
from islands.prepare.sampling import shuffled
from islands.search import exhaustive
from islands.search.epoch import State
from islands.search.space import Constraints, Space
from islands.search.subsets import pack
from islands.search.work import epoch_work
from islands.study.columns import encode
from islands.study.study import Study
from islands.targets.regression import Regression
from islands.targets.target import Target

MOST_ENUMERATED = 5_000_000
_USUAL_SEARCH = 16 * 8  # islands times epochs
_TIME_BLOCKS = 5  # few, since a row near a block's edge has its neighbours in training
_BLIND_DRAWS = 0.15  # the share of new features that is drawn without regard to relevance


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


def _best_first(features: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return features[np.argsort(-scores[features], kind="stable")]


def _ordered(study: Study, rows: np.ndarray, number: int) -> tuple[np.ndarray, np.ndarray, Target]:
    """The rows in a problem's order, its groups and its target."""
    groups, target = units(study.table, rows, _TIME_BLOCKS), study.target.for_training(rows)
    order = shuffled(target.labels, groups, derive(study.settings.seed, number, "order"))
    return rows[order], rows[:0] if groups is None else separable(target.labels, groups)[order], target[order]


def _space(problem: Problem, constraints: Constraints, useless: np.ndarray) -> Space:
    """Constant features and near copies are left out, unless the size or the budget cannot be met without them."""
    least, most, include, free, prices, max_cost, cheapest = constraints
    ranked = _best_first(free, problem.relevance)
    good = ~np.isin(ranked, useless) | (np.isin(ranked, cheapest) & (max_cost < np.inf))
    free = np.concatenate([ranked[good], ranked[~good]])[: max(good.sum(), least - len(include))].astype(np.int32)
    favour = problem.relevance[free] ** 2 + 1e-12
    chances = (1 - _BLIND_DRAWS) * favour / favour.sum() + _BLIND_DRAWS / max(len(free), 1)
    allowed, most = np.isin(np.arange(len(problem.relevance)), [*include, *free]), min(most, len(free) + len(include))
    return Space(least, most, include, free, np.cumsum(chances), allowed, prices, max_cost, cheapest)


def _only_the_real(constraints: Constraints, q_values: np.ndarray, fdr: float) -> Constraints:
    """A space of one subset: the included features and the real ones. If there are none, it has the likeliest."""
    ranked = _best_first(constraints.free, -q_values)
    real = ranked[q_values[ranked] <= fdr][: constraints.most - len(constraints.include)]
    include = np.union1d(constraints.include, real).astype(np.int32)
    size, free = max(len(include), 1), ranked[: 0 if len(include) else 1]
    return constraints._replace(least=size, most=size, include=include, free=free, cheapest=include)


def _should_enumerate(search: Search) -> bool:
    settings, space = search.settings, search.space
    wish, subsets = settings.select.enumerate, exhaustive.count(space)
    if wish is True and subsets > MOST_ENUMERATED:
        raise InputError(
            f"select.enumerate is on, but there are over {MOST_ENUMERATED:,} subsets. "
            "Lower select.max_size, or set select.enumerate to auto."
        )
    if wish != "auto":
        return bool(wish)
    if kinds.method(kinds.refereeing(settings)).needs_payloads:
        return False
    if space.max_cost < np.inf and subsets <= 100_000:  # only the affordable ones are scored
        subsets = len(exhaustive.share(space, 0, 1))
    on_cpu = settings.model_copy(update={"device": "cpu"})  # `islands submit` gets here without a GPU
    referee = referee_of(replace(search, settings=on_cpu))
    referee(pack([sorted([*space.include, *space.free][: space.most])], space))
    usual = _USUAL_SEARCH * settings.budget.effort * epoch_work(search.problem, space.most, 0)
    return subsets <= max(64, usual / referee.work)


def _useless(study: Study, problem: Problem, f_test: np.ndarray) -> np.ndarray:
    """The features that are constant, that copy another, or that a method screens out."""
    settings, constraints, allowed = study.settings, study.constraints, study.constraints.allowed
    is_constant = np.isnan(f_test[allowed])
    useless, varying = allowed[is_constant], allowed[~is_constant]
    # With prices, a copy may be the better buy.
    if len(varying) and kinds.method(kinds.refereeing(settings)).is_blind_to_copies and not settings.data.costs:
        included = np.isin(np.arange(len(f_test)), constraints.include)
        likely = np.sort(_best_first(varying, problem.relevance + included)[: copies.COMPARED])
        ranked = _best_first(likely, f_test + included)  # relevance is random, and would keep another copy in each fold
        useless = np.union1d(useless, copies.near_copies(problem.columns, problem.adjusted.labels, ranked))
    for method in kinds.in_use(settings).values():
        useless = np.union1d(useless, method.screen(problem, settings, np.setdiff1d(constraints.free, useless)))
    return useless


def search_parts(
    study: Study, problem: Problem, rows: np.ndarray, number: int, f_test: np.ndarray, q_values: np.ndarray
) -> tuple[Space, dict[str, State], bool]:
    """Of the Search. The problem is not sent back, since every rank has it."""
    methods, constraints, fdr = kinds.in_use(study.settings), study.constraints, study.settings.select.fdr
    if fdr:
        space = _space(problem, _only_the_real(constraints, q_values, fdr), constraints.free[:0])
    else:
        space = _space(problem, constraints, _useless(study, problem, f_test))
    for method in methods.values():
        space = method.price(space, study.settings)
    search = Search(problem, space, study.settings, number)
    prepared = {kind: method.prepare(search, study.table, rows) for kind, method in methods.items()}
    return space, prepared, _should_enumerate(replace(search, prepared=prepared))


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
    found, discoveries = yield [
        relevance.with_trees(problem, varying, derive(seed, number, "trees")),
        discover(problem, searched, varying, covariates, study.settings.budget.effort),
    ]
    found[discoveries.interactions[discoveries.interactions >= 0]] = found.max()
    problem = replace(problem, relevance=found)
    space, prepared, is_small = yield from call(
        search_parts, study, problem, rows, number, f_test, discoveries.q_values
    )
    search = Search(problem, space, study.settings, number, prepared, is_small, discoveries.seeds)
    scores = np.where(np.isin(np.arange(len(f_test)), covariates), np.inf, np.nan_to_num(f_test, nan=-1))
    return Fold(
        for_models, rows, encoding, derive(seed, number, "model"), search, _best_first(allowed, scores), discoveries
    )


def encode_features(study: Study, rows: np.ndarray, number: int, features: np.ndarray) -> Encoded:
    """As `prepare` would, but with columns for these features alone."""
    (rows, groups, target), table = _ordered(study, rows, number), study.table.of_features(features)
    encoding = learn_encoding(table, rows, study.settings.data) if len(features) else Encoding.filled(features)
    columns, every = encode_columns(table, rows, encoding), np.arange(len(study.table.names) + 1)
    encoding = encoding._replace(feature=features[encoding.feature])
    problem = Problem(columns._replace(of_feature=np.searchsorted(encoding.feature, every)), target, groups, every[:0])
    return Encoded(problem, rows, encoding, derive(study.settings.seed, number, "model"))
