"""The code of a parallel program.

A program is an int32 array (cycles, ALUs, 5): for each sub-instruction its operation, the register that it writes,
and three operands. ALU j writes only the registers j, j + ALUs, ..., so no two write the same one in a cycle.
Operand -1 - r is register r, the operands from 0 are the constants, and those from FIRST_INPUT are input columns.
"""

import numpy as np

from islands.compiled.jit import inline, kernel

NOP, ADD, SUB, MUL, DIV, MIN, MAX, CMP, SEL = range(9)
MNEMONICS = ("nop", "add", "sub", "mul", "div", "min", "max", "cmp", "sel")
ARITIES = (0, 2, 2, 2, 2, 2, 2, 2, 3)
OPERATION, TARGET, OPERANDS, FIELDS = 0, 1, 2, 5
CYCLE = FIELDS  # a further field, in a list of live code
CONSTANTS = np.arange(-16, 17, dtype=np.float32) / 8
ZERO, FIRST_INPUT = len(CONSTANTS) // 2, len(CONSTANTS)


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
