"""The part of CuPy that islands uses, on NumPy. It refuses what CuPy refuses, and fails where CuPy fails.

Host arrays do not mix with its own, an array belongs to one device, and each thread has its own current device.
CUDA_VISIBLE_DEVICES lists the devices; there is one without it.
"""

import os
import threading
from types import SimpleNamespace

import numpy as np
from scipy.linalg import get_lapack_funcs

__version__ = "14.0.0"
state = SimpleNamespace(free=80 << 30, uploads=[], batches=[], threads=set())
_thread = threading.local()


class OutOfMemoryError(MemoryError):
    pass


def _current():
    return getattr(_thread, "device", 0)


def _unwrapped(value):
    if isinstance(value, np.ndarray):
        raise TypeError("Unsupported type <class 'numpy.ndarray'>")
    if isinstance(value, list | tuple):
        return type(value)(map(_unwrapped, value))
    if isinstance(value, ndarray) and value.device != _current():
        raise ValueError("The array is on another device")
    return value._host if isinstance(value, ndarray) else value


def on_device(function):
    def call(*arguments, **options):
        state.threads.add(threading.current_thread())
        with np.errstate(all="ignore"):
            result = function(*_unwrapped(arguments), **{name: _unwrapped(value) for name, value in options.items()})
        return None if result is None else ndarray(np.asarray(result))

    return call


class ndarray:
    __array_ufunc__ = None

    def __init__(self, host):
        if host.nbytes > state.free:
            raise OutOfMemoryError(f"Out of memory allocating {host.nbytes:,} bytes")
        self._host, self.shape, self.dtype, self.device = host, host.shape, host.dtype, _current()

    def __len__(self):
        return len(self._host)

    def __array__(self, *_, **__):
        raise TypeError("Implicit conversion to a NumPy array is not allowed")

    __bool__ = __iter__ = __array__  # CuPy allows these, but they would wait for the device

    def get(self):
        return _unwrapped(self).copy()


_OPERATORS = "getitem setitem add iadd sub rsub mul rmul imul truediv matmul and iand eq lt le gt ge"
for _name in [
    *(f"__{name}__" for name in _OPERATORS.split()),
    *("all", "astype", "copy", "max", "mean", "reshape", "sum", "transpose"),
]:
    setattr(ndarray, _name, on_device(getattr(np.ndarray, _name)))
_FUNCTIONS = (
    "abs arange broadcast_to concatenate diagonal eye maximum multiply ones searchsorted sin square take tanh where"
)
globals().update({name: on_device(getattr(np, name)) for name in _FUNCTIONS.split()})
empty = on_device(lambda shape, dtype: np.full(shape, np.nan, dtype))


def asarray(host):
    state.uploads.append(host.nbytes)
    return ndarray(np.array(host))


@on_device
def _cholesky(matrices):
    """A matrix without a factor raises nothing, and is left half done."""
    state.batches.append(len(matrices))
    factorise = get_lapack_funcs("potrf", [matrices])
    return np.array([factorise(matrix, lower=True)[0] for matrix in matrices])


def _count():
    if not (visible := os.environ.get("CUDA_VISIBLE_DEVICES", "0")):
        raise RuntimeError("cudaErrorNoDevice: no CUDA-capable device is detected")
    return len(visible.split(","))


class Device:
    def __init__(self, number):
        self.id, self.mem_info = range(_count())[number], (state.free, 80 << 30)

    def __enter__(self):
        self._before, _thread.device = _current(), self.id
        return self

    def __exit__(self, *_):
        _thread.device = self._before


def get_default_memory_pool():
    return SimpleNamespace(free_bytes=lambda: 0)


linalg = SimpleNamespace(cholesky=_cholesky)
cuda = SimpleNamespace(
    Device=Device,
    runtime=SimpleNamespace(getDeviceCount=_count, getDeviceProperties=lambda _: {"name": b"NumPy stand-in"}),
    memory=SimpleNamespace(OutOfMemoryError=OutOfMemoryError),
)
