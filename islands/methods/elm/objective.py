"""The ELM objective: the kernel, bound to some rows and one network."""

import numpy as np

from islands.compiled.simd import PARTS, REGISTER_BYTES
from islands.methods.elm import kernel
from islands.methods.elm.layer import WEIGHTS, Network
from islands.methods.elm.shrinkage import add_charges
from islands.prepare.problem import Problem
from islands.search.objective import Objective
from islands.search.work import group_factor
from islands.targets.numeric import Numeric

_BLOCK_ROWS = 480  # a block of a hundred units then stays in the second-level cache
_TOLERANCE: dict[type, float] = {np.float32: 1e-4, np.float64: 1e-14}


def _sample(problem: Problem, rows: range, precision: type) -> kernel.Sample:
    width = PARTS * REGISTER_BYTES // np.dtype(precision).itemsize
    blocks = -(-len(rows) // _BLOCK_ROWS)
    stride = -(-len(rows) // (blocks * width)) * width
    target = problem.target.sample(slice(rows.start, rows.stop))
    scale: np.ndarray = np.zeros(-(-len(rows) // stride) * stride, precision)
    scale[: len(rows)] = np.sqrt(target.weights)
    targets: np.ndarray = np.ones((target.outputs, len(scale)), precision)
    targets[:, : len(rows)] = target.values.T[: target.outputs]
    grouped = _grouped(problem.groups[rows.start : rows.stop])
    return kernel.Sample(
        rows.start, len(rows), stride, scale, targets, *grouped, _TOLERANCE[precision], isinstance(target, Numeric)
    )


def _grouped(groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that are not alone in their group, group by group, and where each group begins among them."""
    order, sizes = np.argsort(groups, kind="stable"), np.unique(groups, return_counts=True)[1]
    return order[np.repeat(sizes > 1, sizes)], np.append(0, np.cumsum(sizes[sizes > 1]))


class ElmObjective(Objective):
    """Scores in float32, and again in float64 those subsets for which that is not enough."""

    def __init__(
        self,
        problem: Problem,
        rows: range,
        network: Network,
        smooth: bool = True,
        tariff: tuple = (),
        device: str = "cpu",
    ) -> None:
        self.tariff, self.device = tariff, device
        self.problem, self.rows, self.network, self.smooth = problem, rows, network, smooth
        self.sample = _sample(problem, rows, np.float32)
        self._group_factor = group_factor(problem, rows)

    def __call__(self, subsets: np.ndarray) -> np.ndarray:
        losses = self._score(self.sample, subsets)
        self.evaluations += len(subsets) * len(self.rows) / len(self.problem.target)
        if np.isnan(losses.sum()):
            unsure, sample = np.isnan(losses), _sample(self.problem, self.rows, np.float64)
            losses[unsure] = np.nan_to_num(self._score(sample, subsets[unsure]), nan=np.inf)
        if self.tariff:
            add_charges(losses, subsets, *self.tariff, self.sample.is_numeric)
        return losses

    def _score(self, sample: kernel.Sample, subsets: np.ndarray) -> np.ndarray:
        if self.device == "gpu":
            from islands.methods.elm import gpu

            losses, work = gpu.score(self.problem, sample, self.network, self.smooth, subsets)
        else:
            losses, work = kernel.score(self.problem.columns, sample, self.network, WEIGHTS, self.smooth, subsets)
        self.work += work * self._group_factor
        return losses
