"""Independent random streams of one run."""

from zlib import crc32

import numpy as np


def stream(seed: int, purpose: str, index: int = 0) -> np.random.Generator:
    """RLlib adds a worker's index to the seed, so neighbouring seeds share streams. These don't."""
    key = (crc32(purpose.encode()), index)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))
