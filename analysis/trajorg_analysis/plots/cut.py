"""The evidence of the paper's cut: its scores, and how stable it is."""

import numpy as np
from matplotlib.axes import Axes

from trajorg_analysis.clusters.clustering import Clustering
from trajorg_analysis.errors import InputError
from trajorg_analysis.plots.style import GREY, axes_or_new, ink, legend_above

SCORES = {"silhouette": "silhouette", "sse": "squared error", "davies_bouldin": "Davies-Bouldin"}


def plot_cut_scores(
    clustering: Clustering,
    score: str = "silhouette",
    ax: Axes | None = None,
) -> Axes:
    """Draw a score of the paper's cut against the number of clusters. Dashes mark the k taken.

    Parameters
    ----------
    clustering
        From `find_clusters`.
    score
        `silhouette` is best where highest, and `davies_bouldin` where lowest. The summed squared
        error, `sse`, always falls, and its elbow counts.
    ax
        By default new axes.

    Examples
    --------
    >>> ax = plot_cut_scores(find_clusters(measure("out/quickstart")), "sse")
    """
    if score not in SCORES:
        raise InputError(f"`score` is one of {', '.join(SCORES)}, not {score}.")
    scores = clustering.evidence.scores
    if scores is None:
        raise InputError("`clustering` has no scores: its samples are too few, or all equal.")
    ax = axes_or_new(ax)
    ax.plot(scores.index, scores[score], marker="o", color=ink())
    ax.axvline(clustering.evidence.k, color=GREY, linestyle="--", linewidth=1, zorder=0)
    ticks = scores.index[:: 1 + len(scores) // 13]
    ax.set(xlabel="number of clusters k", ylabel=SCORES[score], xticks=ticks)
    return ax


def plot_stability(clustering: Clustering, ax: Axes | None = None) -> Axes:
    """Draw how well the paper's cut of each random subset agrees with that of all samples.

    Parameters
    ----------
    clustering
        From `find_clusters`.
    ax
        By default new axes.

    Examples
    --------
    >>> ax = plot_stability(find_clusters(measure("out/quickstart")))
    """
    stability = clustering.evidence.stability
    if stability is None:
        raise InputError("`clustering` has no stability: its samples are too few, or not cut.")
    ax = axes_or_new(ax)
    edges = np.linspace(min(0, stability["ari"].min()), 1, 21)
    ari, nmi = (np.histogram(stability[name].clip(upper=1), edges)[0] for name in ("ari", "nmi"))
    handles = [ax.stairs(ari, edges, color=ink()), ax.stairs(nmi, edges, color=GREY, fill=True)]
    handles[1].set(alpha=0.5, zorder=0)
    ax.set(xlabel="agreement (1 is the same cut)", ylabel="subsets")
    legend_above(ax, handles, ["ARI", "NMI"])
    return ax
