"""The numba plumbing: the cache of compiled kernels, SIMD vectors and random streams."""
