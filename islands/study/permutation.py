"""The permutation test: the outer folds again, on outcomes that are shuffled as far as the rows are exchangeable."""

from dataclasses import replace

import numpy as np

from islands.compiled.randomness import derive
from islands.io.table import Table
from islands.models.fitted import featureless
from islands.parallel.plans import Plan, Progress, call
from islands.prepare.folds import Split, split
from islands.study.assessment import Piece, guess_in
from islands.study.run import held_out_guess
from islands.study.study import Study, target_for


def donors(table: Table, seed: int) -> np.ndarray:
    """For each row, the row whose outcome it takes.

    Each group takes another's outcomes in a random order, as many as it needs. Rows in time order are turned
    like a ring, which keeps neighbours' outcomes together.
    """
    random, rows = np.random.default_rng(seed), len(table.labels)
    if table.groups is not None:
        groups, sizes = np.unique(table.groups, return_inverse=True, return_counts=True)[1:]
        by_group, starts = np.lexsort((random.random(rows), groups)), np.cumsum(sizes) - sizes
        places, others = np.argsort(np.argsort(groups, kind="stable")) - starts[groups], random.permutation(len(sizes))
        return by_group[starts[others[groups]] + places % sizes[others[groups]]]
    if table.order is None:
        return random.permutation(rows)
    by_time = np.argsort(table.order, kind="stable")
    return np.roll(by_time, random.integers(1, rows))[np.argsort(by_time)]


def _shuffled(study: Study, permutation: int) -> Study:
    table = study.table
    rows = donors(table, derive(study.settings.seed, "permutation", permutation))
    moved = {name: own[rows] for name in ("labels", "outcome", "weights") if (own := getattr(table, name)) is not None}
    table = replace(table, **moved)
    return replace(study, table=table, target=target_for(table, study.settings, bool(study.estimator)))


def gain(study: Study, rows: Split, piece: Piece) -> float:
    """How much a fold's guess lowers the loss of its held-out rows, in all, from that without any feature."""
    training = study.target.for_training(rows[0])
    tested, blind = study.target[rows[1]].weighted_like(training), featureless(training, study.settings.select)
    return round((tested.loss(blind.blind_guess(len(tested))) - tested.loss(guess_in(piece))) * len(tested), 6)


def run_shuffled(study: Study, permutation: int, fold: int) -> Plan[None]:
    """One fold of one permutation. It tells its gain under the key (permutation, fold)."""
    study, settings, found = _shuffled(study, permutation), study.settings, 0.0
    every, seed = np.arange(len(study.target)), derive(settings.seed, "folds", 0)
    if fold < len(splits := split(study.table, every, settings.evaluate.folds, seed)):
        piece = yield from held_out_guess(study, 1 + fold, splits[fold])
        found = yield from call(gain, study, splits[fold], piece)
    yield [Progress((permutation, fold), found)]


def p_value(observed: float, gains: np.ndarray) -> float:
    """The observed outcomes count as one more permutation, so it is never 0."""
    return float((1 + np.sum(gains >= observed - 1e-9)) / (1 + len(gains)))
