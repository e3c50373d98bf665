import numpy as np
from cupy import on_device
from scipy.linalg import get_blas_funcs


@on_device
def solve_triangular(a, b, lower=False):
    solve = get_blas_funcs("trsm", [a])
    return np.array([solve(1, matrix, sides, lower=lower) for matrix, sides in zip(a, b, strict=True)])
