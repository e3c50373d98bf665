"""Random programs, and a job that evolves them."""

import numpy as np

from islands.models.program.code import FIRST_INPUT, MNEMONICS, blank

PROGRAMS = {"referee": "program", "model": "program", "islands.kinds": ["gpp"], "islands.count": 2}
PROGRAMS |= {"budget.epochs": 2, "threads": 1}


def random_program(random, cycles, alus, registers, inputs):
    """Dense with dead code, and with registers that are read in the cycle that writes them."""
    program, shape = blank(1, cycles, alus)[0], (cycles, alus, 3)
    program[..., 0] = random.integers(len(MNEMONICS), size=shape[:2])
    program[..., 1] = np.arange(alus) + alus * random.integers(registers // alus, size=shape[:2])
    choices = [~random.integers(registers, size=shape), random.integers(FIRST_INPUT, size=shape)]
    choices.append(FIRST_INPUT + random.integers(inputs, size=shape))
    program[..., 2:] = np.choose(random.choice(3, shape, p=[0.5, 0.1, 0.4]), choices)
    return program * (program[..., :1] != 0)
