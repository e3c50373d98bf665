"""Which subsets a run may search, and whether they are so few that it scores them all."""

from dataclasses import replace

import numpy as np

from islands.archipelago.island import referee_of
from islands.errors import InputError
from islands.methods import kinds
from islands.methods.method import Search
from islands.prepare import copies
from islands.prepare.problem import Problem
from islands.search import exhaustive
from islands.search.epoch import State
from islands.search.space import Constraints, Space
from islands.search.subsets import pack
from islands.search.work import epoch_work
from islands.study.study import Study

MOST_ENUMERATED = 5_000_000
_USUAL_SEARCH = 16 * 8  # islands times epochs
_BLIND_DRAWS = 0.15  # the share of new features that is drawn without regard to relevance


def best_first(features: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return features[np.argsort(-scores[features], kind="stable")]


def _space(problem: Problem, constraints: Constraints, useless: np.ndarray) -> Space:
    """Constant features and near copies are left out, unless the size or the budget cannot be met without them."""
    least, most, include, free, prices, max_cost, cheapest = constraints
    ranked = best_first(free, problem.relevance)
    good = ~np.isin(ranked, useless) | (np.isin(ranked, cheapest) & (max_cost < np.inf))
    free = np.concatenate([ranked[good], ranked[~good]])[: max(good.sum(), least - len(include))].astype(np.int32)
    favour = problem.relevance[free] ** 2 + 1e-12
    chances = (1 - _BLIND_DRAWS) * favour / favour.sum() + _BLIND_DRAWS / max(len(free), 1)
    allowed, most = np.isin(np.arange(len(problem.relevance)), [*include, *free]), min(most, len(free) + len(include))
    return Space(least, most, include, free, np.cumsum(chances), allowed, prices, max_cost, cheapest)


def _only_the_real(constraints: Constraints, q_values: np.ndarray, fdr: float) -> Constraints:
    """A space of one subset: the included features and the real ones. If there are none, it has the likeliest."""
    ranked = best_first(constraints.free, -q_values)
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
        likely = np.sort(best_first(varying, problem.relevance + included)[: copies.COMPARED])
        ranked = best_first(likely, f_test + included)  # relevance is random, and would keep another copy in each fold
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
