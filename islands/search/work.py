"""The size of an epoch: its sample of the rows, and its budget of work."""

import numpy as np

from islands.prepare.problem import Problem
from islands.prepare.sampling import FIRST_SAMPLE

_SUBSETS = 120  # ordinary ones that an island can score in an epoch on the first sample; more on fewer rows
_LEAST_WORK = 4e8  # a shorter epoch would spend a third of its time in Python
_MOST_FOR_GROUPS = 1.5  # times the work; where groups cost more, an epoch scores fewer subsets
_HIDDEN = 44  # the middle of the default islands.hidden


def sample_size(rows: int, epoch: int) -> int:
    """Tall tables are searched on a sample that grows with the epochs."""
    return min(rows, FIRST_SAMPLE * (4 + epoch) // 4)


def group_factor(problem: Problem, rows: range) -> float:
    """How many times the work it is to leave groups out, as measured. Only in large groups do the outputs count."""
    sizes = np.unique(problem.groups[rows.start : rows.stop], return_counts=True)[1]
    each_row = np.maximum(np.minimum(sizes / 14, 0.4 + 0.4 * problem.target.outputs), 0.75)
    return 1 + float(each_row @ (sizes * (sizes > 1))) / len(rows)


def epoch_work(problem: Problem, largest: int, epoch: int) -> float:
    """An island's budget at effort 1: enough to cross-validate a small network on some ordinary subsets."""
    rows, outputs = sample_size(len(problem.target), epoch), problem.target.outputs
    inputs = round(min(largest, 20) * min(4, (len(problem.columns.starts) - 1) / len(problem.relevance)))
    units = (inputs + _HIDDEN + outputs) // 4 * 4 + 6
    each = (rows + 36.0) * (units**2 + _HIDDEN * (inputs + 17) + 20 * (inputs + outputs)) + units**3 / 3 + 150_000
    for_groups = min(group_factor(problem, range(rows)), _MOST_FOR_GROUPS)
    return max(_SUBSETS * (FIRST_SAMPLE / rows) ** 0.3 * each, _LEAST_WORK) * for_groups
