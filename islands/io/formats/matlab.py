"""The variables of a MATLAB file before version 7.3, as arrays."""

from collections.abc import Iterator
from contextlib import suppress
from math import prod
from typing import IO, Any

import numpy as np
from scipy import sparse
from scipy.io import loadmat, matlab, whosmat

from islands.io.limits import check_cells


def variables_in(stream: IO[bytes]) -> dict[str, Any]:
    """A struct's fields are named struct/field. None stands for an object that only MATLAB can read."""
    is_version_4 = matlab.matfile_version(stream)[0] == 0
    # One variable at a time, since SciPy calls every object 'None' and cannot list a file that has one.
    parts = [stream] if is_version_4 else [part for name, part in matlab.varmats_from_mat(stream) if name]
    arrays: dict[str, Any] = {}
    for part in parts:
        with suppress(TypeError):
            for _, shape, kind in whosmat(part):
                check_cells(0 if kind == "sparse" else prod(shape))
        for name, value in loadmat(part).items():
            if not name.startswith("__"):
                arrays.update(_arrays(name, value))
    return arrays


def _arrays(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, matlab.MatlabOpaque):
        yield (value.item(0)[0].decode("latin-1") if name == "None" else name), None
    elif sparse.issparse(value):
        yield name, value
    elif type(value) is not np.ndarray:  # a function, an object, or a field that was never set
        yield name, None
    elif value.dtype.names:
        for field in value.dtype.names if value.size == 1 else ():
            yield from _arrays(f"{name}/{field}", value[field].item())
    elif value.dtype != object:
        yield name, value
    elif all(type(cell) is np.ndarray and cell.size < 2 and cell.dtype.kind in "biufU" for cell in value.flat):
        yield name, np.array([cell.item() if cell.size else "" for cell in value.flat], object).reshape(value.shape)
    else:
        yield name, None
