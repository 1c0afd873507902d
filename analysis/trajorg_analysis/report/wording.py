"""The findings in plain words, for the terminal and the top of the report."""

from collections import Counter

import numpy as np

from trajorg_analysis.clustering import MIN_ARI, MIN_SAMPLES, Clustering
from trajorg_analysis.findings import Cluster, Finding, common_noun
from trajorg_analysis.indices import INDEX_NAMES
from trajorg_analysis.measuring import Measured
from trajorg_analysis.report.page import counted
from trajorg_analysis.scaling import MIN_GROUP, NEAR_LIMIT, find_saturated
from trajorg_analysis.settings.analysis import AnalysisSettings
from trajorg_analysis.sources import Source

LEAST_EFFECT = 0.01  # a smaller difference from shuffled partners is not worth a claim


def headline(finding: Finding) -> str:
    clustering, size = finding.clustering, len(finding.members)
    samples = counted(size, finding.noun)
    if size == 1:
        return f"One {finding.noun}: its indices are given, and there is nothing to cluster."
    if clustering.evidence and clustering.clear:
        if (apart := len(clustering.evidence.islands)) < clustering.k:
            return f"The {samples} fall into {clustering.k} clusters; {apart} groups stand apart."
        return f"The {samples} fall into {clustering.k} clear clusters."
    if clustering.evidence and (fewer := clustering.evidence.clear_at):
        return (
            f"The {samples} form {fewer} clear groups, but no clear clusters at k = {clustering.k}."
        )
    if clustering.evidence:
        return f"No clear clusters among the {samples}."
    if clustering.choice == "all alike" or clustering.space.is_one_spot:
        return f"No clear clusters: the {samples} are all alike."
    if size < MIN_SAMPLES:
        return f"No clear clusters: {samples} are too few to test (it takes {MIN_SAMPLES})."
    return f"No clear clusters: the {samples} were cut into {clustering.k}, which cannot be tested."


def verdict(finding: Finding, settings: AnalysisSettings) -> list[str]:
    """How sure the headline is."""
    clustering, evidence = finding.clustering, finding.clustering.evidence
    lines = []
    if evidence and clustering.clear:
        lines.append(
            f"One even cloud rarely splits as well (p = {evidence.p_value:.2g}), and subsets of "
            f"the {finding.noun}s are cut alike (mean ARI {evidence.stability['ari'].mean():.2f})."
        )
        lines += [
            f"Clusters {listed(island)} have no clear valley between them, and may be one group."
            for island in evidence.islands
            if len(island) > 1
        ]
        if small := [c.number for c in finding.clusters if len(c.members) < MIN_GROUP]:
            subject = "Cluster {} is" if len(small) == 1 else "Clusters {} are"
            lines.append(f"{subject.format(listed(small))} too small to tell from outliers.")
    elif evidence:
        lines.append(
            f"At k = {clustering.k}, {listed(evidence.doubts)}. "
            f"The cut below describes the data, but is no evidence of {clustering.k} strategies."
        )
    return [*lines, *_choice(clustering, settings), *_saturation(finding)]


def _choice(clustering: Clustering, settings: AnalysisSettings) -> list[str]:
    k, evidence = clustering.k, clustering.evidence
    if len(clustering.labels) == 1 or clustering.choice in ("too few", "all alike"):
        return []
    how = {
        "set": f"k = {k} was set, not found",
        "silhouette": f"k = {k} was chosen by the silhouette",
        "elbow": f"k = {k} was chosen by the elbow",
        "coarser": f"k = {k} was chosen because more clusters would only slice these up",
    }[clustering.choice]
    if settings.clusters and settings.clusters != k:
        how = f"k = {settings.clusters} was set, but only {k} of the samples can be told apart"
    if evidence is None:
        return [f"{how}."]
    best, elbow = evidence.best_silhouette, evidence.elbow
    if best == elbow:
        return [f"{how}; the silhouette and the elbow both point to {best}."]
    if elbow is None:
        return [f"{how}; the silhouette points to {best}, and there is no elbow."]
    return [f"{how}; the silhouette ({best}) and the elbow ({elbow}) differ."]


