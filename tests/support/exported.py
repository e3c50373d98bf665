"""Compiling and calling an exported model, and a table with names and values that are awkward for C."""

import ctypes
import subprocess

import numpy as np
import pandas as pd

STRICT = ["gcc", "-std=c99", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
FUSING = ["-O3", "-march=native", "-ffp-contract=fast"]
NAMES = ['a "b" */ c\\', "größe ??/ %d", "int", "{{ kind }}\nof it", "1 /* dose"]
KINDS = ["Red wine", 'say "??/"', "Été", "12", ""]
RESPELT = ["RED  wine.", " Été ", "+12.00", "12.5", "never seen", "NA", "?", "x" * 300]
CLASSES = np.array(['ill "*/"', "well\\", "más"])


class Value(ctypes.Structure):
    _fields_ = (("number", ctypes.c_double), ("text", ctypes.c_char_p))


def compiled(source, path, flags=()):
    subprocess.run([*STRICT, *flags, "-xc", "-", "-o", path, "-lm"], input=source.encode(), check=True)
    return ctypes.CDLL(str(path))


def texts(library, name, count):
    return [text.decode() for text in (ctypes.c_char_p * count).in_dll(library, name)]


def value(cell):
    return Value(0, cell.encode() or None) if isinstance(cell, str) else Value(cell, None)


def c_predictions(library, frame):
    return [library.islands_predict((Value * len(row))(*map(value, row))) for row in frame.to_numpy(object)]


def awkward(rows, seed, kinds=KINDS):
    random = np.random.default_rng(seed)
    labels = random.integers(3, size=rows)
    numbers = np.exp(random.standard_normal((rows, 3)) + 1.5 * np.eye(3)[labels]) * [1, 1e-9, 1e12]
    numbers[random.random((rows, 3)) < 0.1] = np.nan
    kind = np.where(random.random(rows) < 0.5, np.array(KINDS)[2 * labels], random.choice(kinds, rows))
    columns = [*numbers.T, kind, random.choice(["y", "n", ""], rows)]
    return pd.DataFrame(dict(zip(NAMES, columns, strict=True))).assign(label=CLASSES[labels])
