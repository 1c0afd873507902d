"""Tests between changes, in which each trained run is compared with itself."""

from math import erfc, sqrt
from typing import Any

import numpy as np
import pandas as pd

from trajorg_analysis.arrays import Floats
from trajorg_analysis.data.columns import TRAINED_RUN
from trajorg_analysis.inference.intervals import median_difference_interval

MAX_EXACT = 100  # runs; for more, the signed ranks' sum is as good as normal


def repeated_tests(table: pd.DataFrame, scores: pd.Series, values: pd.Series) -> pd.DataFrame:
    """Rows of run, score and value, for the trained runs that were tested at several levels."""
    if TRAINED_RUN not in table:
        return pd.DataFrame()
    tests = pd.DataFrame({"run": table[TRAINED_RUN], "score": scores, "value": values}).dropna()
    tests = tests.groupby(["run", "score"], as_index=False).median()
    return tests[tests["run"].duplicated(keep=False)]


def paired_effect(
    repeats: pd.DataFrame, is_trend: bool, ends: tuple[float, float], rng: np.random.Generator
) -> dict[str, Any]:
    """Each run gives one number: its difference or, for a trend, its rank correlation."""
    values = repeats["value"].to_numpy()
    by_run = repeats.pivot(index="run", columns="score", values="value")
    first, second = by_run.reindex(columns=ends).dropna().to_numpy().T
    row: dict[str, Any] = {"n_first": len(first), "n_second": len(second)}
    if len(first):
        row |= {"median_first": np.median(first), "median_second": np.median(second)}
        row["difference"] = np.median(second - first)
        row["low"], row["high"] = median_difference_interval(0 * first, second - first, rng)
    if is_trend:
        ranks = repeats.assign(value=without_rounding(values, values)).groupby("run").rank()
        correlations = ranks.groupby(repeats["run"]).corr()["value"][:, "score"]
        moves = correlations.fillna(0).round(9).to_numpy()  # a constant run has none
        row |= {"effect_size": "mean rank correlation within runs", "effect": moves.mean()}
    else:
        moves = without_rounding(second - first, values)
        signed = signed_ranks(moves)
        row["effect_size"] = "rank-biserial correlation within runs"
        row["effect"] = signed.sum() / (np.abs(signed).sum() or 1)
    return row | {"p_raw": signed_rank_p(moves), "least_p": least_signed_rank_p(len(moves))}


def mean_change_p(differences: Floats) -> float:
    """Student's two-sided test of one difference for each run. NaN for fewer than three.

    Ranks would need a dozen runs to show anything among many measures. Only where all runs move
    by the same amount, as they can by chance in a coarse measure, are their signs counted.
    """
    from scipy.special import stdtr

    runs = len(differences)
    if runs < 3:
        return np.nan
    if np.ptp(differences) == 0:
        return signed_rank_p(differences)
    standard_error = differences.std(ddof=1) / sqrt(runs)
    return float(2 * stdtr(runs - 1, -abs(differences.mean()) / standard_error))


def signed_ranks(differences: Floats) -> Floats:
    """The ranks of their sizes, with their signs. Zeros are left out."""
    moved = differences[differences != 0]
    return np.sign(moved) * pd.Series(np.abs(moved)).rank().to_numpy()


def signed_rank_p(differences: Floats) -> float:
    """Wilcoxon's two-sided test of one difference for each run. It is exact also with ties."""
    ranks = signed_ranks(differences)
    if len(ranks) > MAX_EXACT:
        return erfc(abs(ranks.sum()) / sqrt(2 * ranks @ ranks))
    sizes = np.abs(2 * ranks).astype(int)  # tied ranks may end in a half
    chances = np.zeros(sizes.sum() + 1)  # of each sum of the positive sizes, with random signs
    chances[0] = 1
    for size in sizes:
        chances = (chances + np.roll(chances, size)) / 2
    lesser_sum = min(sizes[ranks > 0].sum(), sizes[ranks < 0].sum())
    return min(1.0, 2 * float(chances[: lesser_sum + 1].sum()))


def least_signed_rank_p(runs: int) -> float:
    """That of differences which all have one sign."""
    return 0.5 ** (runs - 1)


def without_rounding(differences: Floats, values: Floats) -> Floats:
    """In units of the largest value, so that those which differ by rounding alone are tied."""
    return (differences / (np.abs(values).max() or 1.0)).round(9)
