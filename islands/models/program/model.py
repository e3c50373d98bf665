"""The `program` model: the front's program, with a line from each output register to its class's score."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from islands.errors import InputError
from islands.models.model import Model
from islands.models.program.code import FIELDS, FIRST_INPUT, OPERANDS, OPERATION, TARGET
from islands.models.program.machine import Machine, build, run
from islands.models.program.payload import decode
from islands.models.program.scoring import mark, marks_for
from islands.models.training import Arrays, Fit, Training
from islands.parallel.plans import call
from islands.settings import Settings

if TYPE_CHECKING:
    from islands.models.predictor import Predictor


def _ran(program: np.ndarray, x: np.ndarray, classes: int) -> Machine:
    """A machine that has run the program, which is pruned in place."""
    operands = program[..., OPERANDS:]
    is_sound = program.shape[2:] == (FIELDS,) and program[..., TARGET].min() >= 0
    if not is_sound or operands.max() >= FIRST_INPUT + x.shape[1]:  # the kernel checks no address
        raise InputError("The result's program is damaged. Use another copy of the file, or run the job again.")
    registers = int(max(classes, program[..., TARGET].max() + 1, -operands.min()))
    machine = build(x.T, classes, registers, program[..., OPERATION].size)
    run(machine, program)
    return machine


def fit(training: Training, settings: Settings) -> Fit:
    """The search has seen every training row, so none is truly held out."""
    program = decode(training.payload)
    machine = _ran(program, training.x, training.target.count)
    marks = marks_for(machine, training.target.classes, False)
    mark(machine, marks)
    arrays = {
        "program": program,
        "lines": marks.lines,
    }
    return Fit(arrays, outputs(arrays, training.x))


def outputs(arrays: Arrays, x: np.ndarray) -> np.ndarray:
    gains, offsets = arrays["lines"]
    return _ran(arrays["program"].astype(np.int32), x, len(gains)).results[:, : len(x)].T * gains + offsets


def export(form: str, predictor: Predictor, classes: list[str]) -> str:
    from islands.models.program.export import as_assembly, as_c

    return (as_c if form == "c" else as_assembly)(predictor, classes)


MODEL = Model(partial(call, fit), outputs, without_payload="elm", export=export)
