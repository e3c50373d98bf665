"""What the run on all rows gives besides its features: the model, stand-ins, and the kinds' own tables."""

from dataclasses import asdict, replace

import numpy as np

from islands.archipelago.roster import roster
from islands.methods import kinds
from islands.models.fitted import Fitted
from islands.models.predictor import Predictor
from islands.models.profile import Profile
from islands.prepare import copies
from islands.prepare.encoding import Encoding
from islands.search.epoch import State
from islands.search.front import Point
from islands.study.assessment import Piece, encoded
from islands.study.preparation import Fold
from islands.study.study import Study
from islands.targets.numeric import Numeric

_GRID_ROWS, _FEWEST_IN_CELL = 20_000, 5


def _outcome_grid(fold: Fold, pair: np.ndarray) -> np.ndarray:
    """(outputs, thirds, thirds): in each cell, each class's share or the mean value; NaN where the rows are too few."""
    rows = min(len(fold.rows), _GRID_ROWS)
    x, target = (encoded(fold, pair[[at]], rows)[:, 0] for at in (0, 1)), fold.problem.target[:rows]
    first, second = (np.searchsorted(np.quantile(own, [1 / 3, 2 / 3]), own) for own in x)
    cells, weights = first * 3 + second, target.weights / target.classes.weights[target.labels]
    values = target.values if isinstance(target, Numeric) else target.values > 0
    totals = np.where(np.bincount(cells, minlength=9) >= _FEWEST_IN_CELL, np.bincount(cells, weights, 9), np.nan)
    return np.array([np.bincount(cells, weights * own, 9) / totals for own in values.T]).reshape(-1, 3, 3)


def relevance(study: Study, fold: Fold) -> Piece:
    """What is known of each feature before the search, with a picture of the surest pair of numbers that interact."""
    found = fold.discoveries
    is_composite = np.isin(found.interactions, [*study.table.levels, *study.together.members]).any(axis=1)
    pairs = found.interactions[(found.interactions[:, 2] < 0) & ~is_composite, :2]
    picture = {"pair": pairs[0], "shares": _outcome_grid(fold, pairs[0])} if len(pairs) else {}
    return {"values": fold.search.problem.relevance, "discoveries": asdict(found), "picture": picture}


def model(study: Study, fold: Fold, predictor: Predictor, features: np.ndarray) -> Piece:
    fitted = predictor.fitted
    if fitted.model == "estimator" and study.goal == "result":
        from islands.models.estimator.storage import packed

        fitted = replace(fitted, arrays=packed(fitted.arrays))
    x, (labels, weights) = encoded(fold, study.together.columns(features), len(fold.rows)), fold.problem.target.classes
    profile = Profile.of(x, labels, len(weights))
    return {
        "fitted": fitted.stored(),
        "encoding": predictor.encoding.stored(),
        "class_means": profile.means,
        "class_variances": profile.variances,
    }


def predictor_in(piece: Piece, study: Study, subset: tuple[int, ...]) -> Predictor:
    """From the piece that `model` gives."""
    table, columns = study.table, study.together.columns(subset)
    fitted = Fitted.restored(piece["fitted"], table.task)
    predictor = Predictor.on(table, columns, Encoding.restored(piece["encoding"]), fitted)
    return replace(predictor, profile=Profile(piece["class_means"], len(table.labels), piece["class_variances"]))


def stand_ins(fold: Fold, features: np.ndarray) -> Piece:
    """As pairs of a chosen feature's place and a feature that could replace it."""
    found = copies.stand_ins(
        fold.search.problem.columns, len(fold.rows), features, np.setdiff1d(fold.allowed, features)
    )
    return {"place": np.repeat(np.arange(len(found)), list(map(len, found))), "feature": np.concatenate(found)}


def findings(fold: Fold, states: list[State], front: list[Point]) -> Piece:
    search, tables = fold.search, Piece()
    islands = roster(search.settings, 0, len(fold.rows))
    for kind, method in kinds.in_use(search.settings).items():
        own = [state for island, state in zip(islands, states, strict=True) if island.kind == kind and state]
        tables |= method.findings(search, own, front)
    return tables
