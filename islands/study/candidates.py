"""The subsets that a finished search offers as its answer, one for each budget of features or of cost."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

import numpy as np

from islands.archipelago.island import referee_of
from islands.methods import kinds
from islands.methods.method import Search
from islands.models import lasso
from islands.search.front import Point
from islands.search.subsets import costs, pack
from islands.settings import Settings
from islands.study.preparation import Fold

_SIZE_RATIO = 1.28  # every size up to 8 is tried, and then 10, 12, 15, 19, 24, 30 and so on
_MOST_PRICES = 14  # as many as there are sizes by default
_LASSO_STEPS, _LASSO_ROWS = 16, 5000


def is_size_open(settings: Settings) -> bool:
    """Whether held-out rows choose the size. Otherwise the job has fixed it, or its referee has a rule of its own."""
    is_free = settings.select.size == "auto" and not settings.select.fdr
    return is_free and not kinds.method(kinds.refereeing(settings)).has_own_answer


def own_answer(search: Search, front: list[Point]) -> Point:
    return front[-1] if search.settings.select.size == "best" or len(front) == 1 else referee_of(search).choose(front)


def budgets_of(search: Search, front: list[Point]) -> list[float]:
    """The sizes to try, or with prices the costs, beyond the included features."""
    included = len(search.space.include)
    if search.settings.data.costs:
        prices = [point.cost for point in front if len(point.subset) > included]
        return [prices[at] for at in np.linspace(0, len(prices) - 1, min(len(prices), _MOST_PRICES)).astype(int)]
    added, most = [0], search.space.most - included
    while added[-1] < most:
        added.append(min(max(added[-1] + 1, int(added[-1] * _SIZE_RATIO)), most))
    return [point_with(search, []).cost + count for count in added[1:]]


def _by_front(front: list[Point]) -> list[int]:
    """A feature counts most where it is one of few. Without prices, a point's cost is its size less the covariates."""
    weights = Counter[int]()
    for point in front:
        weights.update(dict.fromkeys(point.subset, 1 / max(point.cost, 1) ** 2))
    return [feature for feature, _ in weights.most_common()]


def by_lasso(search: Search) -> list[int]:
    """By the sum of their weights along the lasso's path, which ends once it holds enough of them."""
    columns, target = search.problem.columns, search.problem.adjusted
    target = target if len(columns.blanks) else target.sample(slice(_LASSO_ROWS))  # a sparse column cannot be cut short
    owners = np.repeat(np.arange(len(search.space.allowed)), np.diff(columns.of_feature))
    allowed, weights = np.flatnonzero(search.space.allowed[owners]), np.zeros(len(search.space.allowed))
    steps = lasso.path(columns, allowed, target, np.ones((1, len(target)), bool))
    for _, fit, _ in islice(steps, _LASSO_STEPS):
        np.add.at(weights, owners[fit.columns], np.linalg.norm(fit.weights, axis=1))
        if np.count_nonzero(weights) >= search.space.most:
            break
    return np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)].tolist()


def consensus(fold: Fold, front: list[Point]) -> list[int]:
    """Free features, best first by the front, the lasso, the stepwise model and their relevance together.

    Each of the four gives a feature 1 over its rank (reciprocal rank fusion). Each is lucky in its own way, so their
    consensus holds up better on new rows than any one of them.
    """
    space, stepwise, votes = fold.search.space, fold.discoveries.modelled, Counter[int]()
    rankings = stepwise[space.allowed[stepwise]].tolist(), space.free[: 2 * space.most].tolist()
    for ranking in (_by_front(front), by_lasso(fold.search), *rankings):
        free = [feature for feature in ranking if feature not in space.include]
        votes.update({feature: 1 / rank for rank, feature in enumerate(free, 1)})
    return [feature for feature, _ in votes.most_common()]


def point_with(search: Search, added: Iterable[int]) -> Point:
    """These features and the included ones. No island has nominated it, and the referee has not scored it."""
    subset = tuple(sorted({*search.space.include.tolist(), *added}))
    return Point(subset, float(costs(search.space.prices, pack([subset], search.space))[0]), np.nan, -1, -1)


def series_of(search: Search, front: list[Point], budgets: list[float], rankings: list[list[int]]) -> list[list[Point]]:
    """One series for each ranking, and then the front's. Each has the included features, then one for each budget."""
    least = point_with(search, [])
    free = [[own for own in dict.fromkeys(ranking) if own not in least.subset] for ranking in rankings]
    series = [[point_with(search, ranking[: round(size - least.cost)]) for size in budgets] for ranking in free]
    series.append([next((point for point in front[::-1] if point.cost <= budget), front[0]) for budget in budgets])
    return [[least, *points] for points in series]


def candidates(fold: Fold, front: list[Point], budgets: list[float]) -> list[list[Point]]:
    """Series of candidates, the preferred one first.

    If the size is not open, the only candidate is the search's own answer.
    """
    search = fold.search
    if search.settings.select.fdr and not search.space.include.size:  # no feature is real
        return [[point_with(search, [])]]
    if not is_size_open(search.settings):
        return [[own_answer(search, front)]]
    rankings = [] if search.settings.data.costs else [consensus(fold, front)]  # a ranking knows nothing of prices
    return series_of(search, front, budgets, rankings)


def judged(search: Search, front: list[Point], point: Point) -> Point:
    """With the referee's loss, unless it is empty."""
    known = next((one for one in front if one.subset == point.subset), point)
    if known.subset and np.isnan(known.loss):
        return known._replace(loss=float(referee_of(search)(pack([known.subset], search.space))[0]))
    return known
