"""The tile follows the processor, and the results do not."""

import os
import subprocess
import sys

import pytest

from trajorg_rllib.dense.matrices import TILE, TILES

AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma"}
TRAIN = """
import hashlib
import numpy as np
from trajorg_rllib.dense import adam, matrices, mlp

rng, digest = np.random.default_rng(0), hashlib.sha256()
shapes = [([14, 64, 64, 1], 64), ([80, 100, 50, 5], 37), ([3, 130, 17], 8), ([80, 64, 5], 50)]
for sizes, rows in shapes:
    for activation in (mlp.TANH, mlp.RELU):
        sizes = np.array(sizes)
        flat = 0.2 * rng.standard_normal(mlp.parameter_count(sizes), np.float32)
        gradient, mean, mean_square = np.zeros((3, flat.size), np.float32)
        x, work = rng.standard_normal((rows, sizes[0]), np.float32), mlp.workspace(sizes, rows)
        if sizes[0] == 80:  # AVX2 skips zeros
            x[x < 0] = 0
        for step in (1, 2, 3):
            outputs = mlp.forward(flat, sizes, activation, x, work).copy()
            mlp.backward(flat, sizes, activation, x, work, outputs, gradient)
            factor = adam.clip_factor(gradient, 0.5)
            adam.adam_step(flat, gradient, mean, mean_square, step, 0.01, 1e-5, factor)
        digest.update(flat.tobytes())
print(matrices.COLUMNS, digest.hexdigest())
"""


@pytest.mark.skipif(TILE is not TILES["+avx512f"], reason="needs a processor with both")
def test_avx2_and_avx512_give_the_same_bits():
    (wide, with_avx512), (narrow, with_avx2) = (
        subprocess.check_output([sys.executable, "-c", TRAIN], env=os.environ | limit).split()
        for limit in ({}, AVX2)
    )
    assert wide != narrow
    assert with_avx512 == with_avx2
