"""Parallel programs, and the operators that breed them.

A program is an int32 array (cycles, ALUs, 5): for each sub-instruction its operation, the register that it writes,
and three operands. ALU j writes only the registers j, j + ALUs, ..., so no two write the same one in a cycle.
Operand -1 - r is register r, the operands from 0 are the constants, and those from FIRST_INPUT are input columns.
"""

from typing import NamedTuple

import numpy as np

from islands.compiled.jit import inline, kernel
from islands.compiled.randomness import below, uniform

NOP, ADD, SUB, MUL, DIV, MIN, MAX, CMP, SEL = range(9)
MNEMONICS = ("nop", "add", "sub", "mul", "div", "min", "max", "cmp", "sel")
ARITIES = (0, 2, 2, 2, 2, 2, 2, 2, 3)
OPERATION, TARGET, OPERANDS, FIELDS = 0, 1, 2, 5
CYCLE = FIELDS  # a further field, in a list of live code
CONSTANTS = np.arange(-16, 17, dtype=np.float32) / 8
ZERO, FIRST_INPUT = len(CONSTANTS) // 2, len(CONSTANTS)


class Genes(NamedTuple):
    """What new sub-instructions are drawn from. An entry that stands twice is twice as likely."""

    operations: np.ndarray
    inputs: np.ndarray  # as operands
    registers: int
    outputs: int  # the first so many registers


def blank(count: int, cycles: int, alus: int) -> np.ndarray:
    """Programs that do nothing."""
    return np.zeros((count, cycles, alus, FIELDS), np.int32)


def measure(program: np.ndarray) -> tuple[int, int]:
    """A pruned program's numbers of sub-instructions and of cycles."""
    busy = program[..., OPERATION] != NOP
    return int(busy.sum()), int(busy.any(axis=1).sum())


@kernel
def _inputs(slots: np.ndarray) -> np.ndarray:
    columns, count = np.empty(slots.size, np.int64), 0
    for slot in range(len(slots)):
        for field in range(OPERANDS, FIELDS):
            columns[count] = slots[slot, field] - FIRST_INPUT
            count += columns[count] >= 0
    return columns[:count]


def inputs_of(programs: np.ndarray) -> np.ndarray:
    """The columns that pruned programs read, ascending."""
    return np.bincount(_inputs(programs.reshape(-1, FIELDS))).nonzero()[0]


@kernel
def _rewire(slots: np.ndarray, old: np.ndarray, new: np.ndarray) -> None:
    for slot in slots:
        for field in range(OPERANDS, FIELDS):
            if slot[field] >= FIRST_INPUT:
                column, slot[field] = slot[field] - FIRST_INPUT, ZERO
                for place in range(len(old)):
                    if old[place] == column:
                        slot[field] = FIRST_INPUT + new[place]


def rewire(programs: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Programs that read column new[i] in place of old[i], and 0 in place of any other column."""
    rewired = programs.copy()
    _rewire(rewired.reshape(-1, FIELDS), old, new)
    return rewired


@inline
def prune(program: np.ndarray, outputs: int, reads: np.ndarray, live: np.ndarray) -> int:
    """Blank the dead code, list the rest in `live`, last first, each with its cycle, and return their number.

    `reads` is scratch space: for each register, and one more, a bit for each cycle in which live code reads it.
    The loops avoid branches, which on random programs cost more than the work.
    """
    code, found, count = program.flat, 0, 0
    for register in range(len(reads)):
        reads[register] = (register < outputs) << len(program)
    for cycle in range(len(program) - 1, -1, -1):
        for alu in range(program.shape[1]):
            at = (cycle * program.shape[1] + alu) * FIELDS
            live[np.uint64(found), CYCLE], live[np.uint64(found), 0] = cycle, at
            found += code[at + OPERATION] != NOP
    for index in range(found):
        cycle, at = live[index, CYCLE], live[index, 0]
        target = np.uint64(code[at + TARGET])
        is_live = reads[target] >> (cycle + 1) != 0
        reads[target] &= (2 << cycle) - 1
        code[at + FIELDS - 1] *= code[at + OPERATION] == SEL
        for field in range(FIELDS):
            code[at + field] *= is_live
            live[np.uint64(count), field] = code[at + field]
        for field in range(OPERANDS, FIELDS):
            reads[max(~code[at + field], -1)] |= 1 << cycle
        live[np.uint64(count), CYCLE] = cycle
        count += is_live
    return count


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
