"""A search's decision table, from its raw training rows."""

from dataclasses import replace

import numpy as np

from islands.io.table import Table
from islands.methods.coevolution.counting import Decisions, blocks_of, boundary, row_keys, tally
from islands.methods.method import Search
from islands.models.rules.discretisation import encode, learn_cuts
from islands.prepare.preparation import dense
from islands.search.epoch import State

# The most features that get codes, where the job does not say. Under another referee these islands only suggest
# subsets, so they make do with fewer, and with the first rows.
_ATTRIBUTES, _HELPING_ATTRIBUTES, _HELPING_ROWS = 2000, 100, 2000
_CHUNK_CELLS = 1 << 22


def is_referee(search: Search) -> bool:
    return search.settings.referee == "rough"


def is_sampled(search: Search) -> bool:
    """Whether the rough referee's losses are provisional until the check on all rows."""
    return is_referee(search) and len(search.problem.target) > search.settings.section("coevolution").sample


def decisions_of(search: Search) -> Decisions:
    held, classes = search.prepared["coevolution"], len(search.problem.target.classes.weights)
    labels, beta = (
        search.problem.target.classes.labels[: len(held["spare"])],
        float(search.settings.section("coevolution").beta),
    )
    return Decisions(held["codes"], held["arity"], held["place"], labels, held["spare"], classes, beta)


def attributes_of(search: Search) -> np.ndarray:
    """The features that have codes: those included, and then the free ones, most relevant first."""
    return search.prepared["coevolution"]["attributes"]


def prepare(search: Search, table: Table, rows: np.ndarray) -> State:
    settings, space = search.settings.section("coevolution"), search.space
    rows = rows if is_referee(search) else rows[:_HELPING_ROWS]
    most = settings.attributes or (_ATTRIBUTES if is_referee(search) else _HELPING_ATTRIBUTES)
    attributes, labels = np.append(space.include, space.free[:most]), search.problem.target.classes.labels[: len(rows)]
    codes, step = np.zeros((len(attributes) + 1, len(rows)), np.uint8), _CHUNK_CELLS // len(rows) + 1
    for start in range(0, len(attributes), step):
        for at, column in enumerate(dense(table, rows, attributes[start : start + step]).T, start):
            codes[at] = encode(column, learn_cuts(column, labels, attributes[at] in table.levels, settings))
    place = np.full(len(table.names), len(attributes), np.int32)
    place[attributes] = np.arange(len(attributes))
    held = {"attributes": attributes, "codes": codes, "arity": codes.max(axis=1).astype(int) + 1, "place": place}
    whole = decisions_of(replace(search, prepared={"coevolution": held | {"spare": np.zeros(len(rows), bool)}}))
    blocks, count = blocks_of(row_keys(whole, attributes, 0, len(rows)))
    return held | {"spare": boundary(tally(blocks, count, labels, whole.spare, whole.classes), whole.beta)[blocks] > 0}
