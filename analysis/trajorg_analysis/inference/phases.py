"""The phase diagram: each cluster's share of the samples, against a setting."""

import pandas as pd

from trajorg_analysis.data.columns import is_number
from trajorg_analysis.inference.conditions import levels_of
from trajorg_analysis.inference.intervals import share_interval

MAX_LEVELS = 12
BINS = 8


def tells_apart(levels: pd.Series) -> bool:
    """Whether a column can be a condition: it is neither constant nor a name for each sample."""
    count = levels.nunique()
    if is_number(levels) and count > 2:
        return True
    return 2 <= count <= len(levels) / 2


def binned(levels: pd.Series) -> pd.Series:
    """Each number as the median of its bin. The bins hold equally many."""
    bins = pd.qcut(levels, min(BINS, len(levels) // 4), labels=False, duplicates="drop")
    return levels.groupby(bins).transform("median")


def cluster_shares(values: pd.Series, clusters: pd.Series) -> pd.DataFrame | None:
    """Rows of level, cluster, samples (at the level), share, low and high (95%).

    A number with many values is cut into bins of equal count, each shown at its median.
    None if `values` cannot tell samples apart: it is constant, or a name for each.
    """
    known = levels_of(values)
    if is_number(known) and known.nunique() > MAX_LEVELS:
        known = binned(known)
    elif not tells_apart(known):
        return None
    hits = pd.crosstab(known.rename("level"), clusters.rename("cluster"))
    shares = hits.stack().rename("hits").reset_index()
    shares["samples"] = shares["level"].map(hits.sum(axis=1))
    shares["share"] = shares["hits"] / shares["samples"]
    shares["low"], shares["high"] = share_interval(shares.pop("hits"), shares["samples"])
    return shares