def _saturation(finding: Finding) -> list[str]:
    lines = []
    left_out = {found.index for found in finding.clustering.saturated}
    scenes = finding.table.groupby("scene", sort=False)
    for scene, rows in scenes:
        for found in find_saturated(rows[INDEX_NAMES].to_numpy()) if len(rows) > 1 else []:
            where = f" in {scene}" if len(scenes) > 1 else ""
            effect = "is left out of the clustering"
            effect = effect if found.index in left_out else "says little within that scene"
            lines.append(
                f"{found.index.capitalize()} is saturated{where}: it is within {NEAR_LIMIT} of "
                f"{found.limit:g} for {found.share:.0%} of the {finding.noun}s, and {effect}."
            )
    return lines


def cluster_line(cluster: Cluster, noun: str) -> str:
    name = f"Cluster {cluster.number}" + (f", {cluster.strategy}" if cluster.strategy else "")
    return f"{name} ({counted(len(cluster.members), noun)}): {index_line(cluster)}."


def index_line(cluster: Cluster) -> str:
    shown = [name for name in (*INDEX_NAMES, "capture_asymmetry") if name in cluster.means]
    return ", ".join(f"{name.replace('_', ' ')} {cluster.means[name]:.2f}" for name in shown)


def appearance(cluster: Cluster) -> str:
    """What the indices mean, for a cluster with no name."""
    overlap, spreading = cluster.means["overlap"], cluster.means["spreading"]
    distance = ["stay close", "keep a middling distance", "stay far apart"]
    ground = ["little", "some", "most"]
    return (
        f"the two {distance[np.digitize(spreading, [0.15, 0.35])]} "
        f"and share {ground[np.digitize(overlap, [1 / 3, 2 / 3])]} of their ground"
    )


def dependence(finding: Finding) -> str:
    table = finding.partners.dropna()
    if table.empty:
        return "With one sample in a cluster, the differences have no interval."
    differs = table["difference"].abs() > table["half_width"].clip(lower=LEAST_EFFECT)
    clusters = table.loc[differs, "cluster"].unique().tolist()
    if not clusters:
        return "Real pairs do not differ measurably from shuffled ones."
    where = f" in cluster{'s' * (len(clusters) > 1)} {listed(clusters)}"
    return f"Real pairs differ from shuffled ones{where * (finding.clustering.k > 1)}."


def robustness(finding: Finding) -> str:
    assert finding.robustness is not None
    others = finding.robustness["ari"].drop(len(finding.robustness) // 2)
    return (
        f"The labels hold (ARI of {MIN_ARI} or more) at {(others >= MIN_ARI).sum()} of the "
        f"{len(others)} other scales. The lowest ARI is {others.min():.2f}."
    )


def cautions(
    sources: list[Source], samples: list[Measured], settings: AnalysisSettings
) -> list[str]:
    """What was dropped, left out or assumed."""
    lines, noun = [], common_noun(samples)
    if dropped := [sample.dropped for sample in samples if sample.dropped]:
        flat = sum(reason.startswith("no plateau") for reason in dropped)
        why = f", {flat} for want of a plateau" if flat else ""
        lines.append(f"Dropped: {len(dropped)} of {counted(len(samples), noun)}{why}.")
    if short := sum(sample.too_short for sample in samples):
        lines.append(
            f"Too short to judge (under {settings.plateau_min_episodes:,} episodes), "
            f"and kept without a test for a plateau: {counted(short, 'run')}."
        )
    for source in sources:
        where = f" in {source.name}" if len(sources) > 1 else ""
        if source.study and source.left_out:
            kinds = Counter(
                kind if kind in ("failed", "unfinished") else "unreadable"
                for kind in (reason.partition(":")[0] for reason in source.left_out.values())
            )
            parts = [counted(count, f"{kind} run") for kind, count in kinds.items()]
            lines.append(f"Left out{where}: {listed(parts)}.")
        elif source.left_out:
            lines.append(
                f"Left out on reading{where}: {counted(len(source.left_out), 'entry', 'entries')}."
            )
        if source.region and source.region.inferred:
            lines.append(
                f"The region{where} was inferred from the data. Every index depends on it."
            )
        rows = [sample.row for sample in samples if sample.source is source]
        if outside := sum(row["outside"] for row in rows):
            lines.append(
                f"Outside the region{where}, and counted for no cell: {outside:,} of "
                f"{sum(row['points'] for row in rows):,} points."
            )
    return lines


def listed(items: list) -> str:
    words = list(map(str, items))
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
