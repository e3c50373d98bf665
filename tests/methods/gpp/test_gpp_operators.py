"""Mutation and crossover of programs."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from islands.compiled.jit import kernel
from islands.compiled.randomness import stream
from islands.methods.gpp.operators import Genes, cross, mutate
from islands.models.program.code import FIRST_INPUT, SEL, SUB, blank, inputs_of


@kernel
def breed(child, father, genes, random):
    cross(child, father, random)
    for _ in range(30):
        mutate(child, genes, random)


@given(st.integers(0, 2**32), st.integers(1, 5), st.integers(1, 3), st.integers(0, 5))
def test_children_fit_the_processor_and_use_only_the_genes(seed, cycles, alus, spare):
    registers, random = max(alus, 2) + spare, stream(seed)
    genes = Genes(np.array([SUB, SEL]), FIRST_INPUT + np.array([3, 8]), registers, 2)
    family, seen = blank(2, cycles, alus), 0
    for turn in range(10):
        child = family[turn % 2]
        breed(child, family[1 - turn % 2], genes, random)
        busy = child[..., 0] != 0
        assert (child[..., 1] % alus == np.arange(alus))[busy].all()
        assert child[..., 1].max() < registers and child[..., 2:].min() >= -registers
        assert set(child[busy, 0]) <= set(genes.operations) and set(inputs_of(child)) <= {3, 8}
        seen += busy.sum()
    assert seen
