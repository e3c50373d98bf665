"""The cores that ranks may use, beside those that they were allocated."""

import os
import re
from typing import NamedTuple

from islands.parallel.launcher import granted


class Cores(NamedTuple):
    """As one rank sees its node."""

    own: int  # this rank's share
    usable: int  # by any of the node's ranks
    offered: int  # those, and any others that the launcher had
    is_crowded: bool  # the ranks that are bound within this rank's cores outnumber them


def usable_cores(process: int = 0) -> set[int]:
    return os.sched_getaffinity(process) if hasattr(os, "sched_getaffinity") else set(range(os.cpu_count() or 1))


def survey(own: set[int], on_node: list[set[int]]) -> Cores:
    """`on_node` has the usable cores of each rank on the node, this one included."""
    rivals, usable = sum(bool(own & theirs) for theirs in on_node), set().union(*on_node)
    shares = len(own) // rivals, granted("SLURM_CPUS_ON_NODE") // len(on_node), granted("SLURM_CPUS_PER_TASK")
    is_crowded = sum(theirs <= own for theirs in on_node) > len(own)
    return Cores(max(1, min(shares)), len(usable), len(usable | usable_cores(os.getppid())), is_crowded)


def allocated(nodes: list[Cores]) -> int:
    """On all nodes together. SLURM writes 16 cores on each of two nodes and 8 on a third as 16(x2),8."""
    counts = re.findall(r"(\d+)(?:\(x(\d+)\))?", os.environ.get("SLURM_JOB_CPUS_PER_NODE", ""))
    return sum(int(cores) * int(times or 1) for cores, times in counts) or sum(node.offered for node in nodes)
