"""Do agents do better with their own partners than with strangers?

In each `matrix` (runs, runs), entry [i, j] is a result of run i's first agent with run j's second.
The runs are independent and its entries are not, since those of a row or a column share an agent.
"""

from itertools import permutations
from math import factorial

import numpy as np

from trajorg_analysis.arrays import Floats, Ints

SHUFFLES = 9999


def partners_and_strangers(matrix: Floats) -> tuple[float, float]:
    """The mean of the diagonal, and of the other entries."""
    is_own = np.eye(len(matrix), dtype=bool)
    return float(matrix[is_own].mean()), float(matrix[~is_own].mean())


def loss_interval(matrix: Floats) -> tuple[float, float, float]:
    """The partners' mean less the strangers', and the ends of its 95% interval.

    The interval is the jackknife's, which leaves out one run at a time. It takes three runs.
    """
    from scipy.special import stdtrit

    runs = len(matrix)
    own = matrix.diagonal()
    # What two runs lose by swapping partners. An agent that is poor with anyone cancels out.
    swap_losses = (own[:, None] + own - matrix - matrix.T) / 2
    loss = float(swap_losses.sum() / (runs * (runs - 1)))
    if runs < 3:
        return loss, np.nan, np.nan
    without_each = (swap_losses.sum() - 2 * swap_losses.sum(axis=1)) / ((runs - 1) * (runs - 2))
    standard_error = np.sqrt((runs - 1) * without_each.var())
    half_width = float(stdtrit(runs - 1, 0.975) * standard_error)
    return loss, loss - half_width, loss + half_width


def partner_p(matrix: Floats, rng: np.random.Generator) -> float:
    """The share of all ways to pair the agents that do at least as well as the trained pairs."""
    runs = np.arange(len(matrix))
    if factorial(len(runs)) <= SHUFFLES:
        partners = np.array(list(permutations(runs)))
    else:
        partners = np.vstack([runs, rng.permuted(np.tile(runs, (SHUFFLES, 1)), axis=1)])
    totals = matrix[runs, partners].sum(axis=1)
    rounding = 1e-9 * np.abs(matrix).max()
    return float(np.mean(totals >= matrix.trace() - rounding))


def least_partner_p(runs: int) -> float:
    """That of trained pairs which do better than any others."""
    return 1 / min(factorial(runs), SHUFFLES + 1)


def block_order(matrix: Floats) -> Ints:
    """An order of the runs in which those that fare alike with all others are neighbours."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    profiles = np.hstack([matrix, matrix.T])
    return leaves_list(linkage(profiles, "average", optimal_ordering=True)).astype(np.int64)
