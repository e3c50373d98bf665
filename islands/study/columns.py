"""Encoding a run's training rows, as a task for each block of features."""

from itertools import accumulate, pairwise

import numpy as np
from scipy import sparse

from islands.parallel.plans import Plan, Task, allocate
from islands.prepare.encoding import Encoding
from islands.prepare.preparation import coded_columns, encode_columns, few_values, learn_encoding
from islands.prepare.problem import Columns
from islands.prepare.relevance import f_test
from islands.study.study import Study
from islands.targets.target import Target

_BLOCK_CELLS = 1 << 21  # about a twentieth of a second


def _learn(study: Study, rows: np.ndarray, features: range) -> Encoding:
    return learn_encoding(study.table.of_features(features), rows, study.settings.data)


def _few_values(study: Study) -> np.ndarray:
    return few_values(study.table)


def _encode(
    study: Study, rows: np.ndarray, target: Target, possible: np.ndarray, features: range, encoding: Encoding
) -> tuple[np.ndarray, tuple]:
    """The array that holds the cells; and the columns without it, with their two F-tests."""
    table, weights = study.table.of_features(features), target.weights
    columns = coded_columns(table, rows, encoding, possible) if len(possible) else encode_columns(table, rows, encoding)
    unbalanced = f_test(columns, target, weights / target.classes.weights[target.labels])
    tests = unbalanced, np.nan_to_num(f_test(columns, target, weights))
    if len(possible):
        return columns.codes, (columns._replace(codes=columns.codes[:0].copy()), *tests)
    return columns.values, (columns._replace(values=columns.values[:0].copy()), *tests)


def _chained(parts: tuple[np.ndarray, ...]) -> np.ndarray:
    """For arrays that say where things start, each from 0 to its own end."""
    ends = accumulate(part[-1] for part in parts)
    return np.concatenate([parts[0], *(part[1:] + end for part, end in zip(parts[1:], ends, strict=False))])


def encode(study: Study, rows: np.ndarray, target: Target) -> Plan[tuple[Encoding, Columns, np.ndarray, np.ndarray]]:
    """Also gives each feature's F-test with the classes unbalanced, which is NaN for a constant one, and balanced."""
    table, features = study.table, len(study.table.names)
    count = min(table.values.size // _BLOCK_CELLS + 1, features)
    blocks = [range(*ends) for ends in pairwise(features * at // count for at in range(count + 1))]
    possible, *encodings = yield [Task(_few_values, (study,)), *(Task(_learn, (study, rows, own)) for own in blocks)]
    tasks = [Task(_encode, (study, rows, target, possible, *own)) for own in zip(blocks, encodings, strict=True)]
    if sparse.issparse(table.values):
        stored, found = map(list, zip(*(yield tasks), strict=True))
        cells = np.concatenate(stored)
    else:
        ends = [0, *accumulate(len(encoding.feature) * len(rows) for encoding in encodings)]
        cells = yield from allocate((ends[-1],), np.uint8 if len(possible) else np.float32)
        found = yield [task._replace(into=cells[a:b]) for task, (a, b) in zip(tasks, pairwise(ends), strict=True)]
    parts, plain, weighted = zip(*found, strict=True)
    values, starts, row_numbers, blanks, of_feature, _ = zip(*parts, strict=True)
    columns = Columns(
        cells, _chained(starts), np.concatenate(row_numbers), np.concatenate(blanks), _chained(of_feature)
    )
    if len(possible):
        columns = columns._replace(values=np.concatenate(values), codes=cells)
    moved = [own._replace(feature=own.feature + block.start) for own, block in zip(encodings, blocks, strict=True)]
    return (
        Encoding(*map(np.concatenate, zip(*moved, strict=True))),
        columns,
        np.concatenate(plain),
        np.concatenate(weighted),
    )
