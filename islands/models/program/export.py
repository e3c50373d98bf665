"""A program as parallel assembly, and as C."""

from importlib.resources import files

import numpy as np

from islands.models.calibration import of_classes
from islands.models.inputs import formula, legend, quoted, render_c
from islands.models.predictor import Predictor
from islands.models.program.code import (
    ARITIES,
    CONSTANTS,
    FIRST_INPUT,
    MNEMONICS,
    NOP,
    OPERANDS,
    OPERATION,
    TARGET,
    inputs_of,
)
from islands.models.program.machine import CEILING, LEAST_DIVISOR

_C_FORMS = {
    "add": "{} + {}",
    "sub": "{} - {}",
    "mul": "islands_saturate({} * {})",
    "div": "islands_divide({}, {})",
    "min": "{0} < {1} ? {0} : {1}",
    "max": "{0} > {1} ? {0} : {1}",
    "cmp": "{} > {} ? 1.0f : 0.0f",
    "sel": "{} > 0.0f ? {} : {}",
}


def _cycles(program: np.ndarray) -> list[np.ndarray]:
    return [cycle for cycle in program if (cycle[:, OPERATION] != NOP).any()]


def _operands(slot: np.ndarray) -> list[int]:
    return slot[OPERANDS : OPERANDS + ARITIES[slot[OPERATION]]].tolist()


def _spelt(operand: int) -> str:
    if operand < 0:
        return f"r{~operand}"
    return f"x{operand - FIRST_INPUT}" if operand >= FIRST_INPUT else str(float(CONSTANTS[operand]))


def _meaning(predictor: Predictor, column: int) -> str:
    centre, scale = predictor.encoding.centre[column], predictor.encoding.scale[column]
    return f"({formula(predictor, column)} {'+' if centre < 0 else '-'} {abs(centre):.5g}) / {scale:.5g}"


def as_assembly(predictor: Predictor, classes: list[str]) -> str:
    fitted, calibration = predictor.fitted, of_classes(predictor.fitted.calibration)
    program, (gains, offsets) = fitted.arrays["program"], fitted.arrays["lines"] * calibration.slope
    offsets += calibration.offsets - calibration.thresholds
    rows = [
        [
            f"{MNEMONICS[slot[OPERATION]]} r{slot[TARGET]}, {', '.join(map(_spelt, _operands(slot)))}"
            if slot[OPERATION] != NOP
            else "nop"
            for slot in cycle
        ]
        for cycle in _cycles(program)
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        [
            "; One line is one cycle, with a sub-instruction for each ALU. Registers start at 0.",
            "; Inputs (a missing number gives 0, and extreme ones are clipped):",
            *(f";   x{column} = {_meaning(predictor, column)}" for column in inputs_of(program)),
            *(f";   {line}" for line in legend(predictor, inputs_of(program))),
            *(" | ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in rows),
            "; The class with the largest score wins:",
            *(
                f";   {quoted(name)} scores {gains[label]:.5g} * r{label} {offsets[label]:+.5g}"
                for label, name in enumerate(classes)
            ),
            "",
        ]
    )


def _c_cycles(program: np.ndarray) -> tuple[list[list[str]], dict[int, str]]:
    """Each cycle's statements, and each register's last value. A write is a new variable, so a cycle reads the old."""
    cycles: list[list[str]] = []
    held: dict[int, str] = {}
    for number, cycle in enumerate(_cycles(program), 1):
        before = held.copy()
        cycles.append([])
        for slot in cycle[cycle[:, OPERATION] != NOP]:
            operands = [
                before.get(~operand, "0.0f") if operand < 0 else _spelt(operand) + "f" * (operand < FIRST_INPUT)
                for operand in _operands(slot)
            ]
            held[slot[TARGET]] = f"r{slot[TARGET]}_{number}"
            cycles[-1].append(f"{held[slot[TARGET]]} = {_C_FORMS[MNEMONICS[slot[OPERATION]]].format(*operands)}")
    return cycles, held


def as_c(predictor: Predictor, classes: list[str]) -> str:
    fitted, calibration = predictor.fitted, of_classes(predictor.fitted.calibration)
    program = fitted.arrays["program"]
    cycles, held = _c_cycles(program)
    return render_c(
        (files(__package__) / "model.c.j2").read_text(),
        predictor,
        classes,
        inputs_of(program),
        cycles=cycles,
        used={MNEMONICS[operation] for operation in program[..., OPERATION].flat},
        outputs=[held.get(label, "0.0f") for label in range(len(classes))],
        slope=float(calibration.slope),
        lines=np.column_stack([*fitted.arrays["lines"], calibration.offsets, calibration.thresholds]).tolist(),
        ceiling=CEILING,
        least_divisor=LEAST_DIVISOR,
    )
