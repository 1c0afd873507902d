"""Numba kernels for small dense networks held in one flat float32 vector."""
