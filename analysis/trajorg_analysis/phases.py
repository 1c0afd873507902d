"""The phase diagram: each cluster's share of the samples, against a setting."""

import numpy as np
import pandas as pd

from trajorg_analysis.intervals import share_interval

MAX_LEVELS = 12
BINS = 8


def is_number(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)


def cluster_shares(values: pd.Series, clusters: pd.Series) -> pd.DataFrame | None:
    """Rows of level, cluster, samples (at the level), share, low and high (95%).

    A number with many values is cut into bins of equal count, each shown at its median.
    None if `values` cannot tell samples apart: it is constant, or a name for each.
    """
    known = values.replace([np.inf, -np.inf], np.nan).dropna()
    known = known if is_number(known) else known.astype(str)
    count = known.nunique()
    if is_number(known) and count > MAX_LEVELS:
        bins = pd.qcut(known, min(BINS, len(known) // 4), labels=False, duplicates="drop")
        known = known.groupby(bins).transform("median")
    elif count < 2 or count > MAX_LEVELS or count == len(known):
        return None
    hits = pd.crosstab(known.rename("level"), clusters.rename("cluster"))
    shares = hits.stack().rename("hits").reset_index()
    shares["samples"] = shares["level"].map(hits.sum(axis=1))
    shares["share"] = shares["hits"] / shares["samples"]
    shares["low"], shares["high"] = share_interval(shares.pop("hits"), shares["samples"])
    return shares
