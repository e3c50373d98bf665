"""How many features the estimator needs. Each inner split searches without its test rows, which then try the sizes."""

import numpy as np

from islands.errors import InputError
from islands.parallel.plans import Plan, Task, call
from islands.prepare.folds import Split
from islands.search.front import Point
from islands.search.subsets import pack
from islands.settings import Settings
from islands.study import inner
from islands.study.assessment import Piece
from islands.study.candidates import budgets_of, by_lasso, candidates, consensus, series_of
from islands.study.preparation import Fold, prepare
from islands.study.study import Study
from islands.study.wrapper.verdicts import tested, usable

_SERIES = 3  # the consensus, the lasso's and the front
# Of the standard error of the best loss itself. A feature of noise moves the loss so little that the few splits often
# agree on its gain by chance.
_LEAST_MARGIN = 0.25


def is_open(settings: Settings) -> bool:
    return isinstance(settings.select.size, str) and not settings.select.fdr


def budgets_for(fold: Fold, front: list[Point], splits: int) -> list[float]:
    """As `budgets_of`, but thinned to take about half of estimator.fits at most."""
    settings = fold.search.settings
    budgets = (
        budgets_of(fold.search, front) if is_open(settings) else [np.inf if settings.data.costs else front[-1].cost]
    )
    if isinstance(fits := settings.estimator.fits, str):
        return budgets
    if fits < (least := splits * (1 + _SERIES * min(len(budgets), 2))):
        raise InputError(f"estimator.fits is {fits}, but {splits} inner folds need at least {least}. Raise it.")
    count = min(max(fits // (2 * splits * _SERIES), 2), len(budgets))
    return [budgets[at] for at in np.linspace(0, len(budgets) - 1, count).round().astype(int)]


def offers(fold: Fold, front: list[Point], budgets: list[float]) -> list[list[Point]]:
    """Series as `candidates` gives them. The lasso adds one, as a linear estimator may need what an ELM does not."""
    settings = fold.search.settings
    if settings.select.fdr:
        return candidates(fold, front, budgets)
    rankings = [] if settings.data.costs else [agreed := consensus(fold, front), [*by_lasso(fold.search), *agreed]]
    return [points[0 if is_open(settings) else 1 :] for points in series_of(fold.search, front, budgets, rankings)]


def trial(study: Study, fold: Fold, split: Split, number: int, epochs: int, budgets: list[float]) -> Plan[Piece]:
    """Each array is (series, candidates, ...). The empty subset has outputs of 0, and no loss."""
    own = yield from prepare(study, split[0], number)
    series = yield from call(offers, own, (yield from inner.short_search(own.search, epochs)), budgets)
    subsets = list(dict.fromkeys(point.subset for points in series for point in points if point.subset))
    found = dict(zip(subsets, (yield [Task(tested, (study, fold, split, one)) for one in subsets]), strict=True))
    found[()] = np.zeros((len(split[1]), inner.width(study))), np.nan
    wide = fold.search.space._replace(most=study.constraints.most)
    return {
        "subsets": np.array([pack([point.subset for point in points], wide) for points in series]),
        "outputs": np.array([[found[point.subset][0] for point in points] for points in series]),
        "losses": np.array([[found[point.subset][1] for point in points] for points in series]),
    }


def best_series(losses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each candidate in (series, candidates, splits): its best series, and that one's losses."""
    series = (losses := usable(losses)).mean(axis=2).argmin(axis=0)
    return series, losses[series, np.arange(len(series))]


def _error(losses: np.ndarray) -> np.ndarray:
    return losses.std(axis=-1) / np.sqrt(max(losses.shape[-1] - 1, 1))


def gap_errors(losses: np.ndarray) -> np.ndarray:
    """For (candidates, splits): the standard error of each one's distance from the best."""
    return _error(losses - losses[losses.mean(axis=1).argmin()])


def smallest_good(losses: np.ndarray) -> int:
    """The first of (candidates, splits) within a standard error of the best, which is partly the luckiest."""
    means = losses.mean(axis=1)
    margins = np.maximum(gap_errors(losses), _LEAST_MARGIN * _error(losses[means.argmin()]))
    return int(np.argmax(means - means.min() <= margins))
