"""Random streams that are named, not saved: SplitMix64, whose whole state is one number."""

import hashlib

import numpy as np

from islands.compiled.jit import inline

GOLDEN = 0.618034  # its multiples spread evenly over 0..1, however many are taken
_STEP = np.uint64(0x9E3779B97F4A7C15)


def derive(*names: int | str) -> int:
    """A 63-bit seed that depends on the names alone."""
    return int.from_bytes(hashlib.blake2b("/".join(map(str, names)).encode(), digest_size=8).digest()) >> 1


def stream(*names: int | str) -> np.ndarray:
    return np.array([derive(*names)], np.uint64)


@inline
def scramble(number: int) -> np.uint64:
    bits = np.uint64(number) + _STEP
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def uniform(random: np.ndarray) -> float:
    random[0] += _STEP
    return np.int64(scramble(random[0]) >> np.uint64(11)) * 2.0**-53


@inline
def below(random: np.ndarray, limit: int) -> int:
    return int(uniform(random) * limit)
