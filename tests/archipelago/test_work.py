"""An island's work on a processor with other registers. Run as a script, this file is that processor."""

import json
import os
import pickle
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import pytest

from islands.compiled import simd


def counts(search, state):
    """Each island's budget, and the work of given subsets and programs in the three kernels that use the width.

    Also gives the subsets' losses, since the ranks of one search may have different registers.
    """
    from islands.archipelago.loop import epochs_of  # not at the top: the width must be set first
    from islands.archipelago.roster import roster
    from islands.methods import kinds
    from islands.methods.gpp import island as gpp

    epochs = epochs_of(search, roster(search.settings, 0, len(search.problem.target)), state, [[]] * 3)
    referees = [kinds.method(kind).referee(search, 0) for kind in ("elm", "perceptron")]
    losses = [referee(state.elites[0]).mean() for referee in referees]
    with patch.object(gpp, "evolve", wraps=gpp.evolve) as evolve:
        gpp.run_epoch(search, replace(epochs[2], work=1))  # it scores its population, and breeds nothing
    return [*(own.work for own in epochs + referees), float(evolve.call_args.args[-3]["work"][0])], losses


def test_an_islands_work_does_not_depend_on_the_register_width(tmp_path):
    from builders import on_threads, search_of, searching
    from cluster_support import ask
    from tables import planted

    job = {"islands.kinds": ["elm", "perceptron", "gpp"], "islands.count": 3, "budget.epochs": 1}
    search = search_of(planted(rows=50), job)  # so many rows are padded to 60, 72 or 96
    state = on_threads(searching(search), 1)
    (tmp_path / "search").write_bytes(pickle.dumps((search, state)))
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_OPT": "0"}
    width = 16 if simd.REGISTER_BYTES == 64 else 64
    their_work, their_losses = json.loads(ask(sys.executable, __file__, tmp_path / "search", width, env=environment))
    work, losses = counts(search, state)
    assert work == their_work and min(work) > 0
    assert losses == pytest.approx(their_losses, rel=1e-3)


if __name__ == "__main__":
    simd.REGISTER_BYTES = int(sys.argv[2])
    print(json.dumps(counts(*pickle.loads(Path(sys.argv[1]).read_bytes()))))
