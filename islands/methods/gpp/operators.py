"""Mutation and crossover of parallel programs."""

from typing import NamedTuple

import numpy as np

from islands.compiled.jit import inline
from islands.compiled.randomness import below, uniform
from islands.models.program.code import ARITIES, FIELDS, FIRST_INPUT, NOP, OPERANDS, OPERATION, TARGET


class Genes(NamedTuple):
    """What new sub-instructions are drawn from. An entry that stands twice is twice as likely."""

    operations: np.ndarray
    inputs: np.ndarray  # as operands
    registers: int
    outputs: int  # the first so many registers


@inline
def _pick(choices: np.ndarray, random: np.ndarray) -> int:
    return choices[below(random, len(choices))]


@inline
def _operand(genes: Genes, random: np.ndarray) -> int:
    chance = uniform(random)
    if chance < 0.7:
        return _pick(genes.inputs, random)
    return below(random, FIRST_INPUT) if chance < 0.88 else ~below(random, genes.registers)


@inline
def _extend(program: np.ndarray, cycles: int, target: int, source: int, genes: Genes, random: np.ndarray) -> None:
    """Put `target = source <operation> <operand>` in one of the first cycles, a free one if a few tries find it."""
    alu, cycle = target % program.shape[1], below(random, cycles)
    for _ in range(3):
        if program[cycle, alu, OPERATION] != NOP:
            cycle = below(random, cycles)
    operation = _pick(genes.operations, random)
    program[cycle, alu, OPERATION], program[cycle, alu, TARGET] = operation, target
    for field in range(OPERANDS, OPERANDS + ARITIES[operation]):
        program[cycle, alu, field] = _operand(genes, random)
    program[cycle, alu, OPERANDS + (uniform(random) < 0.25)] = source


@inline
def mutate(program: np.ndarray, genes: Genes, random: np.ndarray) -> None:
    """One change, aimed at live code, since dead code is not kept."""
    cycle = alu = 0
    for _ in range(8):
        cycle, alu = below(random, len(program)), below(random, program.shape[1])
        if program[cycle, alu, OPERATION] != NOP:
            break
    chance, operation = uniform(random), program[cycle, alu, OPERATION]
    field = OPERANDS + below(random, ARITIES[operation])
    if chance < 0.45 or operation == NOP:
        cycles, target = len(program), below(random, genes.outputs)  # a further step on the way to an output
        source = ~target
        if chance < 0.2 and operation != NOP and cycle > 0 and genes.registers > genes.outputs:  # or to an operand
            cycles, target = cycle, genes.outputs + below(random, genes.registers - genes.outputs)
            source, program[cycle, alu, field] = program[cycle, alu, field], ~target
        _extend(program, cycles, target, source, genes, random)
    elif chance < 0.6:
        program[cycle, alu] = 0
    elif chance < 0.7:
        program[cycle, alu, OPERATION] = _pick(genes.operations, random)
    elif chance < 0.9 and 1 < program[cycle, alu, field] < FIRST_INPUT - 2:
        program[cycle, alu, field] += below(random, 5) - 2
    else:
        program[cycle, alu, field] = _operand(genes, random)


@inline
def cross(child: np.ndarray, father: np.ndarray, random: np.ndarray) -> None:
    """The child takes the father's code for a run of cycles on a run of ALUs."""
    cycle, alu = below(random, len(child)), below(random, child.shape[1])
    cycles, alus = 1 + below(random, len(child) - cycle), 1 + below(random, child.shape[1] - alu)
    for row in range(cycle, cycle + cycles):
        for column in range(alu, alu + alus):
            for field in range(FIELDS):
                child[row, column, field] = father[row, column, field]
