"""The order in which each epoch goes through a buffer."""

import numpy as np
from numba.np.random.generator_core import next_uint32
from numpy.typing import NDArray

from trajorg_analysis.jit import kernel


def shuffled_orders(rng: np.random.Generator, epochs: int, rows: int) -> NDArray[np.int64]:
    """(epochs, rows): what `rng.permutation(rows)` would give for each epoch, in half the time."""
    orders = np.empty((epochs, rows), np.int64)
    _shuffle(rng.bit_generator, orders, (1 << rows.bit_length()) - 1)
    return orders


@kernel
def _shuffle(bits: np.random.BitGenerator, orders: NDArray[np.int64], widest_mask: int) -> None:
    """Fisher and Yates: from the back, each place swaps with a random one that is not behind it."""
    for order in orders:
        for place in range(len(order)):
            order[place] = place
        place, mask = len(order) - 1, widest_mask
        while mask:
            while place > mask >> 1:  # so the mask has as many bits as the place
                drawn = next_uint32(bits) & mask
                # A draw that is too high swaps nothing. A branch would often be guessed wrongly.
                other = min(drawn, place)
                order[place], order[other] = order[other], order[place]
                place -= drawn <= place
            mask >>= 1
