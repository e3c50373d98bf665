"""The machine and its scoring, each against a naive twin."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from programs import random_program

from islands.errors import InputError
from islands.models.program import code, model
from islands.models.program.code import CONSTANTS, FIRST_INPUT, MNEMONICS, ZERO, blank, rewire
from islands.models.program.machine import build, run
from islands.models.program.scoring import charge, mark, marks_for
from islands.targets.target import Classes

seeds = st.integers(0, 2**32)
NAIVE = {
    "add": lambda a, b, c: a + b,
    "sub": lambda a, b, c: a - b,
    "mul": lambda a, b, c: np.clip(a * b, -1e4, 1e4),
    "div": lambda a, b, c: np.clip(a / np.where(abs(b) > 0.125, b, np.float32(1)), -1e4, 1e4),
    "min": lambda a, b, c: np.minimum(a, b),
    "max": lambda a, b, c: np.maximum(a, b),
    "cmp": lambda a, b, c: (a > b).astype(np.float32),
    "sel": lambda a, b, c: np.where(a > 0, b, c),
}


def naive_run(program, columns, registers):
    fixed = np.vstack([np.repeat(CONSTANTS[:, None], columns.shape[1], axis=1), columns])
    values = np.zeros((registers, columns.shape[1]), np.float32)
    for cycle in program:
        before = values.copy()
        for operation, target, *operands in cycle[cycle[:, 0] != 0]:
            values[target] = NAIVE[MNEMONICS[operation]](*(before[~at] if at < 0 else fixed[at] for at in operands))
    return values


def naive_live(program, outputs):
    """The sub-instructions from which a value flows to an output."""
    sources = {}
    for cycle, slots in enumerate(program):
        before = sources.copy()
        for alu, (operation, target, *operands) in enumerate(slots):
            if operation:
                read = operands[: 3 if MNEMONICS[operation] == "sel" else 2]
                sources[target] = {(cycle, alu)}.union(*(before.get(~at, set()) for at in read if at < 0))
    return set().union(*(sources.get(register, set()) for register in range(outputs)))


def case(seed, rows, classes, cycles=6, alus=3):
    random = np.random.default_rng(seed)
    columns = random.standard_normal((4, rows)).astype(np.float32)
    machine = build(columns, classes, 4 * alus, cycles * alus)
    run(machine, random_program(random, cycles, alus, 4 * alus, 4))  # what it leaves behind must not matter
    return random, columns, machine, random_program(random, cycles, alus, 4 * alus, 4)


@given(seeds, st.sampled_from([1, 25, 384, 900]), st.integers(2, 4), st.integers(1, 48), st.integers(1, 4))
def test_the_machine_runs_the_live_code_alone_and_agrees_bit_for_bit(seed, rows, classes, cycles, alus):
    random, columns, machine, program = case(seed, rows, classes, cycles, alus)
    expected, live = naive_run(program, columns, 4 * alus)[:classes], naive_live(program, classes)
    count = run(machine, program)
    assert np.array_equal(machine.results[:, :rows], expected)
    assert set(map(tuple, np.argwhere(program[..., 0]))) == live
    assert code.measure(program) == (count, len({cycle for cycle, _ in live}))
    charges = np.append(0, random.random(8))
    assert charge(machine, count, charges) == pytest.approx(charges[program[..., 0]].sum())


def test_the_fastest_growth_stays_finite():
    program = blank(1, 48, 1)[0]
    program[:] = code.ADD, 0, ~0, ~0, 0
    program[0, 0] = code.ADD, 0, FIRST_INPUT, FIRST_INPUT, 0
    program[1:4, 0, 0] = code.MUL
    machine = build(np.array([[5, -5, 0, 0]], np.float32), 2, 2, 48)
    run(machine, program)
    assert machine.results[0, 0] == np.float32(1e4 * 2.0**44)
    assert np.isfinite(mark(machine, marks_for(machine, Classes(np.array([0, 0, 1, 1]), np.ones(2)), False))).all()


@given(seeds, st.sampled_from([60, 500]), st.integers(2, 4))
def test_lines_and_losses_agree_with_float64(seed, rows, classes):
    random, columns, machine, program = case(seed, rows, classes, cycles=3)
    labels = (columns[:classes] + random.standard_normal((classes, rows))).argmax(axis=0)
    class_weights, aside = random.uniform(0.5, 2, classes), random.random(rows) < 0.3
    run(machine, program)
    marks = marks_for(machine, Classes(labels, class_weights), aside)
    losses = mark(machine, marks)

    outputs, truth = machine.results[:, :rows].T.astype(float), np.eye(classes)[labels]
    weights = class_weights[labels] * ~aside / (class_weights[labels] * ~aside).sum()
    centred, ridge = outputs - weights @ outputs, 1e-4 * weights @ outputs**2 + 1e-12
    gram, cross = (centred.T * weights) @ centred + np.diag(ridge), (centred.T * weights) @ truth
    gains = np.linalg.solve(gram, cross[:, 0]) * [2, -2] if classes == 2 else np.diag(cross) / np.diag(gram)
    scores = centred * gains + weights @ truth
    assert outputs * marks.lines[0] + marks.lines[1] == pytest.approx(scores, abs=0.02)
    if classes == 2:
        each = np.clip(1 - 2 * (scores * (2 * truth - 1)).sum(axis=1), 0, 2) ** 2
    else:
        each = 2 * ((np.clip(scores, 0, 1) - truth) ** 2).sum(axis=1)
    expected = [np.average(each[part], weights=class_weights[labels][part]) for part in (~aside, aside)]
    assert losses == pytest.approx(expected, rel=0.005)


@given(seeds)
def test_rewiring_moves_the_known_inputs_and_zeroes_the_others(seed):
    program = random_program(np.random.default_rng(seed), 4, 2, 4, 6)
    moves = {FIRST_INPUT + 1: FIRST_INPUT + 4, FIRST_INPUT + 4: FIRST_INPUT + 70_000}
    expected = program.copy()
    expected[..., 2:].flat = [moves.get(at, ZERO) if at >= FIRST_INPUT else at for at in program[..., 2:].flat]
    assert np.array_equal(rewire(program, np.array([1, 4]), np.array([4, 70_000])), expected)


def test_a_program_that_reads_beyond_its_inputs_is_refused():
    arrays = {"program": blank(1, 1, 1)[0], "lines": np.ones((2, 2))}
    arrays["program"][0, 0] = code.ADD, 0, FIRST_INPUT, FIRST_INPUT + 1, 0
    assert model.outputs(arrays, np.ones((5, 2), np.float32))[:, 0].tolist() == [3] * 5
    with pytest.raises(InputError, match="damaged"):
        model.outputs(arrays, np.ones((5, 1), np.float32))
