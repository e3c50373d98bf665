"""An island kind from outside the package. As a script, this is the command `islands` with that kind added."""

import sys
from dataclasses import replace

import numpy as np

from islands.cli import main
from islands.methods.kinds import KINDS, Kind
from islands.methods.method import Method
from islands.search.epoch import EpochResult
from islands.search.subsets import draw
from islands.settings import Section


class ToySettings(Section):
    draws: int = 20


def run_epoch(search, epoch):
    """Of its last best subsets, the arrivals and some random ones, it keeps those with the most relevant features."""
    drawn = draw(search.space, search.settings.section("toy").draws, search.space.most, epoch.random)
    subsets = np.concatenate([epoch.state.get("kept", drawn[:0]), epoch.arrivals, drawn])
    losses = 1 / (1 + np.where(subsets >= 0, search.problem.relevance[subsets], 0).sum(axis=1))
    best = np.argsort(losses, kind="stable")[:5]
    kept, state = subsets[best], {"kept": subsets[best], "draws": epoch.state.get("draws", 0) + np.array([len(drawn)])}
    return EpochResult(state, kept, losses.min(), kept, losses[best], epoch.arrived_in(kept), len(subsets))


def findings(search, states, front):
    draws, bests = (np.array([state[key][0] for state in states]) for key in ("draws", "kept"))
    return {"toy_bests": {"draws": draws, "features": bests}}


METHOD = Method(run_epoch, findings=findings)
FOR_SURVIVAL = replace(METHOD, tasks=("survival",))
KIND = Kind("toy_method:METHOD", ToySettings)

if __name__ == "__main__":
    KINDS["toy"] = KIND
    sys.exit(main())
