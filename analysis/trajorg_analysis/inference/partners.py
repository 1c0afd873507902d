"""Do agents do better with their own partners than with strangers?

In each `matrix` (runs, runs), entry [i, j] is a result of run i's first agent with run j's second.
The runs are independent and its entries are not, since those of a row or a column share an agent.
"""

from functools import cache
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
    """The partners' mean less the strangers', and the ends of its 95% interval from three runs."""
    from scipy.special import stdtrit

    partners, strangers = partners_and_strangers(matrix)
    loss = partners - strangers
    if len(matrix) < 3:
        return loss, np.nan, np.nan
    half_width = float(stdtrit(len(matrix) - 1, 0.975) * loss_error(matrix))
    sign = float(np.sign(loss))
    if partner_p(sign * matrix) > 0.025:
        return loss, loss - half_width, loss + half_width
    # A real loss often comes from a few pairs that fail badly, so its error is skewed. On the
    # scale of its square root it is less so.
    root = np.sqrt(abs(loss))
    ends = (root + np.array([-1, 1]) * half_width / (2 * root)).clip(0) ** 2
    low, high = sorted((sign * ends).tolist())
    return loss, low, high


def loss_error(matrix: Floats) -> float:
    """The loss's standard error by the jackknife, which leaves out one run at a time."""
    runs, own = len(matrix), matrix.diagonal()
    # What two runs lose by swapping partners. An agent that is poor with anyone cancels out.
    swap_losses = (own[:, None] + own - matrix - matrix.T) / 2
    without_each = (swap_losses.sum() - 2 * swap_losses.sum(axis=1)) / ((runs - 1) * (runs - 2))
    variance = (runs - 1) * without_each.var()
    # That is zero for two conventions of equal size, but the true variance is never less than if
    # all swaps were independent.
    swaps = swap_losses[np.triu_indices(runs, 1)]
    return float(np.sqrt(max(variance, swaps.var(ddof=1) / len(swaps))))


def partner_p(matrix: Floats) -> float:
    """The share of all ways to pair the agents that do at least as well as the trained pairs."""
    totals = matrix[np.arange(len(matrix)), _pairings(len(matrix))].sum(axis=1)
    rounding = 1e-9 * np.abs(matrix).max()
    return float(np.mean(totals >= matrix.trace() - rounding))


@cache
def _pairings(runs: int) -> Ints:
    """(ways, runs): each first agent's partner. Of too many ways, the trained one and a sample."""
    trained = np.arange(runs)
    if factorial(runs) <= SHUFFLES:
        return np.array(list(permutations(trained)))
    shuffled = np.random.default_rng(0).permuted(np.tile(trained, (SHUFFLES, 1)), axis=1)
    return np.vstack([trained, shuffled])


def least_partner_p(runs: int) -> float:
    """That of trained pairs which do better than any others."""
    return 1 / len(_pairings(runs))


def block_order(matrix: Floats) -> Ints:
    """An order of the runs in which those that fare alike with all others are neighbours."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    profiles = np.hstack([matrix, matrix.T])
    return leaves_list(linkage(profiles, "average", optimal_ordering=True)).astype(np.int64)
