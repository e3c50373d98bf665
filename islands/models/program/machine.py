"""The multi-ALU processor. It runs each sub-instruction over a block of rows, in float32."""

from typing import NamedTuple

import numpy as np

from islands.compiled.jit import inline, kernel
from islands.compiled.simd import (
    PARTS,
    REGISTER_BYTES,
    Pointer,
    Vector,
    address,
    larger,
    load_apart,
    smaller,
    store,
    where_above,
)
from islands.models.program.code import (
    ADD,
    CMP,
    CONSTANTS,
    CYCLE,
    DIV,
    FIELDS,
    FIRST_INPUT,
    MAX,
    MIN,
    MUL,
    OPERANDS,
    OPERATION,
    SEL,
    SUB,
    TARGET,
    ZERO,
    prune,
)

LANES = REGISTER_BYTES // 4
VECTOR_WIDTH = PARTS * LANES
CEILING = 10_000.0  # products and quotients saturate here, so that no register is ever infinite or NaN
LEAST_DIVISOR = 0.125  # by anything no larger, division gives the dividend
_BLOCK = 384  # rows; the values of a usual program then stay in the first-level cache
# Of a register: its value's place, the place before that, the cycle between them, and its last sub-instruction.
_NOW, _BEFORE, _WRITTEN, _LAST_WRITER = range(4)


class Machine(NamedTuple):
    memory: np.ndarray  # all rows of each output and input; then a block for each constant and each sub-instruction
    rows: int  # rounded up to whole vectors
    outputs: int
    blocks: int  # where the blocks begin
    reads: np.ndarray  # for `prune`
    live: np.ndarray  # the live code
    holders: np.ndarray  # (registers, 4), for `_link`

    @property
    def results(self) -> np.ndarray:
        """(outputs, rows), after a run."""
        return self.memory[: self.outputs * self.rows].reshape(self.outputs, self.rows)


def build(columns: np.ndarray, outputs: int, registers: int, slots: int) -> Machine:
    """A machine for programs of so many sub-instructions, loaded with (columns, rows)."""
    rows = -(-columns.shape[1] // VECTOR_WIDTH) * VECTOR_WIDTH
    blocks = (outputs + len(columns)) * rows
    spare = np.zeros(blocks + (FIRST_INPUT + slots) * _BLOCK + 16, np.float32)
    memory = spare[-spare.ctypes.data % 64 // 4 :]  # no load then straddles two cache lines
    memory[outputs * rows : blocks].reshape(len(columns), rows)[:, : columns.shape[1]] = columns
    memory[blocks : blocks + FIRST_INPUT * _BLOCK] = np.repeat(CONSTANTS, _BLOCK)
    reads, live, holders = (np.zeros(shape, np.int64) for shape in (registers + 1, (slots + 1, 6), (registers, 4)))
    return Machine(memory, rows, outputs, blocks, reads, live, holders)


@inline
def vector(memory: Pointer, start: int) -> Vector:
    return load_apart(memory, start, LANES)


@inline
def _link(machine: Machine, count: int) -> None:
    """Turn the live code's targets and operands into places in memory.

    Each result gets a place of its own, so none disturbs what its cycle has yet to read.
    """
    live, holders = machine.live, machine.holders
    for register in range(len(holders)):
        holders[register, _NOW] = machine.blocks + ZERO * _BLOCK
        holders[register, _WRITTEN] = holders[register, _LAST_WRITER] = -1
    for index in range(count - 1, -1, -1):
        holders[np.uint64(live[index, TARGET]), _LAST_WRITER] = index
    for index in range(count - 1, -1, -1):
        cycle, target = live[index, CYCLE], live[index, TARGET]
        for field in range(OPERANDS, FIELDS):
            operand = live[index, field]
            source = np.uint64(max(~operand, 0))
            held = holders[source, _BEFORE if holders[source, _WRITTEN] == cycle else _NOW]
            column = (machine.outputs + operand - FIRST_INPUT) * machine.rows
            fixed = column if operand >= FIRST_INPUT else machine.blocks + operand * _BLOCK
            live[index, field] = held + (operand >= 0) * (fixed - held)
        is_output = (target < machine.outputs) & (holders[target, _LAST_WRITER] == index)
        place = target * machine.rows if is_output else machine.blocks + (FIRST_INPUT + index) * _BLOCK
        holders[target, _BEFORE], holders[target, _WRITTEN] = holders[target, _NOW], cycle
        holders[target, _NOW] = live[index, TARGET] = place


@inline
def _saturated(value: Vector) -> Vector:
    return larger(smaller(value, CEILING), -CEILING)


@inline
def _apply(operation: int, out: Pointer, a: Pointer, b: Pointer, c: Pointer, rows: int) -> None:
    if operation == ADD:
        for at in range(0, rows, VECTOR_WIDTH):
            store(out, at, vector(a, at) + vector(b, at))
    elif operation == SUB:
        for at in range(0, rows, VECTOR_WIDTH):
            store(out, at, vector(a, at) - vector(b, at))
    elif operation == MUL:
        for at in range(0, rows, VECTOR_WIDTH):
            store(out, at, _saturated(vector(a, at) * vector(b, at)))
    elif operation == DIV:
        for at in range(0, rows, VECTOR_WIDTH):
            divisor = vector(b, at)
            divisor = where_above(larger(divisor, 0.0 - divisor), LEAST_DIVISOR, divisor, 1.0)
            store(out, at, _saturated(vector(a, at) / divisor))
    elif operation == MIN:
        for at in range(0, rows, VECTOR_WIDTH):
            store(out, at, smaller(vector(a, at), vector(b, at)))
    elif operation == MAX:
        for at in range(0, rows, VECTOR_WIDTH):
            store(out, at, larger(vector(a, at), vector(b, at)))
    elif operation == CMP:
        for at in range(0, rows, VECTOR_WIDTH):
            store(out, at, where_above(vector(a, at), vector(b, at), 1.0, 0.0))
    elif operation == SEL:
        for at in range(0, rows, VECTOR_WIDTH):
            store(out, at, where_above(vector(a, at), 0.0, vector(b, at), vector(c, at)))


@inline
def _block_of(machine: Machine, place: int, first: int) -> Pointer:
    return address(machine.memory, place + first * (place < machine.blocks))


@inline
def execute(machine: Machine, count: int) -> None:
    """Run the `count` sub-instructions that `prune` has just listed."""
    _link(machine, count)
    for register in range(machine.outputs):
        if machine.holders[register, _LAST_WRITER] < 0:
            for at in range(0, machine.rows, VECTOR_WIDTH):
                store(address(machine.memory, register * machine.rows), at, 0.0)
    for first in range(0, machine.rows, _BLOCK):
        for index in range(count - 1, -1, -1):
            code = machine.live
            _apply(
                code[index, OPERATION],
                _block_of(machine, code[index, TARGET], first),
                _block_of(machine, code[index, OPERANDS], first),
                _block_of(machine, code[index, OPERANDS + 1], first),
                _block_of(machine, code[index, OPERANDS + 2], first),
                min(_BLOCK, machine.rows - first),
            )


@kernel
def run(machine: Machine, program: np.ndarray) -> int:
    """Prune a program in place, run it, and return the number of its live sub-instructions."""
    count = prune(program, machine.outputs, machine.reads, machine.live)
    execute(machine, count)
    return count
