"""Tables, networks and subsets on which the ELM objective is checked."""

import numpy as np
from hypothesis import strategies as st

from islands.methods.elm.layer import Network


def sample(rows, features=8, classes=2, seed=0):
    random = np.random.default_rng(seed)
    labels = random.permutation(np.maximum(np.arange(rows) % (classes + 1) - 1, 0))
    return random.standard_normal((rows, features)) + labels[:, None] * random.random(features), labels


networks = st.builds(
    Network,
    seed=st.integers(0, 2**62),
    activation=st.integers(0, 3),
    hidden=st.integers(1, 70),
    gain=st.sampled_from([0.5, 1.0, 3.0]),
    ridge=st.sampled_from([0.3, 3.0, 30.0]),
    direct=st.booleans(),
    copies=st.integers(1, 2),
)


subsets = st.lists(st.sets(st.integers(0, 7), min_size=1).map(sorted), min_size=1, max_size=3)
