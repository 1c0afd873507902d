"""The choice of k, and how the clusters differ in what was not clustered."""

from typing import Any

import numpy as np
import pandas as pd

from trajorg_analysis.clustering import Evidence
from trajorg_analysis.figures.gallery import GREY, Gallery, colour, marker, use_log_scale
from trajorg_analysis.figures.space import AXIS_LABELS, add_legend, shorten
from trajorg_analysis.findings import Finding
from trajorg_analysis.phases import MAX_LEVELS, is_number

MAX_PHASE_DIAGRAMS = 9


def draw_choice(gallery: Gallery, prefix: str, evidence: Evidence, k: int) -> None:
    elbow = f"the elbow is at {evidence.elbow}" if evidence.elbow else "there is no elbow"
    for score, label, caption in [
        (
            "silhouette",
            "silhouette",
            f"Silhouette: highest, so best, at {evidence.best_silhouette}.",
        ),
        ("sse", "SSE (scaled indices)", f"Summed squared error: {elbow}."),
        ("davies_bouldin", "Davies-Bouldin index", "Davies-Bouldin index: lower is better."),
    ]:
        with gallery.panel(prefix + score, f"{caption} Dashed: the k used.", ylabel=label) as ax:
            ax.plot(evidence.scores[score], marker="o", color="black")
            _mark_k(ax, evidence, k)


def draw_tests(gallery: Gallery, prefix: str, evidence: Evidence, k: int) -> None:
    null = evidence.null
    caption = (
        "How much each cut shrinks the scatter, for the data and for one even cloud. "
        "The distance between the two lines is the gap statistic."
    )
    with gallery.panel(f"{prefix}null", caption, ylabel="−log of Wilks' Λ") as ax:
        band = np.quantile(null.drawn, [0.05, 0.95], axis=0)
        ax.fill_between(null.counts, *band, color=GREY, alpha=0.25, linewidth=0)
        ax.plot(null.counts, null.drawn.mean(axis=0), color=GREY, label="one cloud, 5% to 95%")
        ax.plot(null.counts, null.observed, marker="o", color="black", label="data")
        _mark_k(ax, evidence, k)
        ax.legend(loc="lower right")
    caption = "Agreement of each reclustered subset with the full labels: 1 is the same cut."
    with gallery.panel(f"{prefix}stability", caption, xlabel="agreement", ylabel="subsets") as ax:
        edges = np.linspace(min(0, evidence.stability["ari"].min()), 1, 21)
        scores = evidence.stability.clip(upper=1).to_numpy()
        ax.hist(scores, edges, color=["black", GREY], label=["ARI", "NMI"])
        ax.legend(loc="upper left")


def _mark_k(ax: Any, evidence: Evidence, k: int) -> None:
    counts = evidence.scores.index
    ax.axvline(k, color=GREY, linestyle="--", linewidth=1, zorder=0)
    ax.set(xlabel="number of clusters k", xticks=counts[:: 1 + len(counts) // 13])


def draw_asymmetry(gallery: Gallery, name: str, finding: Finding) -> None:
    table = finding.table.filter(["cluster", "capture_asymmetry"]).dropna()
    if len(table) < 2 or "capture_asymmetry" not in table.select_dtypes("number"):
        return
    caption = (
        "Capture asymmetry, which the clustering does not see: 0 is an even split of the targets, "
        "1 is one agent taking all. Boxes show the median and the quartiles."
    )
    with gallery.panel(name, caption, xlabel="cluster", ylabel="capture asymmetry") as ax:
        for cluster, values in table.groupby("cluster")["capture_asymmetry"]:
            style = {"widths": 0.6, "showfliers": False, "medianprops": {"color": "black"}}
            ax.boxplot(values, positions=[cluster], **style)
            x = cluster + np.linspace(-0.2, 0.2, len(values) + 2)[1:-1]
            ax.scatter(x, values, 12, color=colour(cluster - 1), marker=marker(cluster - 1))
        ax.set_ylim(-0.03, 1.03)
        add_legend(ax, finding)


def draw_partners(gallery: Gallery, prefix: str, finding: Finding) -> None:
    for index, rows in finding.partners.groupby("index"):
        caption = f"Real minus shuffled {index}, with 95% intervals. 0 means no dependence."
        label = f"difference in {AXIS_LABELS[index]}"
        with gallery.panel(prefix + index, caption, xlabel="cluster", ylabel=label) as ax:
            ax.axhline(0, color=GREY, linewidth=1)
            for row in rows.itertuples():
                style = {"color": colour(row.cluster - 1), "marker": marker(row.cluster - 1)}
                ax.errorbar(row.cluster, row.difference, row.half_width, capsize=3, **style)
            ax.set(xticks=rows["cluster"], xlim=(0.5, finding.clustering.k + 0.5))
            add_legend(ax, finding)


def draw_phases(gallery: Gallery, prefix: str, finding: Finding) -> None:
    for number, (key, shares) in enumerate(list(finding.phases.items())[:MAX_PHASE_DIAGRAMS], 1):
        binned = finding.table[key].nunique() > MAX_LEVELS
        caption = f"Each cluster's share against {key}, with 95% Wilson intervals."
        caption += " The bins hold equal numbers and stand at their medians." if binned else ""
        labels: dict[str, Any] = {
            "xlabel": shorten(key, 40),
            "ylabel": f"share of the {finding.noun}s",
        }
        with gallery.panel(f"{prefix}{number}", caption, ylim=(-0.03, 1.03), **labels) as ax:
            _draw_shares(ax, shares, finding.clustering.k, binned)
            add_legend(ax, finding)


def _draw_shares(ax: Any, shares: pd.DataFrame, k: int, binned: bool) -> None:
    places, levels = pd.factorize(shares["level"])
    numeric = is_number(shares["level"])
    for cluster, rows in shares.assign(place=places).groupby("cluster"):
        style = {"color": colour(cluster - 1), "marker": marker(cluster - 1)}
        if binned:
            ax.plot(rows["level"], rows["share"], **style)
            band = rows["level"], rows["low"], rows["high"]
            ax.fill_between(*band, color=style["color"], alpha=0.13, linewidth=0)
        else:
            x = rows["place"] + 0.5 * ((cluster - 0.5) / k - 0.5)
            errors = [rows["share"] - rows["low"], rows["high"] - rows["share"]]
            ax.errorbar(
                x, rows["share"], errors, ls="-" if numeric else "", elinewidth=0.7, **style
            )
    if binned:
        sizes = np.abs(levels[levels != 0])
        if len(sizes) and sizes.max() > 20 * sizes.min():
            use_log_scale(ax)
            if levels.min() <= 0:
                ax.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(sizes.min())))
                ax.xaxis.set_major_formatter("{x:g}")
        return
    counts = shares.groupby(places)["samples"].first()
    names = [f"{level:g}" if numeric else shorten(level, 16) for level in levels]
    crowded = len(names) * max(7, *map(len, names)) > 42
    labels = [
        f"{name} ({count})" if crowded else f"{name}\nn = {count}"
        for name, count in zip(names, counts, strict=True)
    ]
    tilt = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    ax.set_xticks(range(len(levels)), labels, **tilt)
    ax.set_xlim(-0.5, len(levels) - 0.5)
